package org.ofi4j.stress.messenger;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.ofi4j.stress.messenger.Pair.LONG;
import static org.ofi4j.stress.messenger.Pair.await;
import static org.ofi4j.stress.messenger.Pair.fill;
import static org.ofi4j.stress.messenger.Pair.heap;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.ofi4j.Acceptor;
import org.ofi4j.Access;
import org.ofi4j.Address;
import org.ofi4j.Bootstrap;
import org.ofi4j.Domain;
import org.ofi4j.FabricException;
import org.ofi4j.Message;
import org.ofi4j.Messenger;
import org.ofi4j.Peer;
import org.ofi4j.Region;
import org.ofi4j.RemoteRegion;
import org.ofi4j.harness.ParentProcess;
import org.ofi4j.junit.Fabric;
import org.ofi4j.junit.FabricTest;
import org.ofi4j.stress.Child;
import org.ofi4j.stress.Needs;

/** What {@link Bootstrap} and {@link Acceptor} hand over is enough to use a fabric. */
class MeetingTest {
    private static final int PARTIES = 3;

    @Test
    void processesOnTwoProvidersMeetWriteToEachOtherAndNoticeADeath() throws Exception {
        try (Bootstrap group = Bootstrap.join(loopback(0), 0, PARTIES, LONG);
                Child one = start(group, 1, "java:efa");
                Child two = start(group, 2, "soft:efa");
                Domain domain = Domain.open("java:efa")) {
            one.expect("open", LONG);
            two.expect("open", LONG);
            assertThat(writeToAll(group, domain)).isEqualTo("[1, 2, 3]");
            assertThat(one.expect("board ", LONG)).isEqualTo("[1, 2, 3]");
            assertThat(two.expect("board ", LONG)).isEqualTo("[1, 2, 3]");

            two.close();
            assertThatThrownBy(() -> group.barrier(LONG)).hasMessageContaining("rank 2");
            assertThat(one.expect("failed ", LONG)).contains("rank 2");
        }
    }

    private static Child start(Bootstrap group, int rank, String target) {
        return Child.start(
                Child.command(MeetingTest.class, List.of(), "" + group.address().getPort(), "" + rank, target));
    }

    /** A further party. Rank 2 stays away from the last barrier. */
    public static void main(String[] arguments) throws Exception {
        ParentProcess.watch();
        int rank = Integer.parseInt(arguments[1]);
        try (Domain domain = Needs.openInChild(arguments[2]);
                Bootstrap group = Bootstrap.join(loopback(Integer.parseInt(arguments[0])), rank, PARTIES, LONG)) {
            System.out.println("open");
            System.out.println("board " + writeToAll(group, domain));
            if (rank == 2) {
                Thread.currentThread().join();
            }
            group.barrier(LONG);
        } catch (FabricException e) {
            System.out.println("failed " + e.getMessage());
        }
    }

    private static String writeToAll(Bootstrap group, Domain domain) throws Exception {
        Messenger messenger = Messenger.open(domain);
        Region board = domain.allocate(PARTIES, Access.REMOTE_WRITE);
        List<Address> addresses = group.exchange(messenger.address(), LONG);
        List<RemoteRegion> boards = group.exchange(board.export(), LONG);
        ByteBuffer mark = ByteBuffer.wrap(new byte[] {(byte) (group.rank() + 1)});
        for (int rank = 0; rank < PARTIES; rank++) {
            await(messenger.write(messenger.peer(addresses.get(rank)), mark, boards.get(rank), group.rank(), LONG));
        }
        group.barrier(LONG);
        return List.of(board.get(0), board.get(1), board.get(2)).toString();
    }

    @FabricTest(
            on = {
                "java:efa",
                "java:efa-direct",
                "soft:efa",
                "soft:efa-direct",
                "native:tcp,guards=partial",
                "native:shm,guards=partial"
            },
            profiles = "full")
    void aServerAnswersStrangersWhoComeAndGoAndLetsThemRead(Domain domain, Fabric fabric) throws Exception {
        try (Messenger server = Messenger.open(domain);
                Region served = domain.allocate(100_000, Access.REMOTE_READ);
                Acceptor door = Acceptor.listen(loopback(0), client -> {
                    server.peer(client);
                    return new Acceptor.Welcome(server.address(), List.of(served.export()));
                })) {
            ByteBuffer content = fill(served.view(0, 100_000), 1);
            for (int i = 0; i < 3; i++) {
                CompletableFuture<Void> echoed = server.receive(heap(8), LONG)
                        .thenCompose(request -> server.send(request.sender(), request.bytes(), LONG));
                try (Domain own = fabric.domain();
                        Messenger client = Messenger.open(own)) {
                    Acceptor.Welcome welcome = Acceptor.introduce(door.address(), client.address(), LONG);
                    Peer peer = client.peer(welcome.address());
                    ByteBuffer read = heap(100_000);
                    await(client.read(peer, read, welcome.regions().get(0), 0, LONG));
                    assertThat(read).isEqualTo(content);

                    CompletableFuture<Message> answer = client.receive(heap(8), LONG);
                    await(client.send(peer, fill(heap(8), i), LONG));
                    await(echoed);
                    assertThat(await(answer).bytes()).isEqualTo(fill(heap(8), i));
                }
            }
        }
    }

    private static InetSocketAddress loopback(int port) {
        return new InetSocketAddress(InetAddress.getLoopbackAddress(), port);
    }
}
