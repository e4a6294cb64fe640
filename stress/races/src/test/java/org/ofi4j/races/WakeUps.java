package org.ofi4j.races;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.ofi4j.CompletionQueue;
import org.ofi4j.Counter;
import org.ofi4j.Endpoint;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.L_Result;

/** No wake-up is lost, whether it comes before, while or after a thread falls asleep. */
public final class WakeUps {
    private WakeUps() {}

    /** A signal ends a wait. */
    @JCStressTest
    @Outcome(id = RaceFixture.WOKEN, expect = ACCEPTABLE, desc = "the wait ended")
    @State
    public static class Signal {
        private final CompletionQueue queue = RaceFixture.queue();

        @Actor
        public void await(L_Result result) {
            result.r1 = RaceFixture.outcomeOf(() -> queue.await(RaceFixture.IGNORE, 1, RaceFixture.TIMEOUT));
        }

        @Actor
        public void signal() {
            queue.signal();
        }

        @Arbiter
        public void tidy(L_Result result) {
            queue.close();
        }
    }

    /** An entry that another thread's call makes ends a wait. */
    @JCStressTest
    @Outcome(id = RaceFixture.WOKEN, expect = ACCEPTABLE, desc = "the wait ended")
    @State
    public static class Entry {
        private final CompletionQueue queue = RaceFixture.queue();
        private final Endpoint endpoint = RaceFixture.endpoint(queue);

        @Actor
        public void await(L_Result result) {
            result.r1 = RaceFixture.outcomeOf(() -> queue.await(RaceFixture.IGNORE, 1, RaceFixture.TIMEOUT));
        }

        @Actor
        public void cancel() {
            endpoint.tryReceive(null, 0, 0, 1);
            endpoint.cancelReceive(1);
        }

        @Arbiter
        public void tidy(L_Result result) {
            endpoint.close();
            queue.close();
        }
    }

    /** A signal reaches an event loop that is about to sleep. */
    @JCStressTest
    @Outcome(id = RaceFixture.WOKEN, expect = ACCEPTABLE, desc = "the wait ended")
    @State
    public static class Callback {
        private final CompletionQueue queue = RaceFixture.queue();
        private final CountDownLatch called = new CountDownLatch(1);

        @Actor
        public void arm() {
            queue.tryWait(called::countDown);
        }

        @Actor
        public void signal() {
            queue.signal();
        }

        @Arbiter
        public void await(L_Result result) {
            result.r1 = RaceFixture.outcomeOf(() -> called.await(RaceFixture.TIMEOUT.toNanos(), TimeUnit.NANOSECONDS));
            queue.close();
        }
    }

    /** A counter that reaches the threshold ends a wait. */
    @JCStressTest
    @Outcome(id = RaceFixture.WOKEN, expect = ACCEPTABLE, desc = "the wait ended")
    @State
    public static class Count {
        private final Counter counter = RaceFixture.DOMAIN.counter();

        @Actor
        public void await(L_Result result) {
            result.r1 = RaceFixture.outcomeOf(() -> counter.await(1, RaceFixture.TIMEOUT));
        }

        @Actor
        public void add() {
            counter.add(1);
        }

        @Arbiter
        public void tidy(L_Result result) {
            counter.close();
        }
    }
}
