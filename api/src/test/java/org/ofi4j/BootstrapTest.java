package org.ofi4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.ofi4j.Acceptor.Greeting;
import org.ofi4j.Acceptor.Introduction;
import org.ofi4j.Acceptor.Welcome;
import org.ofi4j.internal.core.FabricAddress;
import org.ofi4j.internal.core.RegionDescriptor;

@Timeout(120)
class BootstrapTest {
    private static final InetSocketAddress ANY_PORT = new InetSocketAddress("127.0.0.1", 0);
    private static final Duration LONG = Duration.ofSeconds(60);
    private static final Duration SHORT = Duration.ofMillis(50);

    private final List<AutoCloseable> opened = new CopyOnWriteArrayList<>();

    @AfterEach
    void closeAll() throws Exception {
        for (AutoCloseable each : opened) {
            each.close();
        }
    }

    @Test
    void partiesExchangeByRankAndRankZeroMayLeaveFirst() throws Exception {
        int size = 24;
        InetSocketAddress place = vacantPort();
        List<Future<List<byte[]>>> parties = new ArrayList<>();
        for (int each = size - 1; each >= 0; each--) {
            int rank = each;
            parties.add(spawn(() -> {
                try (Bootstrap party = Bootstrap.join(place, rank, size, LONG)) {
                    assertThat(party.exchange(address(rank), LONG).get(5)).isEqualTo(address(5));
                    assertThat(party.exchange(region(rank), LONG).get(7)).isEqualTo(region(7));
                    party.barrier(Duration.ofSeconds(-1));
                    return party.exchange(value(rank), LONG);
                }
            }));
        }
        for (Future<List<byte[]>> party : parties) {
            for (int rank = 0; rank < size; rank++) {
                assertThat(party.get().get(rank)).isEqualTo(value(rank));
            }
        }
    }

    @Test
    void theTimeLimitNamesWhoIsMissingToEveryone() throws Exception {
        Bootstrap first = join(ANY_PORT, 0, 5);
        Bootstrap late = join(first.address(), 2, 5);
        String why = "step 1, a barrier, failed: after 50 ms, ranks 1, 3, 4 had not joined, and rank 2 had joined but";

        assertFails(() -> first.barrier(SHORT), ErrorCode.ETIMEDOUT, why);
        assertFails(() -> late.barrier(LONG), ErrorCode.ETIMEDOUT, why);
        assertFails(() -> first.barrier(LONG), ErrorCode.ETIMEDOUT, why);
        assertFails(() -> join(first.address(), 1, 5), ErrorCode.ETIMEDOUT, why);
    }

    @Test
    void aRankZeroThatIsAbsentOrSilentIsNamed() throws Exception {
        try (ServerSocket silent = new ServerSocket(0, 1, ANY_PORT.getAddress())) {
            for (InetSocketAddress place : List.of(vacantPort(), (InetSocketAddress) silent.getLocalSocketAddress())) {
                assertFails(() -> Bootstrap.join(place, 1, 2, SHORT), ErrorCode.ETIMEDOUT, "rank 0 did not answer");
            }
        }
    }

    @Test
    void aPartyThatDiesIsNamed() throws Exception {
        Bootstrap first = join(ANY_PORT, 0, 3);
        Socket dying = call(first.address(), "6f42010108000000" + "02000000" + "03000000");
        assertThat(dying.getInputStream().readNBytes(8)).asHexString().isEqualTo("6F42010200000000");
        Future<?> waiting = spawn(() -> first.exchange(new byte[1], LONG));
        dying.setSoLinger(true, 0);
        dying.close();
        assertFails(waiting::get, ErrorCode.ECONNRESET, "rank 2 died");
    }

    @Test
    void aRankZeroThatLeavesIsNamed() throws Exception {
        Bootstrap first = join(ANY_PORT, 0, 2);
        Bootstrap second = join(first.address(), 1, 2);
        first.close();
        assertFails(() -> second.barrier(LONG), ErrorCode.ECONNRESET, "rank 0");
        assertThatThrownBy(() -> first.barrier(LONG)).isInstanceOf(IllegalStateException.class);
    }

    @Test
    void differentCallsFailBothParties() throws Exception {
        Bootstrap first = join(ANY_PORT, 0, 2);
        Future<?> second = spawn(() -> join(first.address(), 1, 2).exchange(address(1), LONG));
        assertFails(() -> first.barrier(LONG), ErrorCode.EINVAL, "same calls in the same order");
        assertFails(second::get, ErrorCode.EINVAL, "an exchange of addresses");
    }

