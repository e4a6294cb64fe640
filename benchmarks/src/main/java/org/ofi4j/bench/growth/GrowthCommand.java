package org.ofi4j.bench.growth;

import static org.ofi4j.bench.runner.Arguments.require;
import static org.ofi4j.bench.runner.Arguments.requireRange;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.ofi4j.Capabilities;
import org.ofi4j.Domain;
import org.ofi4j.Feature;
import org.ofi4j.bench.runner.RoundOptions;
import org.ofi4j.bench.runner.TargetCommand;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code ofi4j bench growth}. */
@Command(name = "growth", sortOptions = false, description = "Measures how time and memory grow with a program's size.")
public final class GrowthCommand extends TargetCommand {
    private static final List<String> PARTS = List.of("endpoints", "tags", "unexpected", "regions", "peers");
    private static final int MIN_MEMBERS = 10;
    private static final int MAX_MEMBERS = 100_000;
    private static final int MAX_PEERS = 4000;
    private static final int MAX_IDLE_PEER_ROUNDS = 21;
    private static final String LABELS = "%-20s %-19s ";

    @Option(
            names = "--of",
            split = ",",
            paramLabel = "WHAT",
            description = "Some of endpoints, tags, unexpected, regions and peers. Default: all.")
    private List<String> parts = new ArrayList<>(PARTS);

    @Option(names = "--most", paramLabel = "N", description = "The most tags, messages or regions. Default: 10000.")
    private int maxMembers = 10_000;

    @Option(names = "--peers", paramLabel = "N", description = "The most peers. Default: 1000.")
    private int maxPeers = 1000;

    @Mixin
    private RoundOptions rounds = new RoundOptions(21, 0.02);

    @Override
    protected void measure() throws IOException {
        require(
                !parts.isEmpty() && PARTS.containsAll(parts),
                "--of takes some of " + String.join(", ", PARTS) + ", not '" + String.join(",", parts) + "'");
        requireRange("--most", maxMembers, MIN_MEMBERS, MAX_MEMBERS);
        requireRange("--peers", maxPeers, 2, MAX_PEERS);
        rounds.check(1);
        Capabilities capabilities;
        try (Domain domain = Domain.open(target)) {
            capabilities = domain.capabilities();
        }
        out().println("growth on " + target + ", both sides on one thread");
        out().printf(LABELS, "among", "one");
        out().printf("%4s %7s %7s %9s %9s %7s%n", "few", "many", "in use", "few, ns", "many, ns", "ratio");
        for (GrowthCase each : GrowthCase.values()) {
            Optional<Feature> missing = each.missingFeature(capabilities);
            if (parts.contains(each.part) && missing.isPresent()) {
                out().printf(LABELS + "skipped: the target lacks %s%n", each.members, each.operation, missing.get());
            } else if (parts.contains(each.part)) {
                new GrowthComparison(target, each, rounds)
                        .run(each.many(capabilities, maxMembers, maxPeers))
                        .forEach(cost -> report(each, cost));
            }
        }
        if (parts.contains("peers")) {
            report(IdlePeers.measure(target, Math.min(rounds.count, MAX_IDLE_PEER_ROUNDS)));
        }
    }

    private void report(GrowthCase measured, GrowthComparison.Cost cost) {
        ObjectNode row = addRow().put("among", measured.members).put("operation", measured.operation);
        row.put("few", GrowthCase.FEW).put("many", cost.many()).put("in_use", cost.inUse());
        row.put("few_ns", cost.fewNanos()).put("many_ns", cost.manyNanos()).put("ratio", cost.ratio());
        out().printf(LABELS, measured.members, measured.operation);
        out().printf(Locale.ROOT, "%4d %7d %7d ", GrowthCase.FEW, cost.many(), cost.inUse());
        out().printf(Locale.ROOT, "%9.0f %9.0f %7.2f%n", cost.fewNanos(), cost.manyNanos(), cost.ratio());
    }

    private void report(MemoryFootprint peer) {
        long totalBytes = peer.heapBytes() + peer.directBytes() + peer.sharedBytes();
        ObjectNode row = addRow().put("idle_peer_bytes", totalBytes).put("heap_bytes", peer.heapBytes());
        row.put("direct_bytes", peer.directBytes()).put("shared_bytes", peer.sharedBytes());
        out().println("an idle peer: " + kib(totalBytes) + " KiB (heap " + kib(peer.heapBytes()) + ", direct and C "
                + kib(peer.directBytes()) + ", shared " + kib(peer.sharedBytes()) + ")");
    }

    private static String kib(long bytes) {
        return String.format(Locale.ROOT, "%.1f", bytes / 1024.0);
    }
}
