package org.ofi4j.emulation;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.ofi4j.EndpointOptions;
import org.ofi4j.ErrorCode;
import org.ofi4j.OperationKind;
import org.ofi4j.Peer;
import org.ofi4j.Region;
import org.ofi4j.emulation.link.memory.MemoryNetwork;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.Request;

/** What waits for a peer ends within the device's timeout and a second of that peer's end, and only then. */
class VanishedPeerTest {
    private static final int LONG = 900_000;

    enum Ending {
        KILLED(bare -> bare.link.close()),
        CLOSED(bare -> bare.endpoint.close()),
        SILENT(bare -> bare.link.freeze(true));

        @SuppressWarnings("ImmutableEnumChecker")
        final Consumer<Bare> action;

        Ending(Consumer<Bare> action) {
            this.action = action;
        }
    }

    enum Taker {
        PLAIN,
        TAGGED,
        CLAIMED,
        MULTI
    }

    private final MemoryNetwork network = new MemoryNetwork();
    private final Bare server = new Bare(network, "java:efa,rdma=none");
    private final Bare client = new Bare(network, "java:efa,rdma=none").greet(network, server);

    static Stream<Arguments> cases() {
        return Stream.of(Ending.values())
                .flatMap(ending -> Stream.of(Taker.values()).map(taker -> Arguments.of(ending, taker)));
    }

    private void elevenSeconds(Bare polled) {
        Bare.run(network, 1100, 10_000_000, polled);
    }

    /** Leaves a receive that has matched a long message, whose sender's device has taken the request for more. */
    private ByteBuffer match(Taker taker) {
        int tagged = taker == Taker.TAGGED || taker == Taker.CLAIMED ? Request.TAGGED : 0;
        client.send(server, tagged, 1, LONG);
        Bare.settle(network, server);
        if (taker == Taker.CLAIMED) {
            server.endpoint.post(
                    server.request(OperationKind.PEEK, tagged | Request.CLAIM, 1, ByteBuffer.allocateDirect(0)));
            server.poll();
            server.seen.clear();
        }
        ByteBuffer inbox =
                switch (taker) {
                    case CLAIMED -> server.receive(tagged | Request.CLAIMED, 1, LONG);
                    case MULTI -> server.receive(Request.MULTI_RECEIVE, 1, LONG + 100);
                    default -> server.receive(tagged, 1, LONG);
                };
        Bare.settle(network, server);
        assertThat(server.seen).isEmpty();
        return inbox;
    }

    @ParameterizedTest
    @MethodSource("cases")
    void aReceiveThatHasMatchedALongMessageFails(Ending ending, Taker taker) {
        match(taker);
        ending.action.accept(client);
        elevenSeconds(server);
        assertThat(server.statuses()).containsExactly(ending == Ending.CLOSED ? 9 : 4124);
    }

    @ParameterizedTest
    @EnumSource
    void soDoesOneThatHasMatchedPartOfAMediumMessage(Ending ending) {
        Forger sender = new Forger(network, server);
        sender.half(0, 0);
        Bare.settle(network, server);
        server.receive(0, 1, 8);
        ending.action.accept(sender.bare);
        elevenSeconds(server);
        assertThat(server.statuses()).containsExactly(ending == Ending.CLOSED ? 9 : 4124);
    }

    @ParameterizedTest
    @EnumSource
    void soDoTransmitsThatWaitForItsProgram(Ending ending) {
        client.send(server, 0, 1, LONG);
        client.send(server, Request.DELIVERY_COMPLETE, 2, 8);
        client.access(OperationKind.WRITE, 0, server, server.export(LONG), 3, LONG);
        client.access(OperationKind.READ, 0, server, server.export(LONG), 4, LONG);
        Bare unmet = new Bare(network, "java:efa");
        unmet.poll();
        client.access(OperationKind.WRITE, 0, unmet, unmet.export(8), 5, 8);
        Bare.settle(network, client);
        assertThat(client.seen).isEmpty();

        List.of(server, unmet).forEach(ending.action);
        elevenSeconds(client);
        assertThat(client.statuses()).hasSize(5).doesNotContain(0);
    }

