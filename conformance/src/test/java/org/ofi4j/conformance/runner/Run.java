package org.ofi4j.conformance.runner;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import picocli.CommandLine;

/** One call of the command, and all that it printed and wrote. */
record Run(int status, String out, String err, List<JsonNode> rows) {
    static final String SAMPLES = "org.ofi4j.conformance.runner.sample";

    static Run of(Path folder, String... arguments) throws IOException {
        Path json = folder.resolve("results.json");
        Files.deleteIfExists(json);
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        int status = execute(
                out,
                err,
                Stream.concat(Stream.of("--json", json.toString()), Stream.of(arguments))
                        .toArray(String[]::new));
        List<JsonNode> rows = new ArrayList<>();
        if (Files.exists(json)) {
            new ObjectMapper().readTree(json.toFile()).get("results").forEach(rows::add);
        }
        return new Run(status, out.toString(), err.toString(), rows);
    }

    static int execute(StringWriter out, StringWriter err, String... arguments) {
        return new CommandLine(new ConformanceCommand(SAMPLES, () -> List.of("missing:sample", "plain:sample")))
                .setOut(new PrintWriter(out))
                .setErr(new PrintWriter(err))
                .execute(arguments);
    }

    /** Writes a file of deviations from entries in which ' stands for ". */
    static String deviations(Path folder, String entries) throws IOException {
        String json = "{'format':1,'deviations':[" + entries + "]}";
        return Files.writeString(folder.resolve("deviations.json"), json.replace('\'', '"'))
                .toString();
    }

    List<String> column(String field) {
        return rows.stream().map(row -> row.get(field).asText()).toList();
    }
}
