package org.ofi4j.bench.abort;

import static org.ofi4j.bench.report.Measurement.median;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.PrintWriter;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;
import org.ofi4j.bench.abort.AbortInitiator.Round;

/** Shows the rounds of {@code mr-abort}, as lines of a table and as JSON rows. Counts are sums, and times medians. */
final class AbortReport {
    private final PrintWriter out;
    private final ObjectNode settings = JsonNodeFactory.instance.objectNode();

    /** Prints the heading. */
    AbortReport(PrintWriter out, String target, AbortPlan plan, int rounds, boolean closeAborts) {
        this.out = out;
        String mode = plan.mode().name().toLowerCase(Locale.ROOT);
        String operation = plan.sends() ? "send" : plan.verb().name().toLowerCase(Locale.ROOT);
        String closer = plan.targetCloses() ? "target" : "initiator";
        String order = plan.shuffled() ? "random" : "reverse";
        settings.put("mode", mode).put("op", operation).put("close", closer).put("order", order);
        settings.put("regions", plan.closingRegions()).put("close_aborts", closeAborts);
        out.print("mr-abort on " + target + ": mode " + mode + ", " + rounds + " rounds of " + plan.operations() + " ");
        out.println(operation + " operations; the " + closer + " closes " + plan.closingRegions() + " regions in "
                + order + " order");
        if (!closeAborts) {
            out.println("here a guard keeps this close from aborting all that has begun: \"ofi4j info\" names it");
        }
        out.printf(
                "%10s %10s %10s %10s %10s %12s  %s%n",
                "bytes", "succeeded", "failed", "close ms", "drain ms", "teardown ms", "errors");
    }

    /** Prints one size's line, and fills its row. */
    void add(AbortPlan plan, List<Round> rounds, long teardownNanos, ObjectNode row) {
        long posted = (long) rounds.size() * plan.operations();
        long succeeded = rounds.stream().mapToLong(Round::succeeded).sum();
        long failedReceives = rounds.stream().mapToLong(Round::failedReceives).sum();
        Map<String, Integer> errors = new TreeMap<>();
        rounds.forEach(round -> round.errors().forEach((error, count) -> errors.merge(error, count, Integer::sum)));
        double closeNanos = median(rounds, Round::closeNanos);
        double drainNanos = median(rounds, Round::drainNanos);

        row.put("size", plan.sizeBytes()).put("latency_us", drainNanos / 1e3);
        row.put("messages_per_s", median(rounds, round -> plan.operations() * 1e9 / round.totalNanos()));
        row.put("mb_per_s", median(rounds, round -> 1e3 * round.succeeded() * plan.sizeBytes() / round.totalNanos()));
        row.put("allocated_bytes_per_op", median(rounds, Round::allocatedBytes) / plan.operations());
        row.setAll(settings);
        row.put("posted", posted).put("succeeded", succeeded).put("failed", posted - succeeded);
        row.putPOJO("errors", errors).put("failed_receives", failedReceives);
        row.put("close_us", closeNanos / 1e3).put("drain_us", drainNanos / 1e3).put("teardown_us", teardownNanos / 1e3);

        StringJoiner errorList = new StringJoiner(", ").setEmptyValue("none");
        errors.forEach((error, count) -> errorList.add(count + " " + error));
        out.printf(Locale.ROOT, "%10d %10d %10d ", plan.sizeBytes(), succeeded, posted - succeeded);
        out.printf(Locale.ROOT, "%10.2f %10.2f %12.2f  ", closeNanos / 1e6, drainNanos / 1e6, teardownNanos / 1e6);
        out.println(errorList + (failedReceives == 0 ? "" : "; " + failedReceives + " receives failed"));
    }
}
