package org.ofi4j.bench;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.MissingNode;
import java.io.IOException;
import java.io.PrintWriter;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import picocli.CommandLine;
import picocli.CommandLine.ExitCode;

/**
 * One benchmark on one target, by turns with its rivals, in a JVM of its own. In a shared one, each target would slow
 * the next down, because the JIT would have seen both at the API's calls.
 *
 * @param rows the benchmark's JSON rows; there are none unless it ended well
 */
record Heat(int exitCode, JsonNode rows) {
    /** Runs a benchmark of {@code ofi4j bench}. */
    public static void main(String[] arguments) {
        System.exit(new CommandLine(new BenchCommand()).execute(arguments));
    }

    static Heat run(String benchmark, String target, List<Long> sizes, List<Rival> rivals, String pace, PrintWriter log)
            throws IOException, InterruptedException {
        String call = benchmark + " --on " + target + " --size "
                + sizes.stream().map(String::valueOf).collect(Collectors.joining(","))
                + (rivals.isEmpty() ? "" : " --versus ")
                + rivals.stream().map(rival -> rival.id).collect(Collectors.joining(","))
                + " " + pace;
        log.println("ofi4j bench " + call);
        log.flush();
        Path file = Files.createTempFile("ofi4j-bench-", ".json");
        try {
            List<String> line = new ArrayList<>(Processes.java(List.of(), Processes.classPath(), Heat.class.getName()));
            line.addAll(List.of(call.split(" ", -1)));
            line.addAll(List.of("--json", file.toString()));
            Process child = new ProcessBuilder(line)
                    .redirectOutput(Redirect.DISCARD)
                    .redirectError(Redirect.INHERIT)
                    .start();
            try {
                int code = child.waitFor();
                return new Heat(
                        code,
                        code == ExitCode.OK
                                ? new ObjectMapper().readTree(file.toFile()).path("results")
                                : MissingNode.getInstance());
            } finally {
                child.destroy();
            }
        } finally {
            Files.delete(file);
        }
    }

    /** A rival's part of a row; a missing node if it did not run. */
    static JsonNode versus(JsonNode row, Rival rival) {
        for (JsonNode each : row.path("versus")) {
            if (each.path("peer").asText().equals(rival.id)) {
                return each;
            }
        }
        return MissingNode.getInstance();
    }

    boolean failed() {
        return exitCode != ExitCode.OK && exitCode != ExitCode.USAGE;
    }
}
