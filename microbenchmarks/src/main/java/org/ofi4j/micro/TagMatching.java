package org.ofi4j.micro;

import java.util.SplittableRandom;
import java.util.function.IntConsumer;
import org.ofi4j.bench.growth.GrowthCase;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;

/** One tagged message, with both sides' work, among receives or messages that wait. Threads: one. */
@SuppressWarnings("NullAway.Init") // JMH calls prepare
public class TagMatching extends DomainPairBenchmark {
    /** What waits. */
    @Param({"POSTED_TAGS", "UNEXPECTED_MESSAGES"})
    public GrowthCase among;

    /** How many wait, each with its own tag. 1024 is the most receives that every tagged target takes. */
    @Param({"10", "1024"})
    public int waiting;

    private final SplittableRandom random = new SplittableRandom(1);
    private IntConsumer match;

    @Override
    void prepare() {
        among.missingFeature(pair.receiver.domain.capabilities()).ifPresent(feature -> {
            throw new IllegalArgumentException(target + " lacks the feature " + feature);
        });
        match = among.setUp(pair, waiting);
    }

    /** Matches one at random, and puts another with that tag in its place. */
    @Benchmark
    public void match() {
        match.accept(random.nextInt(waiting));
    }
}
