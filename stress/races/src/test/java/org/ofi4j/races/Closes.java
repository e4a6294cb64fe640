package org.ofi4j.races;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import org.ofi4j.CompletionQueue;
import org.ofi4j.Counter;
import org.ofi4j.Endpoint;
import org.ofi4j.FabricException;
import org.ofi4j.Region;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.L_Result;
import org.openjdk.jcstress.infra.results.ZZZ_Result;
import org.openjdk.jcstress.infra.results.ZZ_Result;

/** A close comes wholly before or wholly after the call that it races. */
public final class Closes {
    private Closes() {}

    /** A queue's close ends its waits. */
    @JCStressTest
    @Outcome(id = RaceFixture.WOKEN, expect = ACCEPTABLE, desc = "the wait ended")
    @Outcome(id = RaceFixture.REFUSED, expect = ACCEPTABLE, desc = "the close came first")
    @State
    public static class QueueUnderWait {
        private final CompletionQueue queue = RaceFixture.queue();

        @Actor
        public void await(L_Result result) {
            result.r1 = RaceFixture.outcomeOf(() -> queue.await(RaceFixture.IGNORE, 1, RaceFixture.TIMEOUT));
        }

        @Actor
        public void close() {
            queue.close();
        }
    }

    /** A counter's close ends its waits. */
    @JCStressTest
    @Outcome(id = RaceFixture.WOKEN, expect = ACCEPTABLE, desc = "the wait ended")
    @Outcome(id = RaceFixture.REFUSED, expect = ACCEPTABLE, desc = "the close came first")
    @State
    public static class CounterUnderWait {
        private final Counter counter = RaceFixture.DOMAIN.counter();

        @Actor
        public void await(L_Result result) {
            result.r1 = RaceFixture.outcomeOf(() -> counter.await(1, RaceFixture.TIMEOUT));
        }

        @Actor
        public void close() {
            counter.close();
        }
    }

    /** A closed region is held exactly as long as an accepted receive uses it. */
    @JCStressTest
    @Outcome(id = "true, false, true", expect = ACCEPTABLE, desc = "the receive held it")
    @Outcome(id = "false, true, true", expect = ACCEPTABLE, desc = "the close came first")
    @State
    public static class RegionUnderPost {
        private final RaceFixture.Receiver receiver = new RaceFixture.Receiver();
        private final Region region = RaceFixture.DOMAIN.allocate(8);

        @Actor
        public void post(ZZZ_Result result) {
            result.r1 = receiver.post(region);
        }

        @Actor
        public void close() {
            region.close();
        }

        @Arbiter
        public void check(ZZZ_Result result) {
            result.r2 = receiver.close(region::isReleased);
            result.r3 = region.isReleased();
        }
    }

    /** A post that races its endpoint's close leaves no hold on its region. */
    @JCStressTest
    @Outcome(id = "true, true", expect = ACCEPTABLE, desc = "the close discarded it")
    @Outcome(id = "false, true", expect = ACCEPTABLE, desc = "the close came first")
    @State
    public static class EndpointUnderPost {
        private final RaceFixture.Receiver receiver = new RaceFixture.Receiver();
        private final Region region = RaceFixture.DOMAIN.allocate(8);

        @Actor
        public void post(ZZ_Result result) {
            result.r1 = receiver.post(region);
        }

        @Actor
        public void close() {
            receiver.endpoint.close();
        }

        @Arbiter
        public void check(ZZ_Result result) {
            region.close();
            result.r2 = receiver.close(region::isReleased);
        }
    }

    /** No endpoint ever reports to a closed queue. */
    @JCStressTest
    @Outcome(id = "true, false", expect = ACCEPTABLE, desc = "the close met EBUSY")
    @Outcome(id = "false, true", expect = ACCEPTABLE, desc = "the close came first")
    @State
    public static class QueueUnderOpen {
        private final CompletionQueue queue = RaceFixture.queue();
        private Endpoint endpoint;

        @Actor
        public void open(ZZ_Result result) {
            try {
                endpoint = RaceFixture.endpoint(queue);
                result.r1 = true;
            } catch (IllegalStateException closed) {
                result.r1 = false;
            }
        }

        @Actor
        public void close(ZZ_Result result) {
            try {
                queue.close();
                result.r2 = true;
            } catch (FabricException busy) {
                result.r2 = false;
            }
        }

        @Arbiter
        public void tidy(ZZ_Result result) {
            if (endpoint != null) {
                endpoint.close();
            }
            queue.close();
        }
    }
}
