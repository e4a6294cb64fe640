package org.ofi4j.bench.goals;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.MissingNode;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.ofi4j.harness.ChildCommand;
import org.ofi4j.harness.ChildCommand.Tuning;
import org.ofi4j.harness.ChildException;
import org.ofi4j.harness.ChildProcess;
import picocli.CommandLine.ExitCode;

/**
 * One benchmark on one target, by turns with its peers, in a JVM of its own. In a shared one, each target would slow
 * the next down, because the JIT would have seen both at the API's calls.
 *
 * @param rows the benchmark's JSON rows; there are none unless it ended well
 */
record BenchmarkRun(int exitCode, JsonNode rows) {
    /** Takes the main class of {@code ofi4j bench}, and its arguments. */
    static BenchmarkRun of(Class<?> main, String arguments, PrintWriter log) throws IOException {
        log.println("ofi4j bench " + arguments);
        log.flush();
        Path file = Files.createTempFile("ofi4j-bench-", ".json");
        ChildCommand command = ChildCommand.java(main).arguments(List.of(arguments.split(" ", -1)));
        command.arguments(List.of("--json", file)).tuning(Tuning.NONE).onErrorLine(System.err::println);
        try (ChildProcess child = command.start()) {
            child.finish(ChildProcess.FOREVER);
            return new BenchmarkRun(
                    ExitCode.OK, new ObjectMapper().readTree(file.toFile()).path("results"));
        } catch (ChildException e) {
            return new BenchmarkRun(e.exitStatus(), MissingNode.getInstance());
        } finally {
            Files.delete(file);
        }
    }

    boolean failed() {
        return exitCode != ExitCode.OK && exitCode != ExitCode.USAGE;
    }
}
