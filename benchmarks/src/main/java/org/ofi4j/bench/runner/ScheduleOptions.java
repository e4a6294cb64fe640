package org.ofi4j.bench.runner;

import static org.ofi4j.bench.runner.Arguments.require;

import org.jspecify.annotations.Nullable;
import org.ofi4j.Domain;
import org.ofi4j.Feature;
import picocli.CommandLine.Option;

/** The rounds of a {@link RoundScheduler}, and the warm-up before them. */
public final class ScheduleOptions extends RoundOptions {
    @Option(names = "--warm-up", paramLabel = "S", description = "Seconds before the first round.")
    @Nullable
    Double warmUpSeconds;

    @Option(names = "--fixed-warm-up", description = "Ends the warm-up on time, even if the JIT still compiles.")
    boolean fixedWarmUp;

    private final int defaultWarmUpRounds;

    public ScheduleOptions(int count, double seconds, int defaultWarmUpRounds) {
        super(count, seconds);
        this.defaultWarmUpRounds = defaultWarmUpRounds;
    }

    public void check() {
        check(MIN_ROUNDS);
        checkWarmUp(warmUpSeconds);
    }

    public static void checkWarmUp(@Nullable Double seconds) {
        boolean valid = seconds == null || (seconds >= 0 && seconds <= MAX_SECONDS);
        require(valid, "--warm-up must be from 0 to 60, not " + seconds);
    }

    long warmUpNanos() {
        return (long) (1e9 * (warmUpSeconds == null ? defaultWarmUpRounds * seconds : warmUpSeconds));
    }

    public RoundScheduler scheduler(Domain domain, long operationsPerStep) {
        long step = domain.capabilities().has(Feature.SIMULATED) ? RoundScheduler.BY_THE_CLOCK : operationsPerStep;
        return new RoundScheduler(this, step, System::nanoTime, RoundScheduler::compilerNanos);
    }
}
