package org.ofi4j.bridge;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.ofi4j.Operation;
import org.ofi4j.Region;

/** A program that never sleeps and never fills a batch makes libfabric ring no doorbell of a completion queue. */
@Timeout(120)
class LongPollingTest {
    /** More than a ring holds, and than its reader's 16 bits count. */
    private static final int MESSAGES = 70_000;

    @ParameterizedTest
    @ValueSource(strings = {"soft:efa", "soft:efa-direct"})
    void messagesOneAtATimeKeepArriving(String target) {
        try (Pair pair = new Pair(target)) {
            Operation operation = new Operation();
            Region from = pair.a.patterned(8);
            Region into = pair.b.domain.allocate(8);
            for (int i = 0; i < MESSAGES; i++) {
                pair.post(pair.b, operation.receive(into, 0, 8).context(i));
                pair.post(pair.a, operation.send(pair.a.peer, from, 0, 8).context(i));
                assertThat(pair.take(pair.a, 1).get(0).context()).isEqualTo(i);
                assertThat(pair.take(pair.b, 1).get(0).context()).isEqualTo(i);
            }
        }
    }
}
