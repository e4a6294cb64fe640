package org.ofi4j.bridge;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.ofi4j.ErrorCode;
import org.ofi4j.Operation;
import org.ofi4j.Region;
import org.ofi4j.bridge.Pair.Seen;

/** Messages that shm crashes or hangs over when left to itself. The sizes take each of its protocols. */
@Timeout(120)
class TruncationTest {
    private static final int TAG = 7;

    private final Operation operation = new Operation();

    @ParameterizedTest
    @ValueSource(ints = {100, 4000, 100_000, 8 << 20})
    void aMessageThatWaitsForTooShortAReceiveIsTruncated(int size) {
        try (Pair pair = new Pair("native:shm,guards=partial")) {
            sendAndAwaitArrival(pair, size);
            Region into = pair.b.domain.allocate(100);
            pair.post(pair.b, operation.receive(into, 0, 50).tag(TAG));

            assertThat(pair.take(pair.b, 1)).extracting(Seen::error).containsExactly(ErrorCode.ETRUNC);
            assertThat(Pair.bytes(into, 0, 50)).isEqualTo(Pair.pattern(50));
            assertThat(Pair.bytes(into, 50, 50)).containsOnly(0);
            assertThat(pair.take(pair.a, 1)).extracting(Seen::error).containsExactly(ErrorCode.SUCCESS);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {100, 4000, 100_000, 8 << 20})
    void aDiscardedMessageLeavesTheNextOneWhole(int size) {
        try (Pair pair = new Pair("native:shm,guards=partial")) {
            sendAndAwaitArrival(pair, size);
            pair.post(pair.b, operation.peek(TAG, 0).discard().context(1));
            Region into = pair.b.domain.allocate(size);
            pair.post(pair.b, operation.receive(into, 0, size).context(2));
            pair.post(pair.a, operation.send(pair.a.peer, pair.a.patterned(size), 0, size));

            assertThat(pair.take(pair.b, 2))
                    .extracting(Seen::context, Seen::length, Seen::error)
                    .containsExactly(
                            tuple(1L, (long) size, ErrorCode.SUCCESS), tuple(2L, (long) size, ErrorCode.SUCCESS));
            assertThat(Pair.bytes(into, 0, size)).isEqualTo(Pair.pattern(size));
        }
    }

    @Test
    void theEntryThatADiscardHidesTakesNoPlaceInAPoll() {
        try (Pair pair = new Pair("native:shm,guards=partial")) {
            sendAndAwaitArrival(pair, 64);
            pair.post(pair.b, operation.peek(TAG, 0).discard());

            assertThat(pair.b.queue.poll(pair.b, 1)).isEqualTo(1);
        }
    }

    private void sendAndAwaitArrival(Pair pair, int size) {
        pair.post(
                pair.a,
                operation.send(pair.a.peer, pair.a.patterned(size), 0, size).tag(TAG));
        List<Seen> peeked;
        do {
            pair.post(pair.b, operation.peek(TAG, 0));
            peeked = pair.take(pair.b, 1);
        } while (peeked.get(0).error() == ErrorCode.ENOMSG);
    }
}
