package org.ofi4j.bench.runner;

import static org.ofi4j.bench.runner.Arguments.require;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** A subcommand of {@code ofi4j bench}: it measures, prints, and writes {@code {"results": [...]}} on request. */
@SuppressWarnings("NullAway.Init") // picocli sets the fields
public abstract class BenchmarkCommand implements Callable<Integer> {
    protected final ObjectNode document = JsonNodeFactory.instance.objectNode();
    protected final ArrayNode rows = document.putArray("results");

    @Spec
    protected CommandSpec command;

    @Option(names = "--json", paramLabel = "FILE", description = "Also writes the results there.")
    private @Nullable Path json;

    /** Prints the results, and adds them to the rows. {@link ExitCodes} says what its exceptions mean. */
    protected abstract void measure() throws IOException, InterruptedException;

    @Override
    public final Integer call() {
        return ExitCodes.of(err(), "ofi4j: ", () -> {
            // A file that cannot be written is refused before the time to measure is spent.
            if (json != null) {
                Path folder = json.toAbsolutePath().getParent();
                require(
                        folder != null && Files.isDirectory(folder) && !Files.isDirectory(json),
                        "--json needs a file in an existing folder, not " + json);
            }
            measure();
            writeRows();
        });
    }

    protected final PrintWriter out() {
        return command.commandLine().getOut();
    }

    protected final PrintWriter err() {
        return command.commandLine().getErr();
    }

    protected final void writeRows() throws IOException {
        if (json != null) {
            new ObjectMapper().writerWithDefaultPrettyPrinter().writeValue(json.toFile(), document);
        }
    }
}
