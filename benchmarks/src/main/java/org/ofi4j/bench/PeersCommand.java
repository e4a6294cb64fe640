package org.ofi4j.bench;

import static org.ofi4j.bench.Arguments.require;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.ofi4j.bench.Goal.Measure;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** {@code ofi4j bench peers}. */
@Command(
        name = "peers",
        sortOptions = false,
        description = "Measures each target beside its peers, judges the ratios, and draws plots.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields
final class PeersCommand implements Callable<Integer> {
    private static final List<String> GROUPS = List.of("latency", "rate", "bandwidth");
    private static final List<Long> SIZES = List.of(64L, 512L, 4096L, 32L << 10, 256L << 10, 1L << 20, 4L << 20);
    /** A message of efa-direct is one packet. */
    private static final List<Long> PACKET_SIZES = List.of(64L, 256L, 1024L, 4096L, 8192L);

    private static final int WARM_UP_ROUNDS = 25;
    /** A plot's rounds and warm-up are shorter than the table's by these factors. */
    private static final int PLOT_ROUND_DIVISOR = 5;

    private static final int PLOT_WARM_UP_DIVISOR = 2;
    private static final double LONGEST_WARM_UP = 10;

    @Spec
    CommandSpec command;

    @Option(
            names = "--rows",
            split = ",",
            paramLabel = "ROW",
            description = "Some of tcp, soft, shm, jucx, java-tcp, java-shm and aeron. Default: all.")
    @Nullable
    List<String> names;

    @Option(
            names = "--measures",
            split = ",",
            paramLabel = "MEASURE",
            description = "Some of latency, rate and bandwidth. Default: all.")
    @Nullable
    List<String> groups;

    @Option(names = "--no-floors", description = "Leaves out the bare socket and the bare ring.")
    boolean noFloors;

    @Option(names = "--plots", paramLabel = "FOLDER", description = "Where to draw. Default: build/plots.")
    Path plots = Path.of("build", "plots");

    @Option(names = "--no-plots", description = "Measures only the table.")
    boolean noPlots;

    @Option(names = "--rounds", paramLabel = "N", description = "Rounds for each ratio, at least 5. Default: 9.")
    int rounds = 9;

    @Option(names = "--seconds", paramLabel = "S", description = "The length of a round. Default: 0.2.")
    double seconds = 0.2;

    @Option(names = "--json", paramLabel = "FILE", description = "Also writes the results there.")
    @Nullable
    Path json;

    @Option(names = "--strict", description = "Exits with 1 unless every chosen goal is reached.")
    boolean strict;

    private final List<Object> plotted = new ArrayList<>();
    private int failures;

    @Override
    public Integer call() {
        return Outcome.of(log(), "ofi4j: ", () -> {
            Map<String, List<Goal>> byTarget = chosenGoals().stream()
                    .collect(Collectors.groupingBy(Goal::target, LinkedHashMap::new, Collectors.toList()));
            Scoreboard board = new Scoreboard();
            for (List<Goal> goals : byTarget.values()) {
                measure(goals, board);
            }
            board.print(command.commandLine().getOut());
            writeJson(board);
            if (!noPlots) {
                draw(Measure.LATENCY, "One-way latency", "µs", byTarget);
                draw(Measure.BANDWIDTH, "Bandwidth", "MB/s", byTarget);
                writeJson(board);
            }
            if (failures > 0 || (strict && !board.allReached())) {
                throw new IllegalStateException(failures > 0 ? failures + " runs failed" : "not every goal is reached");
            }
        });
    }

    private PrintWriter log() {
        return command.commandLine().getErr();
    }

    private List<Goal> chosenGoals() {
        List<String> known = Goal.ALL.stream().map(Goal::name).toList();
        require(names == null || known.containsAll(names), "--rows takes some of " + known + ", not " + names);
        require(groups == null || GROUPS.containsAll(groups), "--measures takes some of " + GROUPS + ", not " + groups);
        TimedCommand.checkRounds(rounds, seconds);
        Arguments.requireFile("--json", json);
        List<Goal> goals = Goal.ALL.stream()
                .filter(goal -> names == null || names.contains(goal.name()))
                .filter(goal -> goal.ratios().keySet().stream().anyMatch(this::isChosen))
                .toList();
        require(!goals.isEmpty(), "these --rows have no goal for these --measures");
        if (!noPlots) {
            try {
                Files.createDirectories(plots);
            } catch (IOException e) {
                throw new IllegalArgumentException("--plots needs a folder, and cannot make " + plots + ": " + e, e);
            }
        }
        goals.stream()
                .map(Goal::rival)
                .distinct()
                .forEach(rival ->
                        rival.whyUnavailable().ifPresent(why -> log().println("SKIPPED: " + rival.title + ": " + why)));
        return goals;
    }

    private boolean isChosen(Measure measure) {
        return groups == null || groups.contains(measure.group);
    }

    /** One target's goals share their runs. */
    private void measure(List<Goal> goals, Scoreboard board) throws IOException, InterruptedException {
        Goal first = goals.get(0);
        Map<Measure, Heat> heats = new TreeMap<>();
        for (Measure measure : first.ratios().keySet()) {
            if (isChosen(measure)) {
                heats.put(measure, run(goals, measure, List.of(measure.size), pace(rounds, seconds, warmUp())));
            }
        }
        heats.forEach((measure, heat) -> {
            goals.forEach(goal -> board.judge(goal, measure, heat));
            board.showFloor(first.target(), measure, first.floor(), heat);
        });
    }

    private void draw(Measure kind, String title, String unit, Map<String, List<Goal>> byTarget)
            throws IOException, InterruptedException {
        if (!isChosen(kind)) {
            return;
        }
        List<Plot.Panel> panels = new ArrayList<>();
        for (List<Goal> goals : byTarget.values()) {
            Goal first = goals.get(0);
            boolean writes = kind == Measure.BANDWIDTH && first.ratios().containsKey(Measure.WRITE_BANDWIDTH);
            Measure measure = writes ? Measure.WRITE_BANDWIDTH : kind;
            Heat heat = run(
                    goals,
                    measure,
                    writes || first.ratios().containsKey(Measure.BANDWIDTH) ? SIZES : PACKET_SIZES,
                    pace(TimedCommand.FEWEST_ROUNDS, seconds / PLOT_ROUND_DIVISOR, warmUp() / PLOT_WARM_UP_DIVISOR));
            heat.rows().forEach(plotted::add);
            if (!heat.rows().isEmpty()) {
                panels.add(panel(first.target() + (writes ? " (writes)" : ""), heat, rivals(goals, measure), measure));
            }
        }
        if (!panels.isEmpty()) {
            Path file = plots.resolve(kind.group + ".svg");
            Files.writeString(file, Plot.draw(title + ", " + unit, panels));
            command.commandLine().getOut().println("drew " + file);
            command.commandLine().getOut().flush();
        }
    }

    private static Plot.Panel panel(String title, Heat heat, List<Rival> rivals, Measure measure) {
        Map<String, Map<Long, Double>> lines = new LinkedHashMap<>();
        for (JsonNode row : heat.rows()) {
            long size = row.path("size").asLong();
            lines.computeIfAbsent("ofi4j", name -> new TreeMap<>())
                    .put(size, row.path(measure.field()).asDouble());
            for (Rival rival : rivals) {
                lines.computeIfAbsent(rival.title, name -> new TreeMap<>())
                        .put(size, Heat.versus(row, rival).path(measure.field()).asDouble());
            }
        }
        return new Plot.Panel(title, lines);
    }

    private Heat run(List<Goal> goals, Measure measure, List<Long> sizes, String pace)
            throws IOException, InterruptedException {
        Heat heat = Heat.run(measure.benchmark, goals.get(0).target(), sizes, rivals(goals, measure), pace, log());
        failures += heat.failed() ? 1 : 0;
        return heat;
    }

    private List<Rival> rivals(List<Goal> goals, Measure measure) {
        boolean withFloor = !noFloors && measure != Measure.WRITE_BANDWIDTH;
        return Stream.concat(
                        goals.stream().map(Goal::rival),
                        withFloor ? Stream.of(goals.get(0).floor()) : Stream.empty())
                .filter(rival -> rival.whyUnavailable().isEmpty())
                .toList();
    }

    private double warmUp() {
        return Math.min(LONGEST_WARM_UP, WARM_UP_ROUNDS * seconds);
    }

    private static String pace(int rounds, double seconds, double warmUp) {
        return "--rounds " + rounds + " --seconds " + (float) seconds + " --warm-up " + (float) warmUp;
    }

    private void writeJson(Scoreboard board) throws IOException {
        if (json != null) {
            Json.write(
                    json, Stream.concat(board.rows().stream(), plotted.stream()).toList());
        }
    }
}
