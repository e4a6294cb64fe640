package org.ofi4j.bench.report;

import java.util.List;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;

/** One program's rounds at one size, and how long after its first operation it reached their speed. */
public record Measurement(long sizeBytes, List<Trial> trials, long steadyAfterNanos) {
    public static <T> double median(List<T> rounds, ToDoubleFunction<T> figure) {
        double[] sorted = rounds.stream().mapToDouble(figure).sorted().toArray();
        return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
    }

    public double median(ToDoubleFunction<Trial> figure) {
        return median(trials, figure);
    }

    /** This one's times over the other's, round by round: neighbours in time meet the same state of the machine. */
    public List<Double> timesOver(Measurement other) {
        return IntStream.range(0, trials.size())
                .mapToObj(i -> trials.get(i).medianNanos() / other.trials.get(i).medianNanos())
                .toList();
    }
}
