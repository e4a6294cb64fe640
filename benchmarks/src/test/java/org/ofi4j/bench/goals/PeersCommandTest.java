package org.ofi4j.bench.goals;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import javax.xml.xpath.XPathExpressionException;
import javax.xml.xpath.XPathFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.ofi4j.bench.Cli;
import org.ofi4j.bench.goals.Goal.Measure;
import org.ofi4j.bench.report.Plot;
import org.xml.sax.InputSource;

@Timeout(300)
class PeersCommandTest {
    private static final String BRIEF = "peers --rounds 5 --seconds 0.005 --warm-up 0 ";
    private static final Goal TCP = Goal.ALL.get(0);

    private final Cli cli = new Cli();
    private final ObjectNode judged = JsonNodeFactory.instance.objectNode();
    private final GoalTable table = new GoalTable(judged, false);

    @Test
    void measuresARowAndDrawsIt(@TempDir Path folder) throws Exception {
        Cli.assumeNativeBuild();

        JsonNode rows = cli.rows(BRIEF + "--rows soft --measures latency --no-floors --plots " + folder);

        assertThat(rows.at("/0/outcome").asText()).isIn("reached", "missed");
        assertThat(rows.at("/0/ratio").asDouble()).isPositive();
        assertThat(rows.at("/0/peer_latency_us").asDouble()).isPositive();
        assertThat(rows.at("/1/benchmark").asText()).isEqualTo("pingpong");
        assertThat(cli.out.toString()).contains("<= 1.05", "of 1 goals reached").doesNotContainIgnoringCase("tuned");
        assertThat(cli.err.toString().lines()).hasSize(2).allMatch(call -> call.endsWith("--fixed-warm-up"));
        assertThat(find(Files.readString(folder.resolve("latency.svg")), "count(//*[local-name()='polyline'])"))
                .isEqualTo("2");
    }

    @Test
    void namesTunedFiguresAndComparesAMessengerWithPolling() throws IOException {
        JsonNode rows = cli.rows(BRIEF + "--rows messenger --measures latency --no-plots --tuned");

        assertThat(rows.at("/0/peer").asText()).isEqualTo("polling");
        assertThat(rows.at("/0/ratio").asDouble()).isPositive();
        assertThat(rows.at("/0/tuned").asBoolean()).isTrue();
        assertThat(cli.out.toString()).startsWith("Tuned").contains("by tuned figures");
        assertThat(cli.err.toString()).doesNotContain("--fixed-warm-up");
    }

    @Test
    void timesTheWarmUpOfTheDefaultTarget() throws IOException {
        JsonNode rows = cli.json(BRIEF + "--rows java-default --measures warm-up --no-plots")
                .get("warm_up");

        assertThat(rows).extracting(row -> row.get("measure").asText()).containsExactly("latency", "rate");
        assertThat(rows).allSatisfy(row -> {
            assertThat(row.get("target").asText()).isEqualTo("java:efa");
            assertThat(row.get("steady_after_s").asDouble()).isPositive();
        });
    }

    @ParameterizedTest
    @CsvSource({
        "LATENCY, 1.05, 0.01, reached",
        "LATENCY, 1.06, 0,    missed",
        "LATENCY, 0.5,  16,   missed",
        "BANDWIDTH, 1,  2,    reached",
        "BANDWIDTH, 1,  16,   missed",
        "RATE,    0.95, 0,    reached",
        "RATE,    0.94, 0,    missed"
    })
    void judgesARatioAndTheHeap(Measure measure, double ratio, double heap, String outcome) throws IOException {
        String row = "[{'allocated_bytes_per_op': " + heap + ", 'versus': [{'peer': 'tcp', 'ratio': " + ratio + "}]}]";

        table.judge(TCP, measure, new BenchmarkRun(0, new ObjectMapper().readTree(row.replace('\'', '"'))));

        assertThat(judged.at("/results/0/outcome").asText()).isEqualTo(outcome);
        assertThat(table.allReached()).isEqualTo(outcome.equals("reached"));
    }

    @ParameterizedTest
    @CsvSource({"2, skipped", "1, failed", "134, failed"})
    void aGoalWithoutAFigureIsNotReached(int exitCode, String outcome) {
        table.judge(TCP, Measure.LATENCY, new BenchmarkRun(exitCode, MissingNode.getInstance()));

        assertThat(judged.at("/results/0/outcome").asText()).isEqualTo(outcome);
        assertThat(judged.at("/results/0").has("ratio")).isFalse();
        assertThat(table.allReached()).isFalse();
    }

    @Test
    void aPlotsAxesAreLogarithmic() throws Exception {
        Map<Long, Double> line = new TreeMap<>(Map.of(64L, 0.1, 1024L, 1.0, 16_384L, 10.0));

        String svg = Plot.draw("a < b", List.of(new Plot.Panel("c & d", Map.of("ours", line))));

        double[] at = Arrays.stream(
                        find(svg, "//*[local-name()='polyline']/@points").split("[ ,]"))
                .mapToDouble(Double::parseDouble)
                .toArray();
        assertThat(at[2] - at[0]).isPositive().isCloseTo(at[4] - at[2], within(0.2));
        assertThat(at[3] - at[1]).isNegative().isCloseTo(at[5] - at[3], within(0.2));
        assertThat(find(svg, "/*")).contains("a < b", "c & d", "16K");
    }

    private static String find(String svg, String path) throws XPathExpressionException {
        return XPathFactory.newInstance().newXPath().evaluate(path, new InputSource(new StringReader(svg)));
    }
}
