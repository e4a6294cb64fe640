package org.ofi4j.bench;

import java.io.PrintWriter;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import org.ofi4j.bench.AbortInitiator.Round;

/** The rounds of {@code mr-abort} at one size: counts are sums, and times are medians. */
record AbortReport(AbortPlan plan, List<Round> rounds, long teardownNanos, boolean closeAborts) {
    static void printHeading(PrintWriter out, String target, AbortPlan plan, int rounds, boolean closeAborts) {
        out.printf(
                Locale.ROOT,
                "mr-abort on %s: mode %s, %d rounds of %d %s operations; the %s closes %d regions in %s order%n",
                target,
                lower(plan.mode()),
                rounds,
                plan.operations(),
                operation(plan),
                closer(plan),
                plan.closingRegions(),
                order(plan));
        if (!closeAborts) {
            out.println("here a guard keeps this close from aborting all that has begun: \"ofi4j info\" names it");
        }
        out.printf(
                "%10s %10s %10s %10s %10s %12s  %s%n",
                "bytes", "succeeded", "failed", "close ms", "drain ms", "teardown ms", "errors");
    }

    void print(PrintWriter out) {
        out.printf(
                Locale.ROOT,
                "%10d %10d %10d %10.2f %10.2f %12.2f  %s%s%n",
                plan.size(),
                succeeded(),
                posted() - succeeded(),
                median(Round::closeNanos) / 1e6,
                median(Round::drainNanos) / 1e6,
                teardownNanos / 1e6,
                errors().isEmpty()
                        ? "none"
                        : errors().entrySet().stream()
                                .map(error -> error.getValue() + " " + error.getKey())
                                .collect(Collectors.joining(", ")),
                failedReceives() == 0 ? "" : "; " + failedReceives() + " receives failed");
    }

    Map<String, Object> row() {
        Map<String, Object> row = new LinkedHashMap<>();
        row.put("size", plan.size());
        row.put("latency_us", median(Round::drainNanos) / 1e3);
        row.put("messages_per_s", median(round -> plan.operations() * 1e9 / Math.max(1, round.totalNanos())));
        row.put("mb_per_s", median(round -> 1e3 * round.succeeded() * plan.size() / Math.max(1, round.totalNanos())));
        row.put("allocated_bytes_per_op", median(Round::allocatedBytes) / plan.operations());
        row.put("mode", lower(plan.mode()));
        row.put("op", operation(plan));
        row.put("close", closer(plan));
        row.put("order", order(plan));
        row.put("regions", plan.closingRegions());
        row.put("close_aborts", closeAborts);
        row.put("posted", posted());
        row.put("succeeded", succeeded());
        row.put("failed", posted() - succeeded());
        row.put("errors", errors());
        row.put("failed_receives", failedReceives());
        row.put("close_us", median(Round::closeNanos) / 1e3);
        row.put("drain_us", median(Round::drainNanos) / 1e3);
        row.put("teardown_us", teardownNanos / 1e3);
        return row;
    }

    private long posted() {
        return (long) rounds.size() * plan.operations();
    }

    private long succeeded() {
        return rounds.stream().mapToLong(Round::succeeded).sum();
    }

    private long failedReceives() {
        return rounds.stream().mapToLong(Round::failedReceives).sum();
    }

    private Map<String, Integer> errors() {
        Map<String, Integer> all = new TreeMap<>();
        rounds.forEach(round -> round.errors().forEach((error, count) -> all.merge(error, count, Integer::sum)));
        return all;
    }

    private double median(ToDoubleFunction<Round> figure) {
        return Result.medianOf(rounds.stream().mapToDouble(figure));
    }

    private static String operation(AbortPlan plan) {
        return plan.sends() ? "send" : lower(plan.verb());
    }

    private static String closer(AbortPlan plan) {
        return plan.targetCloses() ? "target" : "initiator";
    }

    private static String order(AbortPlan plan) {
        return plan.shuffled() ? "random" : "reverse";
    }

    private static String lower(Enum<?> name) {
        return name.name().toLowerCase(Locale.ROOT);
    }
}
