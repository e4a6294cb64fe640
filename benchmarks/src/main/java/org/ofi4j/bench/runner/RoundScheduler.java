package org.ofi4j.bench.runner;

import java.io.IOException;
import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.ofi4j.bench.report.Measurement;
import org.ofi4j.bench.report.Trial;

/** Warms some programs up, then lets them take turns of about equal length. */
public final class RoundScheduler {
    /** For a simulation, whose own times say nothing about how long a trial keeps the user waiting. */
    static final long BY_THE_CLOCK = 0;

    /** A warm-up is cut into short trials, so that the JIT compiles whole methods, their ends included. */
    private static final int TRIALS_PER_WARM_UP_ROUND = 4;
    /** One lucky or disturbed trial changes the length of the next by at most this factor. */
    private static final double MAX_CHANGE_FACTOR = 8;
    /** Later sizes find most of the code compiled. */
    private static final int LATER_WARM_UP_DIVISOR = 4;
    /* A warm-up goes on by this part of its length, so often at most, until the compiler takes only this share. */
    private static final int EXTENSION_DIVISOR = 3;
    private static final int MAX_EXTENSIONS = 9;
    private static final double QUIET_SHARE = 0.02;

    /** Steady speed begins with so many trials in a row that take at most this factor of the rounds' time. */
    private static final int STEADY_TRIALS = 3;

    private static final double STEADY_FACTOR = 1.2;

    private final ScheduleOptions options;
    private final long roundNanos;
    private final long operationsPerStep;
    private final LongSupplier clock;
    private final LongSupplier compilerNanos;
    private long warmUpNanos;

    RoundScheduler(ScheduleOptions options, long operationsPerStep, LongSupplier clock, LongSupplier compilerNanos) {
        this.options = options;
        this.operationsPerStep = operationsPerStep;
        this.clock = clock;
        this.compilerNanos = compilerNanos;
        roundNanos = (long) (options.seconds * 1e9);
        warmUpNanos = options.warmUpNanos();
    }

    /** The time that this JVM has spent compiling, or 0 if it does not tell. */
    static long compilerNanos() {
        CompilationMXBean compiler = ManagementFactory.getCompilationMXBean();
        return compiler != null && compiler.isCompilationTimeMonitoringSupported()
                ? TimeUnit.MILLISECONDS.toNanos(compiler.getTotalCompilationTime())
                : 0;
    }

    /** Returns a measurement for each runner. */
    public List<Measurement> run(long sizeBytes, List<TrialRunner> runners) throws IOException, InterruptedException {
        List<Series> all =
                runners.stream().map(runner -> new Series(runner, sizeBytes)).toList();
        for (int i = 0; i < all.size(); i++) {
            // With a fixed warm-up ours goes last, or its compiler would use the time of the others' warm-ups.
            all.get(options.fixedWarmUp ? all.size() - 1 - i : i).warmUp();
        }
        warmUpNanos = options.warmUpNanos() / LATER_WARM_UP_DIVISOR;
        for (int round = 0; round < options.count; round++) {
            for (Series series : all) {
                series.trials.add(series.run(1));
            }
        }
        return all.stream().map(Series::measurement).toList();
    }

    private record WarmUpTrial(long startNanos, double operationNanos) {}

    /** One runner's trials at one size. It learns from each how many steps fill a round. */
    private final class Series {
        final List<Trial> trials = new ArrayList<>();
        private final List<WarmUpTrial> warmUpTrials = new ArrayList<>();
        private final TrialRunner runner;
        private final long sizeBytes;
        private double stepsPerRound = 1;
        private long warmUpStartNanos;
        private long warmUpEndNanos;

        Series(TrialRunner runner, long sizeBytes) {
            this.runner = runner;
            this.sizeBytes = sizeBytes;
        }

        void warmUp() throws IOException, InterruptedException {
            warmUpStartNanos = clock.getAsLong();
            // The first step makes the connection, which says nothing about the rest.
            runner.run(sizeBytes, 1);
            runFor(runner.hasJit() ? warmUpNanos : Math.min(warmUpNanos, roundNanos));
            // The compiler shares two cores with two threads that spin, so how long it needs depends on the machine.
            long extensionNanos = warmUpNanos / EXTENSION_DIVISOR;
            boolean compiling = runner.hasJit() && operationsPerStep != BY_THE_CLOCK && extensionNanos > 0;
            for (int left = options.fixedWarmUp ? 0 : MAX_EXTENSIONS; compiling && left > 0; left--) {
                long before = compilerNanos.getAsLong();
                runFor(extensionNanos);
                compiling = compilerNanos.getAsLong() - before > QUIET_SHARE * (double) extensionNanos;
            }
        }

        private void runFor(long nanos) throws IOException, InterruptedException {
            long end = clock.getAsLong() + nanos;
            double before;
            do {
                before = stepsPerRound;
                long startNanos = clock.getAsLong();
                warmUpTrials.add(new WarmUpTrial(
                        startNanos, run(TRIALS_PER_WARM_UP_ROUND).medianNanos()));
                warmUpEndNanos = clock.getAsLong();
            } while (stepsPerRound > 2 * before || warmUpEndNanos - end < 0);
        }

        /** If no part of the warm-up had the rounds' speed, that speed counts as reached at the warm-up's end. */
        Measurement measurement() {
            double boundNanos = STEADY_FACTOR * Measurement.median(trials, Trial::medianNanos);
            long steadyNanos = warmUpEndNanos;
            int inARow = 0;
            for (int i = 0; i < warmUpTrials.size() && inARow < STEADY_TRIALS; i++) {
                inARow = warmUpTrials.get(i).operationNanos <= boundNanos ? inARow + 1 : 0;
                steadyNanos = inARow == STEADY_TRIALS ? warmUpTrials.get(i + 1 - inARow).startNanos : steadyNanos;
            }
            return new Measurement(sizeBytes, trials, steadyNanos - warmUpStartNanos);
        }

        Trial run(int trialsPerRound) throws IOException, InterruptedException {
            int steps = (int) Math.max(1, stepsPerRound / trialsPerRound);
            long start = clock.getAsLong();
            Trial trial = runner.run(sizeBytes, steps);
            double stepNanos = operationsPerStep == BY_THE_CLOCK
                    ? (double) (clock.getAsLong() - start) / steps
                    : trial.meanNanos() * (double) operationsPerStep;
            double min = Math.max(1, stepsPerRound / MAX_CHANGE_FACTOR);
            double max = Math.min(TrialRunner.MAX_STEPS, stepsPerRound * MAX_CHANGE_FACTOR);
            stepsPerRound = Math.max(min, Math.min(max, (double) roundNanos / stepNanos));
            return trial;
        }
    }
}
