package org.ofi4j.conformance.report;

import java.util.List;
import java.util.Locale;

/** The report for CI servers. The format has no word for a deviation, which is no pass: it appears as skipped. */
public final class JUnitReport {
    private JUnitReport() {}

    /** One test suite for each target. */
    public static String render(Report report) {
        StringBuilder xml = new StringBuilder("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
        xml.append("<testsuites").append(counts("ofi4j conformance", report.results()));
        report.byTarget().forEach((target, cases) -> {
            xml.append("  <testsuite").append(counts(target, cases));
            cases.forEach(result -> xml.append(testCase(report, result)));
            xml.append("  </testsuite>\n");
        });
        return xml.append("</testsuites>\n").toString();
    }

    private static String counts(String name, List<Result> cases) {
        return String.format(
                Locale.ROOT,
                " name=\"%s\" tests=\"%d\" failures=\"%d\" errors=\"0\" skipped=\"%d\" time=\"%.3f\">\n",
                Escape.attribute(name),
                cases.size(),
                Report.count(cases, Outcome.FAIL),
                Report.count(cases, Outcome.SKIP) + Report.count(cases, Outcome.DEVIATION),
                cases.stream().mapToDouble(Result::seconds).sum());
    }

    private static String testCase(Report report, Result result) {
        String reason = Escape.attribute(result.reason());
        String details = String.join(
                "\n", report.headline(result.rule()), result.reason(), "rerun: " + result.rerun(), result.detail());
        String content =
                switch (result.outcome()) {
                    case PASS -> "";
                    case SKIP -> "<skipped message=\"" + reason + "\"/>";
                    case DEVIATION -> "<skipped message=\"deviation: " + reason + "\"/>";
                    case FAIL -> "<failure message=\"" + reason + "\">" + Escape.markup(details) + "</failure>";
                };
        return String.format(
                Locale.ROOT,
                "    <testcase classname=\"%s\" name=\"%s\" time=\"%.3f\">%s</testcase>\n",
                Escape.attribute(result.target() + " " + result.rule()),
                Escape.attribute(result.name()),
                result.seconds(),
                content);
    }
}
