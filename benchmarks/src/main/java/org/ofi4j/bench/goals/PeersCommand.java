package org.ofi4j.bench.goals;

import static org.ofi4j.bench.runner.Arguments.require;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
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
import org.ofi4j.bench.report.Plot;
import org.ofi4j.bench.runner.BenchmarkCommand;
import org.ofi4j.bench.runner.RoundOptions;
import org.ofi4j.bench.runner.ScheduleOptions;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code ofi4j bench peers}. */
@Command(name = "peers", sortOptions = false, description = "Judges each target beside its peers, and draws plots.")
public final class PeersCommand extends BenchmarkCommand {
    private static final List<String> ROWS = Goal.ALL.stream().map(Goal::name).toList();
    private static final List<String> GROUPS = List.of("latency", "rate", "bandwidth", "warm-up");
    private static final String SIZES = "64,512,4K,32K,256K,1M,4M";
    /** A message of efa-direct is one packet. */
    private static final String PACKET_SIZES = "64,256,1K,4K,8K";

    private static final double WARM_UP_SECONDS = 3;
    /** A run that shows when steady speed is reached warms up this many times as long, and outlasts the JIT. */
    private static final int STEADY_WARM_UP_FACTOR = 4;
    /** A plot's rounds are shorter than the table's by this factor. */
    private static final int PLOT_ROUND_DIVISOR = 5;

    @Option(
            names = "--rows",
            split = ",",
            paramLabel = "ROW",
            description = "Some of tcp, soft, soft-efa, shm, jucx, java-tcp, java-shm, java-default, aeron and"
                    + " messenger. Default: all.")
    List<String> names = new ArrayList<>(ROWS);

    @Option(names = "--measures", split = ",", paramLabel = "WHAT", description = "Of latency,rate,bandwidth,warm-up.")
    List<String> groups = new ArrayList<>(GROUPS);

    @Option(names = "--no-floors", description = "Leaves out the bare socket and the bare ring.")
    boolean noFloors;

    @Option(names = "--plots", paramLabel = "FOLDER", description = "Where to draw. Default: build/plots.")
    Path plots = Path.of("build", "plots");

    @Option(names = "--no-plots", description = "Measures only the table.")
    boolean noPlots;

    @Mixin
    RoundOptions rounds = new RoundOptions(9, 0.2);

    @Option(names = "--warm-up", paramLabel = "S", description = "Seconds before the first round. Default: 3.")
    double warmUpSeconds = WARM_UP_SECONDS;

    @Option(names = "--tuned", description = "Extends each warm-up until the JIT is quiet, and names the figures so.")
    boolean tuned;

    @Option(names = "--strict", description = "Exits with 1 unless every chosen goal is reached.")
    boolean strict;

    private int failedRuns;

