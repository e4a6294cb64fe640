package org.ofi4j.emulation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.ByteBuffer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.ofi4j.OperationKind;
import org.ofi4j.emulation.link.memory.MemoryNetwork;
import org.ofi4j.spi.Request;

/** The bridge's back pressure, as a sender obeys it. */
class PauseTest {
    private static final long PAUSE = 0x6f6669346a2f7061L;
    private static final long RESUME = 0x6f6669346a2f7265L;

    private final MemoryNetwork network = new MemoryNetwork();
    private final Bare a = new Bare(network, "java:efa,reorder=off,rdma=none");
    private final Forger peer = new Forger(network, a);

    private void signal(int id, long tag) {
        peer.emptyTagged(id, tag);
        Bare.settle(network, a, peer.bare);
    }

    @Test
    void onlySendsToThatPeerAreRefusedAndNoReceiveSeesASignal() {
        Request anyTag = a.request(OperationKind.RECEIVE, Request.TAGGED, 9, ByteBuffer.allocateDirect(8));
        anyTag.ignore = -1;
        a.endpoint.post(anyTag);
        signal(0, PAUSE);
        Bare.run(network, 60, 1_000_000_000, a);
        assertThat(a.seen).isEmpty();
        assertThat(a.send(peer.bare, 0, 1, 8)).isFalse();
        assertThat(a.probe(peer.bare, 2)).isTrue();
        assertThat(a.access(OperationKind.WRITE, 0, peer.bare, peer.bare.export(8), 3, 8))
                .isTrue();
        assertThat(a.send(new Bare(network, "java:efa"), 0, 4, 8)).isTrue();

        signal(1, RESUME);
        assertThat(a.send(peer.bare, 0, 5, 8)).isTrue();
        signal(2, 7);
        assertThat(a.seen)
                .filteredOn(entry -> entry.token == 9)
                .extracting(entry -> entry.tag)
                .containsExactly(7L);
    }

    @Test
    void signalsTakeEffectInTheOrderOfTheirIds() {
        signal(1, RESUME);
        signal(0, PAUSE);
        assertThat(a.send(peer.bare, 0, 1, 8)).isTrue();
    }

    @Test
    void aPauseEndsWithItsPeer() {
        signal(0, PAUSE);
        peer.bare.endpoint.close();
        Bare.run(network, 100, 10_000_000, a);
        assertThat(a.send(peer.bare, 0, 1, 8)).isTrue();
        Bare.settle(network, a);
        assertThat(a.statuses()).containsExactly(9);
    }

    @ParameterizedTest
    @ValueSource(longs = {PAUSE, RESUME, Forger.GIVEN_UP})
    void aProgramCannotSendOne(long tag) {
        Bench bench = new Bench("java:efa", 0).connected();
        Side sender = bench.a;
        assertThatThrownBy(() -> sender.endpoint.trySendTagged(sender.peer, tag, null, 0, 0, 0))
                .hasMessageContainingAll("EINVAL", "reserved", Long.toHexString(tag));

        bench.b.endpoint.tryReceiveTagged(tag, 0, bench.b.region(1), 0, 1, 0);
        sender.endpoint.trySendTagged(sender.peer, tag, sender.region(1), 0, 1, 0);
        bench.untilSeen(1, 1);
        assertThat(bench.b.seen).extracting(Side.Seen::tag).containsExactly(tag);
        bench.close();
    }
}
