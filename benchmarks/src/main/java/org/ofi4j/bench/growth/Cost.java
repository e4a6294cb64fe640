package org.ofi4j.bench.growth;

import java.util.Arrays;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/** What an operation cost in a small crowd and in one of {@code size}: medians over the rounds. */
record Cost(Crowd crowd, int size, int inUse, double fewNanos, double manyNanos, double ratio) {
    /** The ratio is taken round by round, because neighbours in time meet the same state of the machine. */
    static Cost of(Crowd crowd, int size, int inUse, double[] amongFew, double[] amongMany) {
        return new Cost(
                crowd,
                size,
                inUse,
                median(Arrays.stream(amongFew)),
                median(Arrays.stream(amongMany)),
                median(IntStream.range(0, amongFew.length).mapToDouble(i -> amongMany[i] / amongFew[i])));
    }

    static double median(DoubleStream values) {
        double[] sorted = values.sorted().toArray();
        return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
    }
}