    @Override
    protected void measure() throws IOException {
        // One target's goals share their runs.
        Collection<List<Goal>> byTarget = chosenGoals().stream()
                .collect(Collectors.groupingBy(Goal::target, LinkedHashMap::new, Collectors.toList()))
                .values();
        GoalTable table = new GoalTable(document, tuned);
        for (List<Goal> goals : byTarget) {
            for (Measure measure : chosenMeasures(goals.get(0))) {
                String timing = timing(rounds.count, rounds.seconds, warmUpSeconds, !tuned);
                BenchmarkRun run = run(goals.get(0), measure, peers(goals, measure), measure.sizeBytes + timing);
                goals.forEach(goal -> table.judge(goal, measure, run));
                table.showFloor(goals.get(0), measure, run);
            }
            if (hasWarmUpLines(goals.get(0))) {
                measureWarmUp(goals.get(0), table);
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
        ScheduleOptions.checkWarmUp(warmUpSeconds);
        List<Goal> goals = Goal.ALL.stream()
                .filter(goal -> names.contains(goal.name()))
                .filter(goal -> !chosenMeasures(goal).isEmpty() || hasWarmUpLines(goal))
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
                .map(Goal::peer)
                .distinct()
                .filter(peer -> peer.whyUnavailable() != null)
                .forEach(peer -> err().println("SKIPPED: " + peer.title() + ": " + peer.whyUnavailable()));
        return goals;
    }

    private List<Measure> chosenMeasures(Goal goal) {
        return goal.ratios().keySet().stream()
                .filter(measure -> groups.contains(measure.group))
                .toList();
    }

    private boolean hasWarmUpLines(Goal goal) {
        return groups.contains("warm-up") && !goal.isOfMessenger();
    }

    /** These runs have no peers, during whose turns our compiler would have a core to itself. */
    private void measureWarmUp(Goal goal, GoalTable table) throws IOException {
        double seconds = Math.min(RoundOptions.MAX_SECONDS, STEADY_WARM_UP_FACTOR * warmUpSeconds);
        for (Measure measure : List.of(Measure.LATENCY, Measure.RATE)) {
            String options = measure.sizeBytes + timing(rounds.count, rounds.seconds, seconds, false);
            table.showWarmUp(goal.target(), measure, run(goal, measure, List.of(), options));
        }
    }

    private void draw(Measure kind, String title, Collection<List<Goal>> byTarget) throws IOException {
        if (!groups.contains(kind.group)) {
            return;
        }
        String timing = timing(RoundOptions.MIN_ROUNDS, rounds.seconds / PLOT_ROUND_DIVISOR, warmUpSeconds, !tuned);
        List<Plot.Panel> panels = new ArrayList<>();
        for (List<Goal> goals : byTarget) {
            Goal first = goals.get(0);
            if (first.isOfMessenger()) {
                continue;
            }
            boolean writes = kind == Measure.BANDWIDTH && first.ratios().containsKey(Measure.WRITE_BANDWIDTH);
            Measure measure = writes ? Measure.WRITE_BANDWIDTH : kind;
            String sizes = writes || first.ratios().containsKey(Measure.BANDWIDTH) ? SIZES : PACKET_SIZES;
            Map<String, Map<Long, Double>> lines = new LinkedHashMap<>();
            List<Baseline> peers = peers(goals, measure);
            for (JsonNode row : run(first, measure, peers, sizes + timing).rows()) {
                rows.add(((ObjectNode) row).put("tuned", tuned));
                addPoint(lines, "ofi4j", row, row.path(measure.field));
                peers.forEach(
                        peer -> addPoint(lines, peer.title(), row, peer.in(row).path(measure.field)));
            }
            if (!lines.isEmpty()) {
                panels.add(new Plot.Panel(first.target() + (writes ? " (writes)" : ""), lines));
            }
        }
        if (!panels.isEmpty()) {
            String svg = Plot.draw(title + (tuned ? ", tuned" : ""), panels);
            out().println("drew " + Files.writeString(plots.resolve(kind.group + ".svg"), svg));
            out().flush();
        }
    }

    private static void addPoint(Map<String, Map<Long, Double>> lines, String name, JsonNode row, JsonNode figure) {
        lines.computeIfAbsent(name, absent -> new TreeMap<>())
                .put(row.path("size").asLong(), figure.asDouble());
    }

    private BenchmarkRun run(Goal goal, Measure measure, List<Baseline> peers, String sizesAndTiming)
            throws IOException {
        StringJoiner versus = new StringJoiner(",", " --versus ", "").setEmptyValue("");
        peers.forEach(peer -> versus.add(peer.id()));
        String arguments = measure.benchmark + " --on " + goal.target() + versus + " --size " + sizesAndTiming;
        BenchmarkRun run = BenchmarkRun.of(command.parent().userObject().getClass(), arguments, err());
        failedRuns += run.failed() ? 1 : 0;
        return run;
    }

    /** What {@code --versus} is to name. The messenger benchmark brings its own baseline. */
    private List<Baseline> peers(List<Goal> goals, Measure measure) {
        List<Baseline> peers = new ArrayList<>(goals.stream().map(Goal::peer).toList());
        Baseline floor = goals.get(0).floor();
        if (floor != null && !noFloors && measure != Measure.WRITE_BANDWIDTH) {
            peers.add(floor);
        }
        peers.removeIf(peer -> peer.whyUnavailable() != null || peer.equals(Baseline.POLLING));
        return peers;
    }

    private static String timing(int rounds, double seconds, double warmUpSeconds, boolean fixed) {
        return " --rounds " + rounds + " --seconds " + (float) seconds + " --warm-up " + (float) warmUpSeconds
                + (fixed ? " --fixed-warm-up" : "");
    }
}
