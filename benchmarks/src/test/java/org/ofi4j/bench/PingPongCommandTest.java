package org.ofi4j.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.PipedReader;
import java.io.PipedWriter;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.Writer;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine;

@Timeout(120)
class PingPongCommandTest {
    private static final String BRIEF = " --seconds 0.01";

    private final StringWriter out = new StringWriter();
    private final StringWriter err = new StringWriter();

    @TempDir
    Path folder;

    @Test
    void startsItsSecondPartyAndWritesARowForEachSize() throws IOException {
        JsonNode rows = rowsOf("--on java:efa --size 0,64,1M");

        assertThat(rows).extracting(row -> row.get("size").asLong()).containsExactly(0L, 64L, 1L << 20);
        assertThat(rows).allSatisfy(row -> {
            assertThat(row.get("target").asText()).isEqualTo("java:efa");
            assertThat(row.get("latency_us").asDouble())
                    .isPositive()
                    .isLessThanOrEqualTo(row.get("latency_p99_us").asDouble());
            assertThat(row.get("allocated_bytes_per_op").isNumber()).isTrue();
        });
        assertThat(rows.get(1).get("mb_per_s").asDouble())
                .isCloseTo(rows.get(1).get("messages_per_s").asDouble() * 64 / 1e6, withinPercentage(0.1));
        assertThat(ProcessHandle.current().children()).noneMatch(ProcessHandle::isAlive);
    }

    @Test
    void alternatesWithTheCProgram() throws IOException {
        assumeTrue(
                Rival.nativeLibraries().isPresent() || "true".equals(System.getenv("CI")),
                "the C program is not built");

        JsonNode row = rowsOf("--on java:efa-direct --versus tcp").get(0);

        assertThat(row.get("versus").asText()).isEqualTo("tcp");
        assertThat(row.get("versus_latency_us").asDouble()).isPositive();
        assertThat(row.get("ratio").asDouble()).isPositive();
        assertThat(out.toString()).contains("ratio");
    }

    @Test
    void meetsAListeningParty() throws IOException {
        Listener listener = listen("java:efa");

        assertThat(rowsOf("--on java:efa,link=tcp --connect " + listener.address()))
                .hasSize(1);
        assertThat(listener.exitCode().join()).isZero();
    }

    @Test
    void bothPartiesRefuseDifferentFabrics() throws IOException {
        Listener listener = listen("java:efa-direct");

        assertThat(run("--on java:efa --connect " + listener.address(), out)).isEqualTo(2);
        assertThat(listener.exitCode().join()).isEqualTo(2);
        assertThat(err.toString()).contains("but the other plays");
    }

    @Test
    void saysWhenNobodyListens() throws IOException {
        try (Socket unheard = new Socket()) {
            unheard.bind(new InetSocketAddress(InetAddress.getByName("127.0.0.1"), 0));

            assertThat(run("--on java:efa --connect 127.0.0.1:" + unheard.getLocalPort(), out))
                    .isEqualTo(1);
            assertThat(err.toString()).contains("no second party listens on 127.0.0.1");
        }
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "--size 64                            | --on",
                "--on java:nothing                    | unknown target",
                "--on java:efa --size 2G              | not a size",
                "--on java:efa --size -1              | not a size",
                "--on java:efa-direct --size 1M       | at most 8928 bytes",
                "--on java:efa --rounds 4             | --rounds must",
                "--on java:efa --seconds NaN          | --seconds must",
                "--on java:efa --versus udp           | --versus must",
                "--on java:efa --connect 80           | not HOST:PORT",
                "--on java:efa --listen 65536         | --listen takes",
                "--on java:efa --listen 0 --versus tcp | one host only",
                "--on java:efa --json missing/a.json  | existing folder"
            })
    void aWrongCallNamesItsCause(String arguments, String cause) {
        assertThat(run(arguments, out)).isEqualTo(2);
        assertThat(err.toString()).contains(cause);
    }

    private JsonNode rowsOf(String arguments) throws IOException {
        Path file = folder.resolve("bench.json");
        assertThat(run(arguments + BRIEF + " --json " + file, out))
                .as(err::toString)
                .isZero();
        return new ObjectMapper().readTree(file.toFile()).get("results");
    }

    private Listener listen(String target) throws IOException {
        PipedWriter printed = new PipedWriter();
        BufferedReader lines = new BufferedReader(new PipedReader(printed));
        CompletableFuture<Integer> exitCode =
                CompletableFuture.supplyAsync(() -> run("--listen 0 --on " + target, printed));
        return new Listener(lines.readLine().replace("listening on ", ""), exitCode);
    }

    private int run(String arguments, Writer output) {
        return new CommandLine(new BenchCommand())
                .setOut(new PrintWriter(output, true))
                .setErr(new PrintWriter(err, true))
                .execute(("pingpong " + arguments).split(" "));
    }

    private record Listener(String address, CompletableFuture<Integer> exitCode) {}
}
