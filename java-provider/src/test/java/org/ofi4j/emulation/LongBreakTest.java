package org.ofi4j.emulation;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.ofi4j.EndpointOptions;
import org.ofi4j.ErrorCode;
import org.ofi4j.Peer;
import org.ofi4j.Region;
import org.ofi4j.emulation.device.WorkPool;

/** The protocol after a break that outlasts the device's timeout many times. */
class LongBreakTest {
    private final Bench bench =
            new Bench("java:efa,reorder=off", "java:efa,timeout=1000s", 0, new EndpointOptions()).connected();
    private final Side a = bench.a;
    private final Side b = bench.b;

    @AfterEach
    void close() {
        bench.closeWithoutLeaks();
        a.close();
        b.close();
    }

    private void letTimeoutsPass() {
        for (int i = 0; i < 4; i++) {
            a.poll();
            bench.network.advance(Duration.ofSeconds(11));
        }
        a.poll();
    }

    private void assertThatAMessageGetsThrough() {
        b.endpoint.tryReceiveTagged(5, 0, null, 0, 0, 5);
        a.endpoint.trySendTagged(a.peer, 5, null, 0, 0, 5);
        bench.until(() -> b.seen.stream().anyMatch(seen -> seen.context() == 5));
    }

    @Test
    void messagesThatWereLostDoNotHoldUpLaterOnes() {
        bench.linkB.freeze(true);
        bench.linkA.cut();
        IntStream.range(0, 3).forEach(i -> a.endpoint.trySend(a.peer, null, 0, 0, i));
        letTimeoutsPass();
        assertThat(a.seen).extracting(Side.Seen::providerError).containsExactly(4124, 4124, 4124);

        bench.linkB.freeze(false);
        assertThatAMessageGetsThrough();
    }

    @Test
    void withTheGuardOfLibfabricLaterSendsFailAndWritesWork() {
        try (Side guarded = Side.open(bench.network.open(), "java:efa,profile=2.6", new EndpointOptions())) {
            Peer peer = guarded.endpoint.peer(b.endpoint.address());
            bench.linkB.freeze(true);
            guarded.endpoint.trySend(peer, null, 0, 0, 1);
            bench.network.advance(Duration.ofSeconds(11));
            guarded.poll();

            bench.linkB.freeze(false);
            b.endpoint.peer(guarded.endpoint.address());
            guarded.endpoint.trySend(peer, null, 0, 0, 2);
            guarded.endpoint.tryWrite(peer, null, 0, 0, b.region(1).export(), 0, 3);
            bench.until(() -> guarded.poll() >= 0 && guarded.seen.size() == 3);
            assertThat(guarded.seen).extracting(Side.Seen::providerError).containsExactly(15, 15, 0);
        }
    }

    @Test
    void withTheGuardOfLibfabricALostReceiveHoldsItsRegionUntilTheEndpointCloses() {
        try (Side guarded = Side.open(bench.network.open(), "java:efa,profile=2.6", new EndpointOptions())) {
            b.endpoint.trySend(b.endpoint.peer(guarded.endpoint.address()), b.region(300_000), 0, 300_000, 1);
            for (int i = 0; i < 100; i++) {
                guarded.poll();
                bench.settle();
                bench.network.advance(Duration.ofMillis(1));
            }
            bench.linkB.freeze(true);
            Region sink = guarded.region(300_000);
            guarded.endpoint.tryReceive(sink, 0, 300_000, 2);
            bench.network.advance(Duration.ofSeconds(11));
            guarded.poll();
            assertThat(guarded.seen).extracting(Side.Seen::error).containsExactly(ErrorCode.ECONNABORTED);

            sink.close();
            assertThat(sink.isReleased()).isFalse();
            guarded.endpoint.close();
            assertThat(sink.isReleased()).isTrue();
            bench.linkB.freeze(false);
        }
    }

    @Test
    void whatIsOwedToAPeerThatStaysAwayIsBounded() {
        bench.linkB.freeze(true);
        bench.linkA.cut();
        for (int round = 0; round < 50; round++) {
            IntStream.range(0, 64).forEach(i -> a.endpoint.trySend(a.peer, null, 0, 0, i));
            letTimeoutsPass();
        }
        assertThat(a.seen).hasSize(50 * 64).allMatch(seen -> seen.providerError() == 4124);
        assertThat(a.domain.extension(WorkPool.class).orElseThrow().inUse()).isEqualTo(1024);

        bench.linkB.freeze(false);
        a.endpoint.trySend(a.peer, null, 0, 0, 0);
        bench.settle();
        assertThatAMessageGetsThrough();
    }

    @Test
    void aPeerLearnsThatItsTransferWasGivenUp() {
        b.endpoint.trySend(b.peer, b.region(300_000), 0, 300_000, 1);
        bench.settle();
        bench.linkB.freeze(true);
        bench.linkA.cut();
        a.endpoint.tryReceive(a.region(300_000), 0, 300_000, 2);
        letTimeoutsPass();
        assertThat(a.seen).extracting(Side.Seen::error).containsExactly(ErrorCode.ECONNABORTED);

        bench.linkB.freeze(false);
        assertThatAMessageGetsThrough();
        bench.until(() -> b.seen.size() == 2);
        assertThat(b.seen).anyMatch(seen -> seen.context() == 1 && seen.error() == ErrorCode.ECANCELED);
    }

    @Test
    void anUnexpectedMessageOutlivesTheBreak() {
        b.endpoint.trySend(b.peer, b.region(300_000), 0, 300_000, 1);
        bench.settle();
        bench.linkB.freeze(true);
        a.endpoint.trySend(a.peer, null, 0, 0, 0);
        letTimeoutsPass();

        bench.linkB.freeze(false);
        a.endpoint.tryReceive(a.region(300_000), 0, 300_000, 2);
        bench.untilSeen(2, 1);
        assertThat(a.seen).extracting(Side.Seen::error).containsExactly(ErrorCode.ECONNABORTED, ErrorCode.SUCCESS);
    }
}