    @Test
    void strayAndSilentCallersHarmNobody() throws Exception {
        Bootstrap first = join(ANY_PORT, 0, 2);
        InetSocketAddress place = first.address();
        Socket oldest = call(place, "");
        for (int i = 0; i < 140; i++) {
            call(place, i % 2 == 0 ? "" : "6f4201");
        }
        assertThat(oldest.getInputStream().read()).isEqualTo(-1);
        assertThat(answerTo(place, "474554202f20485454502f312e310d0a")).contains("not a bootstrap frame");
        assertThat(answerTo(place, "6f42020100000000")).contains("version 2");
        assertThat(answerTo(place, "6f420101ffffff7f")).contains("length");
        assertThat(answerTo(place, "6f42017f00000000")).contains("type");
        assertThat(answerTo(place, "6f42010100000000")).contains("cut short");
        assertThat(answerTo(place, "6f42010300000000")).contains("did not expect BARRIER");
        assertFails(() -> join(place, 1, 3), ErrorCode.EINVAL, "expects 2 parties, not 3");
        assertFails(() -> Acceptor.introduce(place, address(1), LONG), ErrorCode.EINVAL, "it is a Bootstrap");

        Bootstrap second = join(place, 1, 2);
        assertFails(() -> join(place, 1, 2), ErrorCode.EINVAL, "rank 1 has already joined");
        Future<?> other = spawn(() -> second.exchange(address(1), LONG));
        assertThat(first.exchange(address(0), LONG)).containsExactly(address(0), address(1));
        other.get();
    }

    @Test
    void aBadArgumentLosesNothing() throws Exception {
        Bootstrap alone = join(ANY_PORT, 0, 1);
        assertThatThrownBy(() -> alone.exchange(new byte[16385], LONG)).hasMessageContaining("16384");
        assertThatThrownBy(() -> join(ANY_PORT, 2, 2)).hasMessageContaining("rank");
        assertThatThrownBy(() -> join(ANY_PORT, 1, 2)).hasMessageContaining("port");
        assertFails(() -> join(alone.address(), 0, 1), ErrorCode.EADDRNOTAVAIL, "cannot listen");
        assertThat(alone.exchange(new byte[16384], LONG)).hasSize(1);
    }

    @Test
    @EnabledOnOs(value = OS.LINUX, disabledReason = "only Linux has all of 127.0.0.0/8")
    void itListensOnlyOnTheAddressGiven() throws Exception {
        InetSocketAddress other = new InetSocketAddress(
                "127.0.0.2", join(ANY_PORT, 0, 1).address().getPort());
        // Binding there would fail if the listener had taken every address.
        try (Socket holder = new Socket()) {
            holder.bind(other);
            assertThatThrownBy(() -> call(other, "")).isInstanceOf(ConnectException.class);
        }
    }

    @Test
    void anInterruptEndsAStepAndTheOthersHearOfIt() throws Exception {
        Bootstrap first = join(ANY_PORT, 0, 2);
        Bootstrap second = join(first.address(), 1, 2);
        Thread.currentThread().interrupt();
        assertThatThrownBy(() -> second.barrier(LONG)).isInstanceOf(InterruptedException.class);
        assertFails(() -> first.barrier(LONG), ErrorCode.ECONNRESET, "rank 1");
    }

    @Test
    void anAcceptorWelcomesOrRefusesEachClient() throws Exception {
        Acceptor acceptor = Acceptor.listen(ANY_PORT, client -> {
            if (client.equals(address(2))) {
                throw new IllegalStateException("not on the list");
            }
            return new Welcome(address(0), List.of(region(client.core.raw()[0]), region(9)));
        });
        opened.add(acceptor);
        InetSocketAddress place = acceptor.address();
        call(place, "");
        assertThat(answerTo(place, "6f4201080100000000")).contains("an address is cut short");
        assertFails(() -> join(place, 1, 2), ErrorCode.EINVAL, "it is an Acceptor");
        assertFails(() -> Acceptor.introduce(place, address(2), LONG), ErrorCode.ECONNREFUSED, "not on the list");
        assertThat(Acceptor.introduce(place, address(3), LONG))
                .isEqualTo(new Welcome(address(0), List.of(region(3), region(9))));
    }

