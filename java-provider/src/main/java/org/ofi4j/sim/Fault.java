package org.ofi4j.sim;

import java.time.Duration;
import java.util.Collections;
import java.util.Set;
import java.util.TreeSet;

/**
 * Something that befalls a simulation, for {@link Simulation#inject}. A fault that sets a level lasts until the same
 * kind sets another, and also applies to the domains that the host opens later.
 */
public sealed interface Fault {
    /** A host's devices reorder work and completions, or keep their order, whatever their targets say. */
    record Reorder(String host, boolean on) implements Fault {}

    /** From now on, bytes take between these times to cross the network. */
    record Delay(Duration least, Duration most) implements Fault {
        /** Checks that the times are in order, and at most a day. */
        public Delay {
            if (least.isNegative() || most.compareTo(least) < 0 || most.compareTo(Duration.ofDays(1)) > 0) {
                throw new IllegalArgumentException(
                        "a delay needs 0 <= least <= most <= 1 day, not " + least + ", " + most);
            }
        }
    }

    /** A host's devices answer this share of the packets that reach them with "receiver not ready". */
    record ReceiverNotReady(String host, double probability) implements Fault {
        /** Checks that the probability is from 0 to 1. */
        public ReceiverNotReady {
            requireProbability(probability);
        }
    }

    /** A host's endpoints refuse this share of their transmits, as if their queue were full. */
    record FullQueue(String host, double probability) implements Fault {
        /** Checks that the probability is from 0 to 1. */
        public FullQueue {
            requireProbability(probability);
        }
    }

    /** For some time, nothing reaches a host or leaves it. Then all that was held up goes on. */
    record Stall(String host, Duration time) implements Fault {
        /** Checks that the time is not negative. */
        public Stall {
            if (time.isNegative()) {
                throw new IllegalArgumentException("a stall cannot last " + time);
            }
        }
    }

    /** A host vanishes. Its transmits fail with ECANCELED, and its peers' work times out. It can open no domain. */
    record Kill(String host) implements Fault {}

    /** A host is killed if it lives, and comes back empty. Its new domains take the old ports, under new addresses. */
    record Restart(String host) implements Fault {}

    /** Nothing passes between these hosts and all others, until {@link Heal}. */
    record Partition(Set<String> hosts) implements Fault {
        /** Copies the set. */
        public Partition {
            hosts = Collections.unmodifiableSet(new TreeSet<>(hosts));
        }
    }

    /** Ends all partitions. What they held up goes on, unless it has timed out. */
    record Heal() implements Fault {}

    /** Each of a host's domains takes only so many registrations. An exported region has two. */
    record RegistrationLimit(String host, int registrations) implements Fault {
        /** Checks that the limit is not negative. */
        public RegistrationLimit {
            if (registrations < 0) {
                throw new IllegalArgumentException("a registration limit cannot be " + registrations);
            }
        }
    }

    /** An adapter, such as {@code sim_3}, sends at this rate from now on, and receives at it. */
    record AdapterRate(String host, String adapter, double gigabitsPerSecond) implements Fault {
        /** Checks that the rate is from 0.001 to 10,000. */
        public AdapterRate {
            SimAdapter.checkedRate(gigabitsPerSecond);
        }
    }

    /** An adapter fails: nothing reaches it or leaves it, until {@link AdapterUp}. Its host is not told. */
    record AdapterDown(String host, String adapter) implements Fault {}

    /** An adapter works again. The bytes that were on their way when it failed arrive now, however late that is. */
    record AdapterUp(String host, String adapter) implements Fault {}

    private static void requireProbability(double probability) {
        if (!(probability >= 0 && probability <= 1)) {
            throw new IllegalArgumentException("a probability is from 0 to 1, not " + probability);
        }
    }
}
