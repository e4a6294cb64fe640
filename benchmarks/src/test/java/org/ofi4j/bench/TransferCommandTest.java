package org.ofi4j.bench;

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
import picocli.CommandLine;

@Timeout(120)
class TransferCommandTest {
    private final StringWriter output = new StringWriter();

    @ParameterizedTest
    @ValueSource(strings = {"write --notices", "read"})
    void givesTheBatchesRateOverTheLoops(String operation, @TempDir Path folder) throws IOException {
        Path json = folder.resolve("result.json");
        assertThat(run("--on sim:efa-direct,devices=2,rate=1 --op " + operation + " --pages 8 --seconds 0.001 --json "
                        + json))
                .as("%s", output)
                .isZero();
        JsonNode row = new ObjectMapper().readTree(json.toFile()).at("/results/0");
        assertThat(row.get("mb_per_s").asDouble()).isBetween(200.0, 250.0);
        assertThat(row.at("/versus/0/peer").asText()).isEqualTo("loop");
        assertThat(row.at("/versus/0/ratio").asDouble()).isBetween(1.7, 2.1);
    }

    @Test
    void refusesATargetWithoutWrites() {
        assertThat(run("--on sim:efa-direct,rdma=read")).isEqualTo(2);
        assertThat(output.toString()).contains("needs the feature RMA");
    }

    private int run(String arguments) {
        PrintWriter writer = new PrintWriter(output, true);
        return new CommandLine(new BenchCommand())
                .setOut(writer)
                .setErr(writer)
                .execute(("transfer " + arguments).split(" "));
    }
}
