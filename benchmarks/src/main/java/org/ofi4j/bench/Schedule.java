package org.ofi4j.bench;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongSupplier;

/** Warms the contestants up, then lets them take turns of about equal length. */
final class Schedule {
    /** For a simulation, whose own times say nothing about how long a trial keeps the user waiting. */
    static final long BY_THE_CLOCK = 0;

    /** A warm-up is cut into short trials, so that the JIT compiles whole methods, their ends included. */
    private static final int TRIALS_IN_A_WARM_UP_ROUND = 4;
    /** One lucky or disturbed trial changes the length of the next by at most this factor. */
    private static final double FASTEST_CHANGE = 8;
    /** Later sizes find most of the code compiled. */
    private static final int LATER_WARM_UP_DIVISOR = 4;

    private final int rounds;
    private final long roundNanos;
    private final long operationsInAStep;
    private final LongSupplier clock;
    private final long laterWarmUpNanos;
    private long warmUpNanos;

    Schedule(int rounds, long roundNanos, long warmUpNanos, long operationsInAStep, LongSupplier clock) {
        this.rounds = rounds;
        this.roundNanos = roundNanos;
        this.warmUpNanos = warmUpNanos;
        this.operationsInAStep = operationsInAStep;
        this.clock = clock;
        laterWarmUpNanos = warmUpNanos / LATER_WARM_UP_DIVISOR;
    }

    /** Returns a result for each contestant. */
    List<Result> run(long size, List<Contestant> contestants) throws IOException, InterruptedException {
        List<Pace> paces = new ArrayList<>();
        for (Contestant contestant : contestants) {
            Pace pace = new Pace(contestant, size);
            pace.warmUp();
            paces.add(pace);
        }
        warmUpNanos = laterWarmUpNanos;
        for (int round = 0; round < rounds; round++) {
            for (Pace pace : paces) {
                pace.trials.add(pace.run(1));
            }
        }
        return paces.stream().map(pace -> new Result(size, pace.trials)).toList();
    }

    /** Learns from each of a contestant's trials how many steps fill a round. */
    private final class Pace {
        final List<Trial> trials = new ArrayList<>();
        private final Contestant contestant;
        private final long size;
        private double fitting = 1;

        Pace(Contestant contestant, long size) {
            this.contestant = contestant;
            this.size = size;
        }

        void warmUp() throws IOException, InterruptedException {
            // The first step makes the connection, which says nothing about the rest.
            contestant.run(size, 1);
            long end = clock.getAsLong() + (contestant.compiles() ? warmUpNanos : Math.min(warmUpNanos, roundNanos));
            double before;
            do {
                before = fitting;
                run(TRIALS_IN_A_WARM_UP_ROUND);
            } while (fitting > 2 * before || clock.getAsLong() - end < 0);
        }

        Trial run(int divisor) throws IOException, InterruptedException {
            int steps = (int) Math.max(1, fitting / divisor);
            long start = clock.getAsLong();
            Trial trial = contestant.run(size, steps);
            double stepNanos = operationsInAStep == BY_THE_CLOCK
                    ? (double) (clock.getAsLong() - start) / steps
                    : trial.meanNanos() * (double) operationsInAStep;
            double least = Math.max(1, fitting / FASTEST_CHANGE);
            double most = Math.min(Contestant.MOST_STEPS, fitting * FASTEST_CHANGE);
            fitting = Math.max(least, Math.min(most, (double) roundNanos / stepNanos));
            return trial;
        }
    }
}
