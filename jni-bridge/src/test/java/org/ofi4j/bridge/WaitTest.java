package org.ofi4j.bridge;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Timeout;
import org.ofi4j.CompletionQueue;
import org.ofi4j.Counter;
import org.ofi4j.Domain;
import org.ofi4j.Endpoint;
import org.ofi4j.QueueOptions;
import org.ofi4j.WaitObject;

@Timeout(120)
class WaitTest {
    private static final Duration FOR_EVER = Duration.ofSeconds(-1);

    /** A thread that waits once on a side's queue. It is inside the wait when the constructor returns. */
    private static final class Waiter {
        final FutureTask<Integer> result;
        final Thread thread;

        Waiter(Pair.Side side, CompletionQueue queue) {
            result = new FutureTask<>(() -> queue.await(side, 1, FOR_EVER));
            thread = new Thread(result);
            thread.setDaemon(true);
            thread.start();
            while (thread.isAlive() && !isAsleep()) {
                Thread.yield();
            }
        }

        private boolean isAsleep() {
            return Stream.of(thread.getStackTrace())
                    .anyMatch(frame -> frame.getMethodName().matches("queueWait|awaitNanos"));
        }

        int get() throws Exception {
            return result.get(Pair.PATIENCE.toSeconds(), TimeUnit.SECONDS);
        }
    }

    @Targets
    void aSignalEndsOneWaitAndAnInterruptAnother(String target) throws Exception {
        try (Pair pair = new Pair(target)) {
            Waiter first = new Waiter(pair.a, pair.a.queue);
            Waiter second = new Waiter(pair.a, pair.a.queue);
            first.thread.interrupt();
            assertThatThrownBy(first::get).hasCauseInstanceOf(InterruptedException.class);
            pair.a.queue.signal();

            assertThat(second.get()).isZero();
        }
    }

    @Targets
    void changingEndpointsAndPeersUnderAWaitDoesNotEndIt(String target) throws Exception {
        try (Pair pair = new Pair(target)) {
            assertThat(pair.b.endpoint.tryReceive(null, 0, 0, 8)).isTrue();
            Waiter waiter = new Waiter(pair.b, pair.b.queue);
            for (int i = 0; i < 10; i++) {
                try (Endpoint other = pair.b.domain.endpoint(pair.b.queue)) {
                    other.peer(pair.a.endpoint.address()).close();
                }
            }
            assertThat(waiter.result).isNotDone();
            for (boolean sent = false; !waiter.result.isDone(); pair.a.queue.await(pair.a, 1, Duration.ofMillis(1))) {
                sent = sent || pair.a.endpoint.trySend(pair.a.peer, null, 0, 0, 0);
            }

            assertThat(waiter.get()).isOne();
            assertThat(pair.b.seen).extracting(Pair.Seen::context).containsExactly(8L);
        }
    }

    @Targets
    void closingTheDomainEndsAllWaits(String target) throws Exception {
        try (Pair pair = new Pair(target)) {
            List<Waiter> waiters = List.of(new Waiter(pair.a, pair.a.queue), new Waiter(pair.a, pair.a.queue));
            pair.a.domain.close();

            for (Waiter waiter : waiters) {
                assertThat(waiter.get()).isZero();
            }
        }
    }

    @Targets
    void aQueueWithoutAWaitObjectRefusesWaitsAndSignals(String target) {
        try (Pair pair = new Pair(target)) {
            CompletionQueue queue = pair.a.domain.completionQueue(new QueueOptions().waitObject(WaitObject.NONE));

            assertThatThrownBy(() -> queue.await(pair.a, 1, FOR_EVER)).hasMessageContainingAll("no wait", "ENOSYS");
            assertThatThrownBy(queue::signal).hasMessageContainingAll("no wait", "EINVAL");
            assertThat(queue.poll(pair.a, 1)).isZero();
        }
    }

    @Targets
    void aCounterBelowItsThresholdTimesOut(String target) throws InterruptedException {
        try (Domain domain = Pair.open(target)) {
            Counter counter = domain.counter();
            counter.add(2);

            assertThat(counter.await(3, Duration.ofMillis(100))).isFalse();
            assertThat(counter.await(2, FOR_EVER)).isTrue();
        }
    }
}
