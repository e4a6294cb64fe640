package org.ofi4j.races;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import org.ofi4j.CompletionQueue;
import org.ofi4j.Endpoint;
import org.ofi4j.EndpointOptions;
import org.ofi4j.Region;
import org.ofi4j.races.RaceFixture.Receiver;
import org.ofi4j.spi.QueueLock;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.I_Result;
import org.openjdk.jcstress.infra.results.L_Result;
import org.openjdk.jcstress.infra.results.ZZZ_Result;
import org.openjdk.jcstress.infra.results.Z_Result;

/** Two queues of one domain have a lock each. What they still share stays whole: regions, and locks that are joined. */
public final class TwoQueues {
    private TwoQueues() {}

    /** A queue's first post on a region, beside another queue's post and the region's close. */
    @JCStressTest
    @Outcome(id = "true, false, true", expect = ACCEPTABLE, desc = "the receive held it")
    @Outcome(id = "false, true, true", expect = ACCEPTABLE, desc = "the close came first")
    @State
    public static class RegionUnderTwoPosts {
        private final Receiver first = new Receiver();
        private final Receiver second = new Receiver();
        private final Region region = RaceFixture.DOMAIN.allocate(8);

        @Actor
        public void post(ZZZ_Result result) {
            result.r1 = first.post(region);
        }

        @Actor
        public void postAndClose() {
            second.post(region);
            region.close();
            second.endpoint.close();
        }

        @Arbiter
        public void check(ZZZ_Result result) {
            result.r2 = first.close(region::isReleased);
            result.r3 = second.close(region::isReleased);
        }
    }

    /** A region is released when its last use ends on one queue while it is closed from another. */
    @JCStressTest
    @Outcome(id = "true", expect = ACCEPTABLE, desc = "released")
    @State
    public static class LastUsesEndTogether {
        private final Receiver first = new Receiver();
        private final Receiver second = new Receiver();
        private final Region region = RaceFixture.DOMAIN.allocate(8);

        public LastUsesEndTogether() {
            first.post(region);
            second.post(region);
        }

        @Actor
        public void cancel() {
            first.endpoint.cancelReceive(1);
        }

        @Actor
        public void closeAndCancel() {
            region.close();
            second.endpoint.cancelReceive(1);
        }

        @Arbiter
        public void check(Z_Result result) {
            result.r1 = first.close(region::isReleased);
            second.close(region::isReleased);
        }
    }

    /** A wait gets its signal although an endpoint joins its queue's lock to another's meanwhile. */
    @JCStressTest
    @Outcome(id = RaceFixture.WOKEN, expect = ACCEPTABLE, desc = "the wait ended")
    @State
    public static class JoinUnderWait {
        private final CompletionQueue transmits = RaceFixture.queue();
        private final CompletionQueue receives = RaceFixture.queue();
        private Endpoint endpoint;

        @Actor
        public void await(L_Result result) {
            result.r1 = RaceFixture.outcomeOf(() -> receives.await(RaceFixture.IGNORE, 1, RaceFixture.TIMEOUT));
        }

        @Actor
        public void joinAndSignal() {
            EndpointOptions options = new EndpointOptions().transmitDepth(1).receiveDepth(1);
            endpoint = RaceFixture.DOMAIN.endpoint(transmits, options.receiveQueue(receives));
            receives.signal();
        }

        @Arbiter
        public void tidy(L_Result result) {
            if (endpoint != null) {
                endpoint.close();
            }
            transmits.close();
            receives.close();
        }
    }

    /** Two threads that join the same locks from opposite ends exclude each other afterwards. */
    @JCStressTest
    @Outcome(id = "2", expect = ACCEPTABLE, desc = "no increment was lost")
    @State
    public static class JoinsFromBothEnds {
        private final QueueLock first = new QueueLock();
        private final QueueLock middle = new QueueLock();
        private final QueueLock last = new QueueLock();
        private int count;

        private void increment(QueueLock lock) {
            lock.join(middle);
            lock.lock();
            try {
                count++;
            } finally {
                lock.unlock();
            }
        }

        @Actor
        public void fromFirst() {
            increment(first);
        }

        @Actor
        public void fromLast() {
            increment(last);
        }

        @Arbiter
        public void check(I_Result result) {
            result.r1 = count;
        }
    }
}
