package org.ofi4j.bench;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongSupplier;

/** Warms the contestants up, then lets them take turns. */
final class Schedule {
    /** A warm-up is cut into short trials, so that the JIT compiles whole methods, their ends included. */
    private static final int TRIALS_IN_A_WARM_UP_ROUND = 4;
    /** A trial's fixed costs make the estimate from a short one too low, never too high; this bounds a lucky one. */
    private static final int FASTEST_GROWTH = 8;
    /** Later sizes find most of the code compiled. */
    private static final int LATER_WARM_UP_DIVISOR = 4;

    private final int rounds;
    private final long roundNanos;
    private final long warmUpNanos;
    private final LongSupplier clock;
    private boolean warm;

    Schedule(int rounds, long roundNanos, long warmUpNanos, LongSupplier clock) {
        this.rounds = rounds;
        this.roundNanos = roundNanos;
        this.warmUpNanos = warmUpNanos;
        this.clock = clock;
    }

    /** Returns a result for each contestant. */
    List<Result> run(long size, List<Contestant> contestants) throws IOException, InterruptedException {
        int[] steps = new int[contestants.size()];
        List<Result> results = new ArrayList<>();
        for (int i = 0; i < steps.length; i++) {
            steps[i] = warmUp(contestants.get(i), size);
            results.add(new Result(size, new ArrayList<>()));
        }
        warm = true;
        for (int round = 0; round < rounds; round++) {
            for (int i = 0; i < steps.length; i++) {
                results.get(i).trials().add(contestants.get(i).run(size, steps[i]));
            }
        }
        return results;
    }

    /** Returns the number of steps that fill a round. */
    private int warmUp(Contestant contestant, long size) throws IOException, InterruptedException {
        // The first step makes the connection, which says nothing about the rest.
        contestant.run(size, 1);
        long nanos = warm ? warmUpNanos / LATER_WARM_UP_DIVISOR : warmUpNanos;
        long end = clock.getAsLong() + (contestant.compiles() ? nanos : Math.min(nanos, roundNanos));
        double fitting = 1;
        boolean growing;
        do {
            int steps = (int) Math.max(1, fitting / TRIALS_IN_A_WARM_UP_ROUND);
            long start = clock.getAsLong();
            contestant.run(size, steps);
            double estimate = (double) steps * (double) roundNanos / (double) Math.max(1, clock.getAsLong() - start);
            double next = Math.min(Contestant.MOST_STEPS, Math.min(estimate, FASTEST_GROWTH * Math.max(1, fitting)));
            growing = next > 2 * Math.max(1, fitting);
            fitting = next;
        } while (growing || clock.getAsLong() - end < 0);
        return (int) Math.max(1, fitting);
    }
}
