package org.ofi4j.conformance.report;

import java.util.List;

/** The report for people: one page, which loads nothing and runs no script. */
public final class HtmlReport {
    private static final String HEAD = """
            <!DOCTYPE html>
            <html lang="en">
            <head>
            <meta charset="utf-8"/>
            <meta name="viewport" content="width=device-width, initial-scale=1"/>
            <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'"/>
            <title>ofi4j conformance</title>
            <style>
            body { font: 15px/1.45 system-ui, sans-serif; margin: 2em; color: #1c1c1c; background: #fff }
            table { border-collapse: collapse }
            th, td { border: 1px solid #ccc; padding: .25em .7em; text-align: left; white-space: nowrap }
            thead th { position: sticky; top: 0; background: #f0f0f0 }
            td:last-child { white-space: normal; max-width: 50em; color: #555 }
            pre { white-space: pre-wrap; overflow-wrap: anywhere; background: #f6f6f6; padding: .6em }
            a { color: inherit }
            .pass { background: #d9f2dd } .fail { background: #f9d0cd; font-weight: bold }
            .deviation { background: #fcefc3 } .skip { color: #666 }
            </style>
            </head>
            <body>
            <h1>ofi4j conformance</h1>
            """;

    private final Report report;
    private final List<String> targets;
    private final StringBuilder page = new StringBuilder(HEAD);

    private HtmlReport(Report report) {
        this.report = report;
        targets = List.copyOf(report.byTarget().keySet());
    }

    /** The rule-by-target table, whose cells lead to each failure, deviation and reason for a skip. */
    public static String render(Report report) {
        return new HtmlReport(report).write();
    }

    private String write() {
        element("p", report.totalsLine() + "; " + report.deviationsLine());
        report.unavailable().forEach((target, reason) -> element("p", target + " is unavailable: " + reason));
        table();
        details("Failures", Outcome.FAIL);
        details("Deviations", Outcome.DEVIATION);
        details("Skipped", Outcome.SKIP);
        return page.append("</body>\n</html>\n").toString();
    }

    private void element(String tag, String text) {
        page.append('<').append(tag).append('>').append(Escape.markup(text));
        page.append("</").append(tag).append(">\n");
    }

    private String anchor(Result result) {
        return Escape.attribute(
                result.outcome().label() + "-" + result.rule() + "-" + targets.indexOf(result.target()));
    }

    private void table() {
        page.append("<table>\n<thead><tr>");
        element("th", "rule");
        targets.forEach(target -> element("th", target));
        element("th", "what it says");
        page.append("</tr></thead>\n<tbody>\n");
        report.cells().forEach((rule, row) -> {
            page.append("<tr>");
            element("th", rule);
            targets.forEach(target -> cell(row.getOrDefault(target, List.of())));
            element("td", report.statements().getOrDefault(rule, ""));
            page.append("</tr>\n");
        });
        page.append("</tbody>\n</table>\n");
    }

    private void cell(List<Result> cases) {
        Outcome worst = Report.worst(cases);
        String summary = Report.summary(cases);
        String content = cases.stream()
                .filter(result -> result.outcome() == worst && worst != Outcome.PASS)
                .findFirst()
                .map(result -> "<a href=\"#" + anchor(result) + "\">" + summary + "</a>")
                .orElse(summary);
        page.append("<td class=\"" + worst.label() + "\">" + content + "</td>");
    }

    private void details(String title, Outcome outcome) {
        List<Result> all = report.results().stream()
                .filter(result -> result.outcome() == outcome)
                .toList();
        if (!all.isEmpty()) {
            element("h2", title);
        }
        Report.group(all, this::anchor).forEach((anchor, cases) -> {
            page.append("<section id=\"").append(anchor).append("\">\n");
            element("h3", cases.get(0).rule() + " on " + cases.get(0).target());
            if (outcome == Outcome.SKIP) {
                Report.group(cases, Result::reason)
                        .forEach((reason, same) -> element("p", same.size() + " × " + reason));
            } else {
                element("p", report.headline(cases.get(0).rule()));
                cases.forEach(this::caseDetails);
            }
            page.append("</section>\n");
        });
    }

    private void caseDetails(Result result) {
        page.append(result.outcome() == Outcome.FAIL ? "<details open=\"open\">" : "<details>");
        element("summary", result.name());
        element("pre", result.reason().strip());
        element("pre", result.rerun());
        if (!result.detail().isBlank()) {
            page.append("<details>");
            element("summary", "where");
            element("pre", result.detail());
            page.append("</details>");
        }
        page.append("</details>\n");
    }
}
