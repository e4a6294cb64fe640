package org.ofi4j.bench;

import static org.ofi4j.bench.Arguments.require;
import static org.ofi4j.bench.Arguments.requireRange;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Capabilities;
import org.ofi4j.Feature;
import org.ofi4j.Limit;
import org.ofi4j.bench.RmaPlan.Verb;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code ofi4j bench rma-bw}. */
@Command(name = "rma-bw", sortOptions = false, description = "Measures the bandwidth of writes or reads.")
final class RmaCommand extends TimedCommand {
    private static final int MOST_ENDPOINTS = 64;

    @Option(names = "--op", paramLabel = "OP", description = "write, writedata or read. Default: write.")
    String operation = "write";

    @Option(names = "--endpoints", paramLabel = "N", description = "Endpoints on each side, up to 64. Default: 1.")
    int endpoints = 1;

    @Option(names = "--window", paramLabel = "N", description = "Operations in flight on each endpoint. Default: 64.")
    int window = WINDOW;

    @Option(names = "--post-list", paramLabel = "N", description = "Posts for each doorbell. Default: 1.")
    int postList = 1;

    @Option(names = "--depth", paramLabel = "N", description = "Each endpoint's transmit depth. Default: enough.")
    @Nullable
    Integer depth;

    @Option(names = "--high-pps", description = "Gives each write EFA's hint for bursts of small ones.")
    boolean highPps;

    @Option(names = "--solicited", description = "Makes each write with data use a receive.")
    boolean solicited;

    @Override
    long defaultSize() {
        return 1 << 20;
    }

    @Override
    void checkGame(Capabilities capabilities) {
        require(
                List.of("write", "writedata", "read").contains(operation),
                "--op must be write, writedata or read, not '" + operation + "'");
        requireRange("--endpoints", endpoints, 1, MOST_ENDPOINTS);
        requireRange("--window", window, 1, MOST_WINDOW);
        requireFeature(capabilities, Feature.RMA, "rma-bw");
        RmaPlan plan = plan(capabilities);
        requireRange("--depth", plan.depth(), 1, Math.min(2 * MOST_WINDOW - 2, mostDepth(capabilities)));
        require(postList >= 1, "--post-list must be at least 1, not " + postList);
        require(postList <= window, "--post-list " + postList + " is above the window of " + window);
        require(postList <= plan.depth(), "--post-list " + postList + " is above the depth of " + plan.depth());
        if (highPps) {
            require(plan.verb() != Verb.READ, "--high-pps is a hint for writes, not for reads");
            requireFeature(capabilities, Feature.EFA, "--high-pps");
        }
        if (solicited) {
            require(plan.verb() == Verb.WRITEDATA, "--solicited belongs to --op writedata");
            requireFeature(capabilities, Feature.SOLICITED_WRITES, "--solicited");
        }
        checkSizes(capabilities, Limit.RMA_SIZE, "a write or read", (long) endpoints * window);
    }

    private static long mostDepth(Capabilities capabilities) {
        return capabilities.limit(Limit.TRANSMIT_DEPTH);
    }

    private RmaPlan plan(Capabilities capabilities) {
        return new RmaPlan(
                Verb.valueOf(operation.toUpperCase(Locale.ROOT)),
                endpoints,
                window,
                postList,
                depth == null ? (int) Math.min(window + RmaPlan.LAPS_AHEAD, mostDepth(capabilities)) : depth,
                highPps,
                solicited,
                verify);
    }

    @Override
    Game game(Party party) throws InterruptedException {
        return new Rma(party, plan(party.domain().capabilities()));
    }

    @Override
    Workload workload() {
        require(
                !operation.equals("writedata") && endpoints == 1 && postList == 1 && depth == null && !highPps,
                "--versus has only plain writes and reads, on one endpoint");
        return new Workload(operation.equals("read") ? Workload.Kind.READ : Workload.Kind.WRITE, window);
    }

    @Override
    Map<String, Object> settings() {
        return Map.of(
                "op", operation,
                "endpoints", endpoints,
                "window", window,
                "post_list", postList,
                "high_pps", highPps,
                "solicited", solicited,
                "verify", verify);
    }
}
