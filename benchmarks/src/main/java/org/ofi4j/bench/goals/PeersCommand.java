package org.ofi4j.bench.goals;

import static org.ofi4j.bench.runner.Arguments.require;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.ofi4j.bench.goals.Goal.Measure;
import org.ofi4j.bench.peers.PeerProgram;
import org.ofi4j.bench.report.Plot;
import org.ofi4j.bench.runner.BenchmarkCommand;
import org.ofi4j.bench.runner.RoundOptions;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code ofi4j bench peers}. */
@Command(name = "peers", sortOptions = false, description = "Judges each target beside its peers, and draws plots.")
public final class PeersCommand extends BenchmarkCommand {
    private static final List<String> ROWS = Goal.ALL.stream().map(Goal::name).toList();
    private static final List<String> GROUPS = List.of("latency", "rate", "bandwidth");
    private static final String SIZES = "64,512,4K,32K,256K,1M,4M";
    /** A message of efa-direct is one packet. */
    private static final String PACKET_SIZES = "64,256,1K,4K,8K";

    private static final int WARM_UP_ROUNDS = 25;
    /** A plot's rounds and warm-up are shorter than the table's by these factors. */
    private static final int PLOT_ROUND_DIVISOR = 5;

    private static final int PLOT_WARM_UP_DIVISOR = 2;
    private static final double MAX_WARM_UP_SECONDS = 10;

    @Option(
            names = "--rows",
            split = ",",
            paramLabel = "ROW",
            description = "Some of tcp, soft, shm, jucx, java-tcp, java-shm and aeron. Default: all.")
    List<String> names = new ArrayList<>(ROWS);

    @Option(names = "--measures", split = ",", paramLabel = "MEASURE", description = "Of latency,rate,bandwidth.")
    List<String> groups = new ArrayList<>(GROUPS);

    @Option(names = "--no-floors", description = "Leaves out the bare socket and the bare ring.")
    boolean noFloors;

    @Option(names = "--plots", paramLabel = "FOLDER", description = "Where to draw. Default: build/plots.")
    Path plots = Path.of("build", "plots");

    @Option(names = "--no-plots", description = "Measures only the table.")
    boolean noPlots;

    @Mixin
    RoundOptions rounds = new RoundOptions(9, 0.2);

    @Option(names = "--strict", description = "Exits with 1 unless every chosen goal is reached.")
    boolean strict;

    private int failedRuns;

    @Override
    protected void measure() throws IOException {
        // One target's goals share their runs.
        Collection<List<Goal>> byTarget = chosenGoals().stream()
                .collect(Collectors.groupingBy(Goal::target, LinkedHashMap::new, Collectors.toList()))
                .values();
        GoalTable table = new GoalTable(rows);
        for (List<Goal> goals : byTarget) {
            for (Measure measure : chosenMeasures(goals.get(0))) {
                String timing = timing(rounds.count, rounds.seconds, warmUpSeconds());
                BenchmarkRun run = run(goals, measure, "--size " + measure.sizeBytes + timing);
                goals.forEach(goal -> table.judge(goal, measure, run));
                table.showFloor(goals.get(0), measure, run);
            }
        }
        table.print(out());
        writeRows();
        if (!noPlots) {
            draw(Measure.LATENCY, "One-way latency, µs", byTarget);
            draw(Measure.BANDWIDTH, "Bandwidth, MB/s", byTarget);
            writeRows();
        }
        if (failedRuns > 0 || (strict && !table.allReached())) {
            throw new IllegalStateException(failedRuns > 0 ? failedRuns + " runs failed" : "not every goal is reached");
        }
    }

