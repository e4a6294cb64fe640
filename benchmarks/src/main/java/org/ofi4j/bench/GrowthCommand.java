package org.ofi4j.bench;

import static org.ofi4j.bench.Arguments.require;
import static org.ofi4j.bench.Arguments.requireRange;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import org.ofi4j.bench.growth.Growth;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** {@code ofi4j bench growth}. */
@Command(
        name = "growth",
        sortOptions = false,
        description = "Measures an operation among many endpoints, tags or regions, and an idle peer's memory.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields
final class GrowthCommand implements Callable<Integer> {
    private static final int MOST_ROUNDS = 1000;
    private static final double MOST_SECONDS = 60;

    @Spec
    CommandSpec command;

    @Option(names = "--on", required = true, paramLabel = "TARGET", description = "The target, such as java:efa.")
    String target;

    @Option(
            names = "--of",
            split = ",",
            paramLabel = "WHAT",
            description = "Some of endpoints, tags, unexpected, regions and peers. Default: all.")
    @Nullable
    List<String> parts;

    @Option(names = "--most", paramLabel = "N", description = "The most tags, messages or regions. Default: 100000.")
    int most = Growth.MOST;

    @Option(names = "--rounds", paramLabel = "N", description = "Rounds for each row. Default: 21.")
    int rounds = 21;

    @Option(names = "--seconds", paramLabel = "S", description = "The length of a round. Default: 0.02.")
    double seconds = 0.02;

    @Option(names = "--json", paramLabel = "FILE", description = "Also writes the results there.")
    @Nullable
    Path json;

    @Override
    public Integer call() {
        return Outcome.of(command.commandLine().getErr(), "ofi4j: ", this::measure);
    }

    private void measure() throws IOException {
        List<String> chosen = parts == null ? Growth.PARTS : parts;
        require(
                !chosen.isEmpty() && Growth.PARTS.containsAll(chosen),
                "--of takes some of " + String.join(", ", Growth.PARTS) + ", not '" + String.join(",", chosen) + "'");
        requireRange("--most", most, Growth.FEW, Growth.MOST);
        requireRange("--rounds", rounds, 1, MOST_ROUNDS);
        require(seconds > 0 && seconds <= MOST_SECONDS, "--seconds must be above 0 and at most 60, not " + seconds);
        Arguments.requireFile("--json", json);
        Duration round = Duration.ofNanos((long) (seconds * 1e9));
        List<Map<String, Object>> rows =
                new Growth(target, rounds, round, command.commandLine().getOut()).run(chosen, most);
        if (json != null) {
            Json.write(json, rows.stream().map(row -> Json.row(target, row)).toList());
        }
    }
}
