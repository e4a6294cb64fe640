package org.ofi4j.bridge;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.ofi4j.ErrorCode;
import org.ofi4j.Operation;
import org.ofi4j.Region;
import org.ofi4j.Statistic;

@Timeout(60)
class ClaimedMessagesTest {
    private static final long CLAIMED_TAG = 1;
    private static final long WAITING_TAG = 2;
    private static final long UNUSED_TAG = 3;

    @ParameterizedTest
    @ValueSource(strings = {"native:shm,guards=partial", "soft:efa"})
    void theDiscardAtACloseLeavesNoEntryBehindAnUnreadError(String target) {
        try (Pair pair = new Pair(target)) {
            Operation operation = new Operation();
            Region from = pair.a.patterned(8);
            pair.post(pair.a, operation.send(pair.a.peer, from, 0, 8).tag(WAITING_TAG));
            pair.post(pair.a, operation.send(pair.a.peer, from, 0, 8).tag(CLAIMED_TAG));
            do {
                pair.post(pair.b, operation.peek(CLAIMED_TAG, 0).claim());
            } while (pair.take(pair.b, 1).get(0).error() != ErrorCode.SUCCESS);
            assertThat(pair.b.endpoint.tryPost(operation.peek(WAITING_TAG, 0))).isTrue();
            assertThat(pair.b.endpoint.tryPost(operation.peek(UNUSED_TAG, 0))).isTrue();

            pair.b.endpoint.close();

            assertThat(pair.b.domain.statistic(Statistic.DUPLICATE_COMPLETIONS)).isZero();
        }
    }
}