    @Test
    void greetingsCarryPayloadsAndNoClientWaitsForAnother() throws Exception {
        CompletableFuture<Greeting> later = new CompletableFuture<>();
        CompletableFuture<Introduction> first = new CompletableFuture<>();
        Acceptor acceptor = Acceptor.listenAsync(ANY_PORT, client -> {
            if (client.greeting().address().equals(address(2))) {
                throw new IllegalStateException("not on the list");
            }
            return first.complete(client) ? later : CompletableFuture.completedFuture(client.greeting());
        });
        opened.add(acceptor);
        InetSocketAddress place = acceptor.address();
        call(place, "6f42");
        Future<Introduction> waiting = Acceptor.introduceAsync(place, null, greeting(1), LONG);
        assertThat(first.get().greeting()).isEqualTo(greeting(1));
        assertThat(Acceptor.introduceAsync(place, ANY_PORT, greeting(4), LONG)
                        .get()
                        .greeting())
                .isEqualTo(greeting(4));
        assertFails(Acceptor.introduceAsync(place, null, greeting(2), LONG)::get, ErrorCode.ECONNREFUSED, "the list");
        assertFails(() -> Acceptor.introduce(place, address(1), LONG), ErrorCode.EINVAL, "it takes greetings");
        assertThat(waiting).isNotDone();
        later.complete(greeting(0));
        assertThat(waiting.get())
                .isEqualTo(new Introduction(greeting(0), first.get().remoteAddress(), place));
    }

    @Test
    void aGreetingThatReachesNoServerFailsWithTheCause() throws Exception {
        assertFails(
                Acceptor.introduceAsync(vacantPort(), null, greeting(1), LONG)::get, ErrorCode.ECONNREFUSED, "refused");
        try (ServerSocket server = new ServerSocket(0, 8, ANY_PORT.getAddress())) {
            InetSocketAddress place = (InetSocketAddress) server.getLocalSocketAddress();
            Future<?> answered = Acceptor.introduceAsync(place, null, greeting(1), LONG);
            try (Socket client = server.accept()) {
                client.getOutputStream().write("HTTP/1.1 400".getBytes(StandardCharsets.UTF_8));
                assertFails(answered::get, ErrorCode.EREMOTEIO, "is not this ofi4j");
            }
            Future<?> dropped = Acceptor.introduceAsync(place, null, greeting(1), LONG);
            server.accept().close();
            assertFails(dropped::get, ErrorCode.ECONNRESET, "cannot greet");
            assertFails(Acceptor.introduceAsync(place, null, greeting(1), SHORT)::get, ErrorCode.ETIMEDOUT, "50 ms");
        }
    }

    private static Greeting greeting(int rank) {
        return new Greeting(address(rank), ByteBuffer.wrap(value(rank), 0, 8192 - rank));
    }

    private Bootstrap join(InetSocketAddress place, int rank, int size) throws InterruptedException {
        Bootstrap party = Bootstrap.join(place, rank, size, LONG);
        opened.add(party);
        return party;
    }

    private Socket call(InetSocketAddress place, String hex) throws IOException {
        Socket socket = new Socket(place.getAddress(), place.getPort());
        opened.add(socket);
        socket.setSoTimeout((int) LONG.toMillis());
        socket.getOutputStream().write(HexFormat.of().parseHex(hex));
        return socket;
    }

    private String answerTo(InetSocketAddress place, String hex) throws IOException {
        return new String(call(place, hex).getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    }

    /** A port that refuses callers, and that nobody else is given while the test runs. */
    private InetSocketAddress vacantPort() throws IOException {
        Socket holder = new Socket();
        opened.add(holder);
        holder.setReuseAddress(true);
        holder.bind(ANY_PORT);
        return (InetSocketAddress) holder.getLocalSocketAddress();
    }

    private static void assertFails(ThrowingCallable call, ErrorCode code, String words) {
        assertThatThrownBy(call)
                .extracting(thrown -> thrown instanceof ExecutionException ? thrown.getCause() : thrown)
                .isInstanceOfSatisfying(FabricException.class, failure -> {
                    assertThat(failure).hasMessageContaining(words);
                    assertThat(failure.code()).isEqualTo(code);
                });
    }

    private static <T> Future<T> spawn(Callable<T> task) {
        return Scheduler.system().spawn("party", task);
    }

    private static Address address(int rank) {
        return new Address(new FabricAddress("efa", new byte[] {(byte) rank}));
    }

    private static RemoteRegion region(int rank) {
        return new RemoteRegion(new RegionDescriptor(rank, 0, 1, 1));
    }

    private static byte[] value(int rank) {
        byte[] bytes = new byte[rank == 3 ? 0 : 16384 - rank];
        new Random(rank).nextBytes(bytes);
        return bytes;
    }
}
