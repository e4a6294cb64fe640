package org.ofi4j.conformance.report;

import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * All that a run found.
 *
 * @param results the cases, in the order in which they ran
 * @param unavailable why each target that did not run is missing
 * @param statements what each rule says, by its id
 */
public record Report(List<Result> results, Map<String, String> unavailable, Map<String, String> statements) {
    /** How many cases ended in this way. */
    public long count(Outcome outcome) {
        return count(results, outcome);
    }

    static long count(List<Result> some, Outcome outcome) {
        return some.stream().filter(result -> result.outcome() == outcome).count();
    }

    Map<String, List<Result>> byTarget() {
        return group(results, Result::target);
    }

    /** The cases by rule, and then by target. */
    Map<String, Map<String, List<Result>>> cells() {
        Map<String, Map<String, List<Result>>> cells = new LinkedHashMap<>();
        group(results, Result::rule).forEach((rule, cases) -> cells.put(rule, group(cases, Result::target)));
        return cells;
    }

    static Map<String, List<Result>> group(List<Result> some, Function<Result, String> key) {
        return some.stream().collect(Collectors.groupingBy(key, LinkedHashMap::new, Collectors.toList()));
    }

    static Outcome worst(List<Result> cell) {
        return cell.stream().map(Result::outcome).max(Comparator.naturalOrder()).orElse(Outcome.SKIP);
    }

    /** A table cell: the worst outcome, and how many of the cases had it. */
    static String summary(List<Result> cell) {
        if (cell.isEmpty()) {
            return "-";
        }
        Outcome worst = worst(cell);
        long count = count(cell, worst);
        return (worst == Outcome.FAIL ? "FAIL" : worst.label())
                + (cell.size() == 1 ? "" : " " + count)
                + (count == cell.size() ? "" : "/" + cell.size());
    }

    /** A rule's id and, if it is known, what it says. */
    String headline(String rule) {
        return statements.containsKey(rule) ? rule + ": " + statements.get(rule) : rule;
    }

    String deviationsLine() {
        return "deviations, known or spared by a guard: " + count(Outcome.DEVIATION);
    }

    String totalsLine() {
        return count(Outcome.PASS) + " passed, " + count(Outcome.FAIL) + " failed, " + count(Outcome.SKIP) + " skipped";
    }
}
