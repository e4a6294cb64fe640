package org.ofi4j.bench;

import java.util.List;
import java.util.function.ToDoubleFunction;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/** One contestant's rounds at one size. Each figure is the median over the rounds. */
record Result(long size, List<Trial> trials) {
    double micros(ToDoubleFunction<Trial> nanos) {
        return median(nanos) / 1e3;
    }

    double perSecond(ToDoubleFunction<Trial> nanos) {
        return 1e9 / median(nanos);
    }

    double megabytesPerSecond(ToDoubleFunction<Trial> nanos) {
        return perSecond(nanos) * (double) size / 1e6;
    }

    double median(ToDoubleFunction<Trial> figure) {
        return medianOf(trials.stream().mapToDouble(figure));
    }

    /** This one's times over the other's, round by round: neighbours in time meet the same state of the machine. */
    DoubleStream timesOver(Result other) {
        return IntStream.range(0, trials.size())
                .mapToDouble(
                        i -> trials.get(i).medianNanos() / other.trials.get(i).medianNanos());
    }

    static double medianOf(DoubleStream values) {
        double[] sorted = values.sorted().toArray();
        return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
    }
}
