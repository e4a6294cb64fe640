package org.ofi4j.bench.runner;

import static org.ofi4j.bench.runner.Arguments.require;
import static org.ofi4j.bench.runner.Arguments.requireRange;

import picocli.CommandLine.Option;

/** The options {@code --rounds} and {@code --seconds}, whose defaults each command chooses. */
public class RoundOptions {
    /** A ratio is the median of at least this many rounds. */
    public static final int MIN_ROUNDS = 5;

    public static final int MAX_ROUNDS = 1000;
    public static final int MAX_SECONDS = 60;

    @Option(names = "--rounds", paramLabel = "N", description = "Rounds for each figure. Default: ${DEFAULT-VALUE}.")
    public int count;

    @Option(names = "--seconds", paramLabel = "S", description = "The length of a round. Default: ${DEFAULT-VALUE}.")
    public double seconds;

    public RoundOptions(int count, double seconds) {
        this.count = count;
        this.seconds = seconds;
    }

    public final void check(int minRounds) {
        requireRange("--rounds", count, minRounds, MAX_ROUNDS);
        require(seconds > 0 && seconds <= MAX_SECONDS, "--seconds must be above 0 and at most 60, not " + seconds);
    }
}
