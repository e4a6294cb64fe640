package org.ofi4j.conformance.report;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** The end of a run at the terminal: failures, the rule-by-target table and the totals. */
public final class TextReport {
    private static final int MAX_FAILURES_SHOWN = 3;
    private static final int MAX_LINES_SHOWN = 20;

    private TextReport() {}

    /** The text. Of one rule on one target it shows the first three failures, each cut to 20 lines. */
    public static String render(Report report) {
        StringBuilder text = new StringBuilder();
        report.cells()
                .forEach((rule, row) -> row.values().forEach(cell -> failures(text, report.headline(rule), cell)));
        table(text, report);
        text.append('\n').append(report.deviationsLine()).append('\n');
        text.append(report.totalsLine()).append('\n');
        return Escape.printable(text.toString());
    }

    private static void failures(StringBuilder text, String headline, List<Result> cell) {
        List<Result> failed =
                cell.stream().filter(result -> result.outcome() == Outcome.FAIL).toList();
        for (Result result : failed.subList(0, Math.min(failed.size(), MAX_FAILURES_SHOWN))) {
            text.append("\nFAIL ").append(headline);
            text.append("\n  on:    ").append(result.target());
            text.append("\n  case:  ").append(result.name()).append('\n');
            result.reason()
                    .strip()
                    .lines()
                    .limit(MAX_LINES_SHOWN)
                    .forEach(line -> text.append("    ").append(line).append('\n'));
            text.append("  rerun: ").append(result.rerun()).append('\n');
        }
        if (failed.size() > MAX_FAILURES_SHOWN) {
            text.append("  More failures of this rule here: ").append(failed.size() - MAX_FAILURES_SHOWN);
            text.append(". --html, --json and --junit list all.\n");
        }
    }

    private static void table(StringBuilder text, Report report) {
        Set<String> targets = report.byTarget().keySet();
        List<List<String>> rows = new ArrayList<>();
        rows.add(Stream.concat(Stream.of("rule"), targets.stream()).toList());
        report.cells().forEach((rule, row) -> {
            Stream<String> cells = targets.stream().map(target -> Report.summary(row.getOrDefault(target, List.of())));
            rows.add(Stream.concat(Stream.of(rule), cells).toList());
        });
        StringBuilder format = new StringBuilder();
        for (int column = 0; column <= targets.size(); column++) {
            int width = 1;
            for (List<String> row : rows) {
                width = Math.max(width, row.get(column).length());
            }
            format.append("%-" + (width + 2) + "s");
        }
        text.append('\n');
        rows.forEach(
                row -> text.append(format.toString().formatted(row.toArray()).stripTrailing() + "\n"));
    }
}
