package org.ofi4j.bench.growth;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.ofi4j.bench.Cli;

@Timeout(120)
class ThreadsCommandTest {
    private final Cli cli = new Cli();

    @ParameterizedTest
    @ValueSource(strings = {"java:efa", "java:efa-direct,link=tcp"})
    void comparesSharedDomainsWithOneThreadAndWithSeparateDomains(String target) throws IOException {
        JsonNode rows = cli.rows("threads --rounds 5 --seconds 0.005 --on " + target);

        assertThat(rows).hasSize(1);
        assertThat(rows.at("/0/benchmark").asText()).isEqualTo("threads");
        assertThat(rows.at("/0/messages_per_s").asDouble()).isPositive();
        assertThat(rows.at("/0/versus"))
                .extracting(other -> other.get("peer").asText())
                .containsExactly("one-thread", "two-domains");
        assertThat(rows.at("/0/versus")).allSatisfy(other -> {
            assertThat(other.get("messages_per_s").asDouble()).isPositive();
            assertThat(other.get("ratio").asDouble()).isPositive().isFinite();
        });
    }

    @Test
    void refusesASimulation() {
        assertThat(cli.run("threads --on sim:efa")).isEqualTo(2);
        assertThat(cli.err.toString()).contains("only one thread at a time");
    }
}
