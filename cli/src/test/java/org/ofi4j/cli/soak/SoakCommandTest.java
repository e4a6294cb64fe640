package org.ofi4j.cli.soak;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine;

@Timeout(300)
class SoakCommandTest {
    private final StringWriter out = new StringWriter();

    /** A run that fails keeps its logs. */
    @AfterEach
    void deleteLogs() throws IOException {
        Matcher folder = Pattern.compile("logs are in (.+)").matcher(out.toString());
        if (folder.find()) {
            try (Stream<Path> files = Files.walk(Path.of(folder.group(1)))) {
                for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
                    Files.delete(file);
                }
            }
        }
    }

    /** Waits and memory are left to the long form: other tests load the host, and the JVM is still warming up. */
    @Test
    void aSmallRunLosesNothingAndLetsGoOfEveryClient(@TempDir Path folder) throws IOException {
        Path file = folder.resolve("soak.json");
        int status = run("--on", "java:efa", "--clients", "200", "--json", file.toString());

        JsonNode json = new ObjectMapper().readTree(file.toFile());
        assertThat(json.get("failures"))
                .as(out.toString())
                .allMatch(failure -> failure.asText().matches(".*(waited a second|memory grew).*"));
        assertThat(status).isEqualTo(json.get("passed").asBoolean() ? 0 : 1);
        assertThat(json.get("clients").asInt()).isEqualTo(200);
        assertThat(json.get("stopped").asInt()).isBetween(1, json.get("killed").asInt() - 1);
        assertThat(json.get("steady_exchanges").asInt()).isPositive();
        assertThat(json.get("resident_bytes")).hasSize(2).allMatch(bytes -> bytes.asLong() > 128 * SoakProtocol.MIB);
        assertThat(out.toString()).contains("after client 20 ", "live heap", "descriptors");
        assertThat(ProcessHandle.current().children()).isEmpty();
    }

    @Test
    void aServerThatCannotServeFails() {
        assertThat(run("--on", "java:efa,memlock=2M", "--clients", "10")).isOne();

        assertThat(out.toString()).contains("FAILED: the server crashed: the JVM exited with status 1", "logs are in");
    }

    private int run(String... arguments) {
        PrintWriter writer = new PrintWriter(out, true);
        return new CommandLine(new SoakCommand()).setOut(writer).setErr(writer).execute(arguments);
    }
}
