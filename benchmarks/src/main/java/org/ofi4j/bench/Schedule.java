package org.ofi4j.bench;

import java.io.IOException;
import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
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
    /* A warm-up goes on by this part of its length, so often at most, until the compiler takes only this share. */
    private static final int EXTENSION_DIVISOR = 3;
    private static final int MOST_EXTENSIONS = 9;
    private static final double QUIET_SHARE = 0.02;

    private final int rounds;
    private final long roundNanos;
    private final long operationsInAStep;
    private final LongSupplier clock;
    private final LongSupplier compilerNanos;
    private final long laterWarmUpNanos;
    private long warmUpNanos;

    Schedule(int rounds, long roundNanos, long warmUpNanos, long operationsInAStep) {
        this(rounds, roundNanos, warmUpNanos, operationsInAStep, System::nanoTime, Schedule::compilerNanos);
    }

    Schedule(
            int rounds,
            long roundNanos,
            long warmUpNanos,
            long operationsInAStep,
            LongSupplier clock,
            LongSupplier compilerNanos) {
        this.rounds = rounds;
        this.roundNanos = roundNanos;
        this.warmUpNanos = warmUpNanos;
        this.operationsInAStep = operationsInAStep;
        this.clock = clock;
        this.compilerNanos = compilerNanos;
        laterWarmUpNanos = warmUpNanos / LATER_WARM_UP_DIVISOR;
    }

    /** The time that this JVM has spent compiling, or 0 if it does not tell. */
    private static long compilerNanos() {
        CompilationMXBean compiler = ManagementFactory.getCompilationMXBean();
        return compiler != null && compiler.isCompilationTimeMonitoringSupported()
                ? TimeUnit.MILLISECONDS.toNanos(compiler.getTotalCompilationTime())
                : 0;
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
            runFor(contestant.compiles() ? warmUpNanos : Math.min(warmUpNanos, roundNanos));
            if (contestant.compiles() && operationsInAStep != BY_THE_CLOCK) {
                outlastCompiler();
            }
        }

        /** The compiler shares two cores with two parties that spin, so how long it needs depends on the machine. */
        private void outlastCompiler() throws IOException, InterruptedException {
            long nanos = warmUpNanos / EXTENSION_DIVISOR;
            boolean busy = nanos > 0;
            for (int left = MOST_EXTENSIONS; busy && left > 0; left--) {
                long before = compilerNanos.getAsLong();
                runFor(nanos);
                busy = compilerNanos.getAsLong() - before > QUIET_SHARE * (double) nanos;
            }
        }

        private void runFor(long nanos) throws IOException, InterruptedException {
            long end = clock.getAsLong() + nanos;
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