    @ParameterizedTest
    @EnumSource
    void aSenderThatOnlyPollsLateLosesNothing(Taker taker) {
        ByteBuffer inbox = match(taker);
        Bare.run(network, 1000, 100_000_000, server);
        Bare.settle(network, server, client);
        assertThat(server.statuses()).containsExactly(0);
        assertThat(client.statuses()).containsExactly(0);
        assertThat(inbox.limit(LONG)).isEqualTo(ByteBuffer.wrap(Side.pattern(LONG, 1)));
    }

    @Test
    void othersGoOnUsingTheBuffersThatItShares() {
        Bare healthy = new Bare(network, "java:efa").greet(network, server);
        match(Taker.MULTI);
        server.receive(Request.MULTI_RECEIVE, 2, 1000);
        client.link.freeze(true);
        healthy.send(server, 0, 1, 50);
        healthy.send(server, 0, 2, 50);
        Bare.settle(network, server, healthy);
        assertThat(server.seen).extracting(entry -> entry.token).containsExactly(1L, 2L);

        elevenSeconds(server);
        assertThat(server.statuses()).containsExactly(0, 0, 4124, 0);
        assertThat(server.seen.get(3).has(Entry.RELEASED)).isTrue();
    }

    @Test
    void aReceiverThatReturnsCannotReadTheBytesOfASendThatHasFailed() {
        Bare receiver = new Bare(network, "java:efa");
        Bare sender = new Bare(network, "java:efa").greet(network, receiver);
        sender.send(receiver, 0, 1, 2 << 20);
        Bare.settle(network, sender, receiver);
        receiver.link.freeze(true);
        receiver.link.cut();
        elevenSeconds(sender);
        assertThat(sender.statuses()).containsExactly(4124);

        network.advance(Duration.ofSeconds(11)); // The notice is lost too, and the sender polls no more.
        receiver.link.freeze(false);
        receiver.receive(0, 1, 2 << 20);
        Bare.settle(network, receiver);
        assertThat(receiver.statuses()).containsExactly(4127);
    }

    @Test
    void aThreadThatSleepsOnTheQueueIsWokenForIt() throws InterruptedException {
        Bench bench = new Bench("java:efa", 0).connected();
        bench.b.peer.close();
        bench.a.endpoint.trySend(bench.a.peer, bench.a.region(LONG), 0, LONG, 0);
        bench.b.endpoint.tryReceive(bench.b.region(LONG), 0, LONG, 0);
        bench.b.queue.await(bench.b, 1, Duration.ofSeconds(2));
        bench.linkA.freeze(true);
        bench.b.queue.await(bench.b, 1, Duration.ofSeconds(11));
        assertThat(bench.b.seen).extracting(Side.Seen::error).containsExactly(ErrorCode.ECONNABORTED);
        bench.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"rdma=all", "rdma=read", "rdma=none", "profile=2.6", "profile=2.6,rdma=none"})
    void theRegionsOfAKilledClientAreReleased(String keys) {
        Bench bench = new Bench("java:efa," + keys, "java:efa," + keys, 0, new EndpointOptions()).connected();
        Side host = bench.b;
        Peer killed = host.peer;
        List<Region> regions = List.of(host.region(LONG), host.region(LONG), host.region(LONG), host.region(LONG));
        host.endpoint.tryReceive(regions.get(0), 0, LONG, 0);
        host.endpoint.trySend(killed, regions.get(1), 0, LONG, 1);
        Region memory = bench.a.region(LONG);
        bench.a.endpoint.trySend(bench.a.peer, memory, 0, LONG, 0);
        if (!keys.equals("profile=2.6,rdma=none")) {
            bench.a.endpoint.tryWrite(
                    bench.a.peer, memory, 0, LONG, regions.get(2).export(), 0, 0);
            bench.a.endpoint.tryRead(
                    bench.a.peer, memory, 0, LONG, regions.get(3).export(), 0, 0);
        }
        for (int i = 0; i < 100; i++) {
            bench.network.advance(Duration.ofMillis(1));
            host.poll();
        }
        bench.linkA.close();
        regions.forEach(Region::close);
        for (int i = 0; i < 100; i++) {
            bench.network.advance(Duration.ofMillis(10));
            host.poll();
        }
        assertThat(regions).allMatch(Region::isReleased);
        bench.close();
    }
}
