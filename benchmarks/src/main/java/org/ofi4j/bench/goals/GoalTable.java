package org.ofi4j.bench.goals;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.PrintWriter;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.stream.Stream;
import org.ofi4j.bench.goals.Goal.Measure;

/** Judges measured ratios by their goals. It adds them to a JSON document, and prints them as a Markdown table. */
final class GoalTable {
    private static final double MIN_OBJECT_BYTES = 16;
    private static final List<String> HEADINGS =
            List.of("target", "measure", "peer", "ours", "theirs", "ratio (range)", "goal", "heap B/op", "outcome");

    private final List<List<String>> lines = new ArrayList<>();
    private final ObjectNode document;
    private final boolean tuned;
    private int goals;
    private int reached;

    GoalTable(ObjectNode document, boolean tuned) {
        this.tuned = tuned;
        this.document = document;
    }

    /** Adds a goal's line: reached, missed, or without a figure. */
    void judge(Goal goal, Measure measure, BenchmarkRun run) {
        double bound = requireNonNull(goal.ratios().get(measure));
        JsonNode ours = run.rows().path(0);
        JsonNode theirs = goal.peer().in(ours);
        double ratio = theirs.path("ratio").asDouble();
        // A domain's timer allocates a little each second, which shows among the few operations of a large size.
        double heapBoundBytes = measure.group.equals("bandwidth") ? MIN_OBJECT_BYTES : 1;
        String outcome = "missed";
        String reason = "";
        if (theirs.isMissingNode()) {
            outcome = run.failed() ? "failed" : "skipped";
            String otherwise = run.failed() ? "exit code " + run.exitCode() : "the target or its peer cannot run here";
            reason = Objects.requireNonNullElse(goal.peer().whyUnavailable(), otherwise);
        } else if (measure == Measure.LATENCY ? ratio <= bound : ratio >= bound) {
            if (goal.isAllocationFree() && ours.path("allocated_bytes_per_op").asDouble() >= heapBoundBytes) {
                reason = "it allocates";
            } else {
                outcome = "reached";
                reached++;
            }
        }
        goals++;
        String shownGoal = (measure == Measure.LATENCY ? "<= " : ">= ")
                + BigDecimal.valueOf(bound).stripTrailingZeros().toPlainString();
        String shownOutcome = (outcome.equals("reached") ? outcome : outcome.toUpperCase(Locale.ROOT))
                + (reason.isEmpty() ? "" : ": " + reason);
        ObjectNode row = add(goal.target(), measure, goal.peer(), ours, shownGoal, shownOutcome);
        row.put("row", goal.name()).put("goal", bound).put("outcome", outcome).put("reason", reason);
    }

    /** Adds the line of a goal's floor, if that ran. */
    void showFloor(Goal goal, Measure measure, BenchmarkRun run) {
        JsonNode ours = run.rows().path(0);
        Baseline floor = goal.floor();
        if (floor != null && !floor.in(ours).isMissingNode()) {
            add(goal.target(), measure, floor, ours, "", "floor").put("outcome", "floor");
        }
    }

    /** Adds the line of the time that a long run took to reach its steady speed. It has no goal. */
    void showWarmUp(String target, Measure measure, BenchmarkRun run) {
        JsonNode ours = run.rows().path(0);
        boolean ran = !ours.isMissingNode();
        String outcome = ran ? "measured" : run.failed() ? "failed" : "skipped";
        String figure = ran ? decimal(ours, "steady_after_s") + " s to " + measure.show(ours) : "";
        String shownOutcome = ran ? outcome : outcome.toUpperCase(Locale.ROOT);
        lines.add(List.of(target, "warm-up of " + measure.group, "", figure, "", "", "", "", shownOutcome));
        ObjectNode row = addRow("warm_up", target, measure).put("outcome", outcome);
        if (ran) {
            List.of("steady_after_s", measure.field).forEach(field -> row.set(field, ours.get(field)));
        }
    }

    private ObjectNode addRow(String list, String target, Measure measure) {
        ObjectNode row =
                document.withArray(list).addObject().put("target", target).put("size", measure.sizeBytes);
        return row.put("measure", measure.name().toLowerCase(Locale.ROOT)).put("tuned", tuned);
    }

    private ObjectNode add(String target, Measure measure, Baseline peer, JsonNode ours, String goal, String outcome) {
        JsonNode theirs = peer.in(ours);
        boolean ran = !theirs.isMissingNode();
        String name = measure.name().toLowerCase(Locale.ROOT);
        String range = " (" + decimal(theirs, "ratio_min") + " to " + decimal(theirs, "ratio_max") + ")";
        lines.add(List.of(
                target,
                name.replace("_more", " with more").replace('_', ' '),
                peer.title(),
                ran ? measure.show(ours) : "",
                ran ? measure.show(theirs) : "",
                ran ? decimal(theirs, "ratio") + range : "",
                goal,
                ran ? decimal(ours, "allocated_bytes_per_op") : "",
                outcome));
        ObjectNode row = addRow("results", target, measure).put("peer", peer.id());
        if (ran) {
            for (String field : List.of("latency_us", "messages_per_s", "mb_per_s", "allocated_bytes_per_op")) {
                row.set(field, ours.get(field));
                row.set("peer_" + field, theirs.get(field));
            }
            List.of("ratio", "ratio_min", "ratio_max").forEach(field -> row.set(field, theirs.get(field)));
        }
        return row;
    }

    private static String decimal(JsonNode node, String field) {
        return String.format(Locale.ROOT, "%.2f", node.path(field).asDouble());
    }

    boolean allReached() {
        return reached == goals;
    }

    void print(PrintWriter out) {
        if (tuned) {
            out.printf("Tuned: each warm-up went on until the JIT was quiet.%n%n");
        }
        StringJoiner format = new StringJoiner(" | ", "| ", " |%n");
        List<String> rule = new ArrayList<>();
        for (int column = 0; column < HEADINGS.size(); column++) {
            int width = HEADINGS.get(column).length();
            // The last column is left ragged, since a reason may be long.
            for (int line = 0; column < HEADINGS.size() - 1 && line < lines.size(); line++) {
                width = Math.max(width, lines.get(line).get(column).length());
            }
            format.add("%-" + width + "s");
            rule.add("-".repeat(width));
        }
        Stream.concat(Stream.of(HEADINGS, rule), lines.stream())
                .forEach(cells -> out.printf(format.toString(), cells.toArray()));
        out.println();
        out.println(reached + " of " + goals + " goals reached" + (tuned ? ", by tuned figures" : ""));
        out.flush();
    }
}
