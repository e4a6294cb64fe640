package org.ofi4j.conformance.runner;

import java.io.PrintWriter;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.ofi4j.conformance.report.Outcome;

/** Shows a run as it goes: a line for each group of rules or each seed, and on it a mark for each step. */
final class ProgressPrinter {
    private static final Map<Outcome, String> MARKS =
            Map.of(Outcome.PASS, ".", Outcome.SKIP, "s", Outcome.DEVIATION, "d", Outcome.FAIL, "F");

    final PrintWriter out;
    private String heading = "";
    private String step = "";
    private long lineStart;
    private int cases;
    private @Nullable Outcome worst;

    ProgressPrinter(PrintWriter out) {
        this.out = out;
    }

    void begin(String newHeading, String newStep) {
        if (!newStep.equals(step)) {
            mark();
            step = newStep;
        }
        if (!newHeading.equals(heading)) {
            end();
            heading = newHeading;
            lineStart = System.nanoTime();
        }
        out.flush();
    }

    void note(Outcome outcome) {
        if (cases++ == 0) {
            out.printf("  %-6s", heading).flush();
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
            double seconds = (System.nanoTime() - lineStart) / 1e9;
            out.printf(Locale.ROOT, " %d %s, %.1f s%n", cases, cases == 1 ? "case" : "cases", seconds);
            out.flush();
        }
        heading = "";
        cases = 0;
    }
}
