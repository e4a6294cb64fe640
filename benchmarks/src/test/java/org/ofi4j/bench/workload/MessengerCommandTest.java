package org.ofi4j.bench.workload;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.ofi4j.bench.BenchCommand;
import picocli.CommandLine;

@Timeout(120)
class MessengerCommandTest {
    private final StringWriter output = new StringWriter();

    @ParameterizedTest
    @ValueSource(strings = {"java:efa --buffer view", "sim:efa --op write --buffer heap", "sim:efa-direct --op read"})
    void givesBothBandwidthsAndTheirRatio(String arguments, @TempDir Path folder) throws IOException {
        Path json = folder.resolve("result.json");
        assertThat(run("--on " + arguments + " --size 64K --window 2 --seconds 0.01 --json " + json))
                .as("%s", output)
                .isZero();
        JsonNode row = new ObjectMapper().readTree(json.toFile()).at("/results/0");
        assertThat(row.get("size").asLong()).isEqualTo(64 * 1024);
        assertThat(row.get("mb_per_s").asDouble()).isPositive();
        assertThat(row.at("/versus/0/peer").asText()).isEqualTo("polling");
        assertThat(row.at("/versus/0/ratio").asDouble()).isPositive();
    }

    @Test
    void refusesWhatTheTargetLacks() {
        assertThat(run("--on sim:efa-direct")).isEqualTo(2);
        assertThat(output.toString()).contains("at most 8928 bytes in a send");
    }

    private int run(String arguments) {
        PrintWriter writer = new PrintWriter(output, true);
        return new CommandLine(new BenchCommand())
                .setOut(writer)
                .setErr(writer)
                .execute(("messenger " + arguments).split(" "));
    }
}
