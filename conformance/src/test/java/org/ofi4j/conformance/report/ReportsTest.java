package org.ofi4j.conformance.report;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.xpath.XPathFactory;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.CharRange;
import org.junit.jupiter.api.Test;
import org.w3c.dom.Document;

/** Each form is read back by a parser, with text that a provider could use to break it. */
class ReportsTest {
    private static final String HOSTILE = "</pre><script>\"&'\u0000\u001b[2J\ud800\uffff]]>\u202e\né😀";
    private static final String SHOWN = "</pre><script>\"&'\\u0000\\u001b[2J\\ud800\\uffff]]>\\u202e\né😀";
    private static final Report REPORT = new Report(
            List.of(
                    result("a:x", "MSG-1", Outcome.PASS, ""),
                    result("a:x", "MSG-1", Outcome.SKIP, "too long"),
                    result("a:x", "SRX-3", Outcome.DEVIATION, "known"),
                    result("b:<x>", "MSG-1", Outcome.PASS, ""),
                    result("b:<x>", "MSG-1", Outcome.FAIL, HOSTILE)),
            Map.of("c:x", "no <device>"),
            Map.of("MSG-1", "A message arrives."));

    private static Result result(String target, String rule, Outcome outcome, String reason) {
        return new Result(target, rule, "case <1>", outcome, reason, reason, "./ofi4j again", 0.25);
    }

    private static Document parse(String xml) throws Exception {
        return DocumentBuilderFactory.newInstance()
                .newDocumentBuilder()
                .parse(new ByteArrayInputStream(xml.getBytes(StandardCharsets.UTF_8)));
    }

    private static String at(Document document, String path) throws Exception {
        return XPathFactory.newInstance().newXPath().evaluate(path, document);
    }

    @Test
    void textHasTheFailureTheTableAndTheTotals() {
        assertThat(TextReport.render(REPORT))
                .contains("FAIL MSG-1: A message arrives.", SHOWN.replace("\n", "\n    "), "rerun: ./ofi4j again")
                .endsWith("""
                        rule   a:x        b:<x>
                        MSG-1  pass 1/2   FAIL 1/2
                        SRX-3  deviation  -

                        deviations, known or spared by a guard: 1
                        2 passed, 1 failed, 1 skipped
                        """);
    }

    @Test
    void textShowsThreeFailuresOfARuleAndCountsTheRest() {
        List<Result> many = Collections.nCopies(10, result("a:x", "MSG-1", Outcome.FAIL, "lost"));

        String text = TextReport.render(new Report(many, Map.of(), Map.of()));

        assertThat(text.lines().filter(line -> line.contains("rerun:"))).hasSize(3);
        assertThat(text).contains("More failures of this rule here: 7.");
    }

    @Test
    void jsonKeepsTheTextAsItWas() throws IOException {
        String json = JsonReport.render(REPORT);
        JsonNode root = new ObjectMapper().readTree(json);

        assertThat(json).matches("[\\n -~]*");
        assertThat(root.get("results").findValuesAsText("outcome"))
                .containsExactly("pass", "skip", "deviation", "pass", "fail");
        assertThat(Stream.of("target", "rule", "case", "reason")
                        .map(field -> root.at("/results/4/" + field).asText()))
                .containsExactly("b:<x>", "MSG-1", "case <1>", HOSTILE);
        assertThat(root.at("/unavailable/0/reason").asText()).isEqualTo("no <device>");
    }

    @Test
    void junitCountsADeviationAsSkipped() throws Exception {
        Document xml = parse(JUnitReport.render(REPORT));

        assertThat(at(xml, "concat(/*/@tests, /*/@failures, /*/@skipped, count(//testcase))"))
                .isEqualTo("5125");
        assertThat(at(xml, "//testsuite[@name='b:<x>']//failure/@message")).isEqualTo(SHOWN);
        assertThat(at(xml, "//failure")).contains("A message arrives.", "rerun: ./ofi4j again");
        assertThat(at(xml, "//testcase[@classname='a:x SRX-3']/skipped/@message"))
                .isEqualTo("deviation: known");
    }

    @Test
    void htmlLeadsFromACellToItsFailureAndLoadsNothing() throws Exception {
        Document page = parse(HtmlReport.render(REPORT));

        String anchor = at(page, "//td[@class='fail']/a/@href").substring(1);
        assertThat(at(page, "//section[@id='" + anchor + "']//pre")).isEqualTo(SHOWN);
        assertThat(at(page, "count(//script | //link | //*[@src])")).isEqualTo("0");
        assertThat(at(page, "//body")).contains("c:x is unavailable: no <device>", "too long", "./ofi4j again");
    }

    @Property(tries = 200)
    void anyTextLeavesTheMarkupWellFormed(@ForAll List<@CharRange(from = 0, to = 0xffff) Character> characters)
            throws Exception {
        String text = characters.stream().map(String::valueOf).collect(Collectors.joining());
        Report report = new Report(
                List.of(new Result(text, "MSG-1", text, Outcome.FAIL, text, text, text, 0)), Map.of(), Map.of());

        assertThat(at(parse(JUnitReport.render(report)), "//testcase/@name")).isEqualTo(Escape.printable(text));
        assertThat(at(parse(HtmlReport.render(report)), "//summary")).isEqualTo(Escape.printable(text));
    }
}
