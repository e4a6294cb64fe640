package org.ofi4j.conformance.runner;

import java.io.PrintWriter;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.ofi4j.conformance.report.Outcome;

/** Shows a run as it goes: a line for each group of rules, and on it a mark for each test method. */
final class Progress {
    private static final Map<Outcome, String> MARKS =
            Map.of(Outcome.PASS, ".", Outcome.SKIP, "s", Outcome.DEVIATION, "d", Outcome.FAIL, "F");

    private final PrintWriter out;
    private String group = "";
    private long groupStart;
    private int cases;
    private @Nullable Outcome worst;

    Progress(PrintWriter out) {
        this.out = out;
    }

    void begin(RuleTest test) {
        mark();
        if (!test.group().equals(group)) {
            end();
            group = test.group();
            groupStart = System.nanoTime();
        }
        out.flush();
    }

    void note(Outcome outcome) {
        if (cases++ == 0) {
            out.printf("  %-6s", group).flush();
        }
        if (worst == null || outcome.compareTo(worst) > 0) {
            worst = outcome;
        }
    }

    private void mark() {
        if (worst != null) {
            out.print(MARKS.get(worst));
            worst = null;
        }
    }

    void end() {
        mark();
        if (cases > 0) {
            double seconds = (System.nanoTime() - groupStart) / 1e9;
            out.printf(Locale.ROOT, " %d %s, %.1f s%n", cases, cases == 1 ? "case" : "cases", seconds);
            out.flush();
        }
        group = "";
        cases = 0;
    }
}
