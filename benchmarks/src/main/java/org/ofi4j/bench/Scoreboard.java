package org.ofi4j.bench;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.PrintWriter;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.ofi4j.bench.Goal.Measure;

/** Judges measured ratios by their goals, and prints them as a Markdown table. */
final class Scoreboard {
    private static final double SMALLEST_OBJECT = 16;

    private static final List<String> HEADINGS =
            List.of("target", "measure", "peer", "ours", "theirs", "ratio (range)", "goal", "heap B/op", "outcome");

    private final List<List<String>> lines = new ArrayList<>();
    private final List<Map<String, Object>> rows = new ArrayList<>();
    private int goals;
    private int reached;

    /** Adds a goal's cell: reached, missed, or without a figure. */
    void judge(Goal goal, Measure measure, Heat heat) {
        double bound = Objects.requireNonNull(goal.ratios().get(measure));
        JsonNode ours = heat.rows().path(0);
        JsonNode theirs = Heat.versus(ours, goal.rival());
        String outcome;
        String reason = "";
        if (theirs.isMissingNode()) {
            outcome = heat.failed() ? "failed" : "skipped";
            reason = goal.rival()
                    .whyUnavailable()
                    .orElse(heat.failed() ? "exit code " + heat.exitCode() : "the target or its peer cannot run here");
        } else if (!measure.reaches(theirs.path("ratio").asDouble(), bound)) {
            outcome = "missed";
        } else if (goal.allocationFree() && ours.path("allocated_bytes_per_op").asDouble() >= heapBound(measure)) {
            outcome = "missed";
            reason = "it allocates";
        } else {
            outcome = "reached";
            reached++;
        }
        goals++;
        Map<String, Object> row = add(
                goal.target(),
                measure,
                goal.rival(),
                ours,
                (measure == Measure.LATENCY ? "<= " : ">= ")
                        + BigDecimal.valueOf(bound).stripTrailingZeros().toPlainString(),
                (outcome.equals("reached") ? outcome : outcome.toUpperCase(Locale.ROOT))
                        + (reason.isEmpty() ? "" : ": " + reason));
        row.put("row", goal.name());
        row.put("goal", bound);
        row.put("outcome", outcome);
        row.put("reason", reason);
    }

    /** A domain's timer allocates a little each second, which shows among the few operations of a large size. */
    private static double heapBound(Measure measure) {
        return measure == Measure.BANDWIDTH || measure == Measure.WRITE_BANDWIDTH ? SMALLEST_OBJECT : 1;
    }

    /** Adds a floor's figure, if it ran. */
    void showFloor(String target, Measure measure, Rival floor, Heat heat) {
        JsonNode ours = heat.rows().path(0);
        if (!Heat.versus(ours, floor).isMissingNode()) {
            add(target, measure, floor, ours, "", "floor").put("outcome", "floor");
        }
    }

    private Map<String, Object> add(
            String target, Measure measure, Rival rival, JsonNode ours, String goal, String outcome) {
        JsonNode theirs = Heat.versus(ours, rival);
        boolean ran = !theirs.isMissingNode();
        lines.add(List.of(
                target,
                measure.id().replace("_more", " with more").replace('_', ' '),
                rival.title,
                ran ? measure.show(ours.path(measure.field()).asDouble()) : "",
                ran ? measure.show(theirs.path(measure.field()).asDouble()) : "",
                ran ? ratio(theirs) : "",
                goal,
                ran ? decimal(ours, "allocated_bytes_per_op") : "",
                outcome));
        Map<String, Object> row = new LinkedHashMap<>(Map.of("target", target));
        row.put("size", measure.size);
        row.put("measure", measure.id());
        row.put("peer", rival.id);
        if (ran) {
            for (String field : List.of("latency_us", "messages_per_s", "mb_per_s", "allocated_bytes_per_op")) {
                row.put(field, ours.path(field));
                row.put("peer_" + field, theirs.path(field));
            }
            List.of("ratio", "ratio_min", "ratio_max").forEach(field -> row.put(field, theirs.path(field)));
        }
        rows.add(row);
        return row;
    }

    private static String ratio(JsonNode theirs) {
        return decimal(theirs, "ratio") + " (" + decimal(theirs, "ratio_min") + " to " + decimal(theirs, "ratio_max")
                + ")";
    }

    private static String decimal(JsonNode node, String field) {
        return String.format(Locale.ROOT, "%.2f", node.path(field).asDouble());
    }

    List<Map<String, Object>> rows() {
        return rows;
    }

    boolean allReached() {
        return reached == goals;
    }

    void print(PrintWriter out) {
        int[] widths = IntStream.range(0, HEADINGS.size())
                .map(i -> i == HEADINGS.size() - 1
                        ? HEADINGS.get(i).length()
                        : lines.stream()
                                .mapToInt(line -> line.get(i).length())
                                .reduce(HEADINGS.get(i).length(), Math::max))
                .toArray();
        printLine(out, HEADINGS, widths);
        printLine(out, IntStream.of(widths).mapToObj("-"::repeat).toList(), widths);
        lines.forEach(line -> printLine(out, line, widths));
        out.println();
        out.println(reached + " of " + goals + " goals reached");
        out.flush();
    }

    private static void printLine(PrintWriter out, List<String> cells, int[] widths) {
        out.println(IntStream.range(0, cells.size())
                .mapToObj(i -> cells.get(i)
                        + " ".repeat(Math.max(0, widths[i] - cells.get(i).length())))
                .collect(Collectors.joining(" | ", "| ", " |")));
    }
}
