package org.ofi4j.bench;

import static org.assertj.core.api.Assertions.assertThat;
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
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Future;
import org.ofi4j.Scheduler;
import org.ofi4j.bench.peers.PeerProgram;
import picocli.CommandLine;

/** Runs {@code ofi4j bench} in the test's JVM, and keeps what it prints. */
public final class Cli {
    public final StringWriter out = new StringWriter();
    public final StringWriter err = new StringWriter();

    record Listener(String address, Future<Integer> exitCode) {}

    public static void assumeNativeBuild() {
        assumeTrue(
                PeerProgram.TCP.whyUnavailable().isEmpty() || "true".equals(System.getenv("CI")),
                "the C program is not built");
    }

    public int run(String arguments) {
        return run(arguments, out);
    }

    /** The JSON rows of a run that must succeed. */
    public JsonNode rows(String arguments) throws IOException {
        return json(arguments).get("results");
    }

    public JsonNode json(String arguments) throws IOException {
        Path file = Files.createTempFile("bench", ".json");
        try {
            assertThat(run(arguments + " --json " + file)).as(err::toString).isZero();
            return new ObjectMapper().readTree(file.toFile());
        } finally {
            Files.delete(file);
        }
    }

    /** Starts a second party on a thread. */
    Listener listen(String arguments) throws IOException {
        PipedWriter printed = new PipedWriter();
        BufferedReader lines = new BufferedReader(new PipedReader(printed));
        Future<Integer> exitCode = Scheduler.system().spawn("listener", () -> run(arguments + " --listen 0", printed));
        return new Listener(lines.readLine().replace("listening on ", ""), exitCode);
    }

    private int run(String arguments, Writer output) {
        return new CommandLine(new BenchCommand())
                .setOut(new PrintWriter(output, true))
                .setErr(new PrintWriter(err, true))
                .execute(arguments.split(" +"));
    }
}
