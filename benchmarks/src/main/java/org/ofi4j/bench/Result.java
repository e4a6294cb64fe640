package org.ofi4j.bench;

import java.util.List;
import java.util.function.ToDoubleFunction;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import org.ofi4j.bench.Contestant.Trial;

/** The rounds of one size. Each figure is the median over the rounds. {@code theirs} is empty without a peer. */
record Result(long size, List<Trial> ours, List<Trial> theirs) {
    double latencyMicros() {
        return median(ours, Trial::medianNanos) / 1e3;
    }

    double p99Micros() {
        return median(ours, Trial::p99Nanos) / 1e3;
    }

    double messagesPerSecond() {
        return 1e9 / median(ours, Trial::meanNanos);
    }

    double megabytesPerSecond() {
        return messagesPerSecond() * (double) size / 1e6;
    }

    double allocatedBytes() {
        return median(ours, Trial::allocatedBytes);
    }

    double theirLatencyMicros() {
        return median(theirs, Trial::medianNanos) / 1e3;
    }

    /** Ours over theirs, round by round: neighbours in time meet the same state of the machine. */
    DoubleStream ratios() {
        return IntStream.range(0, theirs.size())
                .mapToDouble(i -> ours.get(i).medianNanos() / theirs.get(i).medianNanos());
    }

    double ratio() {
        return median(ratios());
    }

    private static double median(List<Trial> trials, ToDoubleFunction<Trial> figure) {
        return median(trials.stream().mapToDouble(figure));
    }

    private static double median(DoubleStream values) {
        double[] sorted = values.sorted().toArray();
        return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
    }
}
