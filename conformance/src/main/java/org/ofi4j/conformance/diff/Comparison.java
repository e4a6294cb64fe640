package org.ofi4j.conformance.diff;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;

/** The traces of one plan on both targets. */
record Comparison(Plan plan, Trace a, Trace b) {
    private static final int WIDTH = 56;
    private static final String COLUMNS = "%-" + WIDTH + "s | %s";

    /** The facts that differ or are faults. Beside a crash or a hang, the other side's facts do not count. */
    Set<Trace.Subject> differences() {
        Set<Trace.Subject> differences = new TreeSet<>();
        for (Trace trace : List.of(a, b)) {
            if (trace.isLost() || !isLoss()) {
                trace.subjects().stream()
                        .filter(subject ->
                                trace.isFault(subject) || !a.get(subject).equals(b.get(subject)))
                        .forEach(differences::add);
            }
        }
        return differences;
    }

    boolean differs() {
        return !differences().isEmpty();
    }

    boolean isLoss() {
        return a.isLost() || b.isLost();
    }

    /** The differences alone, one to a line. */
    String summary() {
        return differences().stream()
                .map(subject -> place(subject.step()) + ", " + subject.facet() + ": " + brief(a.get(subject)) + " | "
                        + brief(b.get(subject)))
                .collect(Collectors.joining("\n"));
    }

    private static String brief(String fact) {
        return fact.isEmpty() ? "nothing" : fact.lines().limit(4).collect(Collectors.joining("; "));
    }

    private static String place(int step) {
        return step == Trace.END ? "at the end" : "step " + (step + 1);
    }

    /** Each step with its facts in two columns. A star marks those that differ. */
    String sideBySide(String left, String right) {
        StringBuilder text = new StringBuilder(row(" ", "", left, right));
        Set<Trace.Subject> subjects = new TreeSet<>(a.subjects());
        subjects.addAll(b.subjects());
        Set<Trace.Subject> differences = differences();
        List<Step> steps = plan.scenario.steps();
        for (int i = 0; i <= steps.size(); i++) {
            int step = i < steps.size() ? i : Trace.END;
            List<Trace.Subject> facts =
                    subjects.stream().filter(subject -> subject.step() == step).toList();
            if (step != Trace.END) {
                text.append("%3d %s\n".formatted(i + 1, steps.get(i)));
            } else if (!facts.isEmpty()) {
                text.append("    at the end\n");
            }
            for (Trace.Subject fact : facts) {
                text.append(row(differences.contains(fact) ? "*" : " ", fact.facet(), a.get(fact), b.get(fact)));
            }
        }
        return text.toString();
    }

    private static String row(String mark, String facet, String left, String right) {
        List<String> lefts = wrap(left);
        List<String> rights = wrap(right);
        StringBuilder text = new StringBuilder();
        for (int i = 0; i < Math.max(lefts.size(), rights.size()); i++) {
            String label = "    %s %-12s ".formatted(i == 0 ? mark : " ", i == 0 ? facet : "");
            String cells =
                    COLUMNS.formatted(i < lefts.size() ? lefts.get(i) : "", i < rights.size() ? rights.get(i) : "");
            text.append((label + cells).stripTrailing()).append('\n');
        }
        return text.toString();
    }

    private static List<String> wrap(String fact) {
        List<String> lines = new ArrayList<>();
        for (String line : (fact.isEmpty() ? "-" : fact).lines().toList()) {
            String rest = line.replaceAll("\\p{Cntrl}", " ").strip();
            while (rest.length() > WIDTH) {
                int blank = rest.lastIndexOf(' ', WIDTH);
                int cut = blank > 1 ? blank : WIDTH;
                lines.add(rest.substring(0, cut));
                rest = "  " + rest.substring(cut).strip();
            }
            lines.add(rest);
        }
        return lines;
    }
}
