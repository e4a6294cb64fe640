package org.ofi4j.emulation;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.ofi4j.EndpointOptions;
import org.ofi4j.ErrorCode;
import org.ofi4j.OperationKind;
import org.ofi4j.Peer;
import org.ofi4j.Region;
import org.ofi4j.emulation.link.memory.MemoryLink;

/** The protocol after a break that outlasts the device's timeout many times. */
class LongBreakTest {
    private static final int VERSION_AND_CONNECTION = 4 << 8 | 1 << 31;
    private static final int HANDSHAKE = 9 | VERSION_AND_CONNECTION;
    private static final int MESSAGE_THAT_WANTS_A_RECEIPT = 133 | VERSION_AND_CONNECTION | 4 << 16;
    private static final int RECEIPT = 10;
    private static final int PEER_ERRORS = 1 << 9;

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
    void withTheProfileOfLibfabricANewPeerWorksToo() {
        try (Side guarded = Side.open(bench.network.open(), "java:efa,profile=2.6", new EndpointOptions())) {
            Peer peer = guarded.endpoint.peer(b.endpoint.address());
            bench.linkB.freeze(true);
            guarded.endpoint.trySend(peer, null, 0, 0, 1);
            bench.network.advance(Duration.ofSeconds(11));
            guarded.poll();
            peer.close();

            bench.linkB.freeze(false);
            b.endpoint.tryReceiveTagged(5, 0, null, 0, 0, 5);
            guarded.endpoint.trySendTagged(guarded.endpoint.peer(b.endpoint.address()), 5, null, 0, 0, 2);
            bench.until(() -> guarded.poll() >= 0 && guarded.seen.size() == 2 && b.seen.size() == 1);
            assertThat(guarded.seen).extracting(Side.Seen::providerError).containsExactly(15, 0);
        }
    }

    private void settleWith(Side third) {
        bench.settle();
        third.poll();
    }

    /** The first receipt may have arrived, and a second would make libfabric 2.6 end another send, or crash. */
    @ParameterizedTest
    @CsvSource({"true, false, 0", "false, false, 0", "true, true, 1", "false, true, 1"})
    void aLostReceiptIsSentAgainOnlyToAPeerThatChecksIds(boolean greetsFirst, boolean checksIds, int receipts) {
        MemoryLink link = bench.network.open();
        try (Side raw = Side.open(link, "java:efa-direct,reorder=off", new EndpointOptions())) {
            raw.peer = raw.endpoint.peer(a.addressAsDirect());
            byte[] address = raw.endpoint.address().toBytes();
            int qkey = Integer.reverseBytes(ByteBuffer.wrap(address).getInt(address.length - 12));
            Region inbox = raw.region(16 * 64);
            IntStream.range(0, 16).forEach(i -> raw.endpoint.tryReceive(inbox, i * 64L, 64, i));
            int[] handshake = {HANDSHAKE, 4, checksIds ? PEER_ERRORS : 0, 0, qkey, 0};
            if (greetsFirst) {
                sendWords(raw, handshake);
            }
            sendWords(raw, MESSAGE_THAT_WANTS_A_RECEIPT, 0, 77, 0, qkey);

            link.freeze(true);
            link.cut();
            a.endpoint.tryReceive(null, 0, 0, 1);
            letTimeoutsPass();
            assertThat(a.seen).extracting(Side.Seen::error).containsExactly(ErrorCode.SUCCESS);

            link.freeze(false);
            sendWords(raw, handshake);
            assertThat(raw.seen)
                    .filteredOn(seen -> seen.kind() == OperationKind.RECEIVE)
                    .map(seen -> inbox.view(seen.context() * 64, 1).get())
                    .contains((byte) HANDSHAKE)
                    .filteredOn(type -> type == RECEIPT)
                    .hasSize(receipts);
        }
    }

    private void sendWords(Side raw, int... words) {
        int length = words.length * Integer.BYTES;
        Region packet = raw.region(length);
        packet.view(0, length).order(ByteOrder.LITTLE_ENDIAN).asIntBuffer().put(words);
        raw.endpoint.trySend(raw.peer, packet, 0, length, 0);
        IntStream.range(0, 20).forEach(i -> settleWith(raw));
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
        assertThat(a.workInUse()).isLessThan(3);

        bench.linkB.freeze(false);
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
