package org.ofi4j.bench.growth;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.ofi4j.bench.Cli;

@Timeout(120)
class GrowthCommandTest {
    private static final String BRIEF = "growth --rounds 1 --seconds 0.002 --most 100 ";

    private final Cli cli = new Cli();

    @Test
    void comparesManyOfEachKindWithFew() throws IOException {
        JsonNode rows = cli.rows(BRIEF + "--on java:efa --of endpoints,tags,unexpected,regions");

        assertThat(rows)
                .filteredOn(row -> row.get("in_use").equals(row.get("many")))
                .extracting(row -> row.get("operation").asText() + " among " + row.get("many") + " "
                        + row.get("among").asText())
                .containsExactly(
                        "message among 64 endpoints",
                        "message among 100 posted tags",
                        "cancel among 100 posted tags",
                        "message among 100 unexpected messages",
                        "message among 100 regions",
                        "write among 100 regions",
                        "close and register among 100 regions");
        assertThat(rows)
                .allSatisfy(row -> assertThat(row.get("ratio").asDouble())
                        .isEqualTo(row.get("many_ns").asDouble()
                                / row.get("few_ns").asDouble()));
    }

    @ParameterizedTest
    @ValueSource(strings = {"java:efa", "java:efa-direct,link=tcp"})
    void comparesManyPeersWithOne(String target) throws IOException {
        JsonNode rows = cli.rows(BRIEF + "--of peers --peers 20 --on " + target);

        assertThat(rows)
                .filteredOn(row -> row.path("in_use").asInt() == 20)
                .allSatisfy(row -> assertThat(row.get("few").asInt()).isOne())
                .allSatisfy(row -> assertThat(row.get("ratio").asDouble()).isPositive())
                .extracting(row -> row.get("operation").asText() + " among "
                        + row.get("among").asText())
                .containsExactly(
                        "message among peers on one queue",
                        "streamed message among peers on one queue",
                        "message among peers",
                        "streamed message among peers",
                        "message after pause among peers");
    }

    /** What C has allocated is left out, because the compiler's own memory comes and goes in so short a run. */
    @Test
    void anIdlePeerTakesUnder64KiB() throws IOException {
        JsonNode peer = cli.rows("growth --rounds 3 --seconds 0.002 --on java:efa --of peers --peers 2")
                .findParent("idle_peer_bytes");

        assertThat(peer.get("heap_bytes").asLong() + peer.get("shared_bytes").asLong())
                .isBetween(1L, 64L << 10);
    }

    @Test
    void skipsWhatTheTargetLacks() {
        int exitCode = cli.run(BRIEF + "--on java:efa-direct --of tags");

        assertThat(exitCode).as(cli.err.toString()).isZero();
        assertThat(cli.out.toString()).contains("skipped: the target lacks TAGGED");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "java:nothing           | unknown target",
                "java:efa --of cats     | --of takes some of",
                "java:efa --most 9      | --most must",
                "java:efa --peers 1     | --peers must",
                "java:efa --rounds 0    | --rounds must",
                "java:efa --seconds NaN | --seconds must"
            })
    void aWrongCallNamesItsCause(String arguments, String cause) {
        int exitCode = cli.run("growth --on " + arguments);

        assertThat(exitCode).isEqualTo(2);
        assertThat(cli.err.toString()).contains(cause);
    }
}