    private List<Goal> chosenGoals() {
        require(ROWS.containsAll(names), "--rows takes some of " + ROWS + ", not " + names);
        require(GROUPS.containsAll(groups), "--measures takes some of " + GROUPS + ", not " + groups);
        rounds.check(RoundOptions.MIN_ROUNDS);
        List<Goal> goals = Goal.ALL.stream()
                .filter(goal ->
                        names.contains(goal.name()) && !chosenMeasures(goal).isEmpty())
                .toList();
        require(!goals.isEmpty(), "these --rows have no goal for these --measures");
        if (!noPlots) {
            try {
                Files.createDirectories(plots);
            } catch (IOException e) {
                throw new IllegalArgumentException("--plots needs a folder, and cannot make " + plots + ": " + e, e);
            }
        }
        for (PeerProgram peer : goals.stream().map(Goal::peer).distinct().toList()) {
            peer.whyUnavailable().ifPresent(why -> err().println("SKIPPED: " + peer.title + ": " + why));
        }
        return goals;
    }

    private List<Measure> chosenMeasures(Goal goal) {
        return goal.ratios().keySet().stream()
                .filter(measure -> groups.contains(measure.group))
                .toList();
    }

    private void draw(Measure kind, String title, Collection<List<Goal>> byTarget) throws IOException {
        if (!groups.contains(kind.group)) {
            return;
        }
        String timing = timing(
                RoundOptions.MIN_ROUNDS, rounds.seconds / PLOT_ROUND_DIVISOR, warmUpSeconds() / PLOT_WARM_UP_DIVISOR);
        List<Plot.Panel> panels = new ArrayList<>();
        for (List<Goal> goals : byTarget) {
            Goal first = goals.get(0);
            boolean writes = kind == Measure.BANDWIDTH && first.ratios().containsKey(Measure.WRITE_BANDWIDTH);
            Measure measure = writes ? Measure.WRITE_BANDWIDTH : kind;
            String sizes = writes || first.ratios().containsKey(Measure.BANDWIDTH) ? SIZES : PACKET_SIZES;
            Map<String, Map<Long, Double>> lines = new LinkedHashMap<>();
            for (JsonNode row : run(goals, measure, "--size " + sizes + timing).rows()) {
                rows.add(row);
                addPoint(lines, "ofi4j", row, row.path(measure.field));
                for (PeerProgram peer : peers(goals, measure)) {
                    addPoint(
                            lines,
                            peer.title,
                            row,
                            BenchmarkRun.versus(row, peer).path(measure.field));
                }
            }
            if (!lines.isEmpty()) {
                panels.add(new Plot.Panel(first.target() + (writes ? " (writes)" : ""), lines));
            }
        }
        if (!panels.isEmpty()) {
            out().println("drew " + Files.writeString(plots.resolve(kind.group + ".svg"), Plot.draw(title, panels)));
            out().flush();
        }
    }

    private static void addPoint(Map<String, Map<Long, Double>> lines, String name, JsonNode row, JsonNode figure) {
        lines.computeIfAbsent(name, absent -> new TreeMap<>())
                .put(row.path("size").asLong(), figure.asDouble());
    }

    private BenchmarkRun run(List<Goal> goals, Measure measure, String options) throws IOException {
        StringJoiner versus = new StringJoiner(",", " --versus ", "").setEmptyValue("");
        peers(goals, measure).forEach(peer -> versus.add(peer.id));
        String arguments = measure.benchmark + " --on " + goals.get(0).target() + versus + " " + options;
        BenchmarkRun run = BenchmarkRun.of(command.parent().userObject().getClass(), arguments, err());
        failedRuns += run.failed() ? 1 : 0;
        return run;
    }

    private List<PeerProgram> peers(List<Goal> goals, Measure measure) {
        List<PeerProgram> peers = new ArrayList<>(goals.stream().map(Goal::peer).toList());
        if (!noFloors && measure != Measure.WRITE_BANDWIDTH) {
            peers.add(goals.get(0).floor());
        }
        peers.removeIf(peer -> peer.whyUnavailable().isPresent());
        return peers;
    }

    private double warmUpSeconds() {
        return Math.min(MAX_WARM_UP_SECONDS, WARM_UP_ROUNDS * rounds.seconds);
    }

    private static String timing(int rounds, double seconds, double warmUpSeconds) {
        return " --rounds " + rounds + " --seconds " + (float) seconds + " --warm-up " + (float) warmUpSeconds;
    }
}
