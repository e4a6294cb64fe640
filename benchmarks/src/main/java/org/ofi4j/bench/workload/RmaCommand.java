package org.ofi4j.bench.workload;

import static org.ofi4j.bench.runner.Arguments.choice;
import static org.ofi4j.bench.runner.Arguments.require;
import static org.ofi4j.bench.runner.Arguments.requireRange;

import org.jspecify.annotations.Nullable;
import org.ofi4j.Capabilities;
import org.ofi4j.Domain;
import org.ofi4j.Feature;
import org.ofi4j.Limit;
import org.ofi4j.bench.peers.WorkloadSpec;
import org.ofi4j.bench.runner.ControlChannel;
import org.ofi4j.bench.runner.Workload;
import org.ofi4j.bench.workload.RmaPlan.Verb;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code ofi4j bench rma-bw}. */
@Command(name = "rma-bw", sortOptions = false, description = "Measures the bandwidth of writes or reads.")
public final class RmaCommand extends TimedCommand {
    private static final int MAX_ENDPOINTS = 64;

    @Option(names = "--op", paramLabel = "OP", description = "write, writedata or read. Default: write.")
    String operation = "write";

    @Option(names = "--endpoints", paramLabel = "N", description = "Endpoints on each side, up to 64. Default: 1.")
    int endpoints = 1;

    @Option(names = "--window", paramLabel = "N", description = "Operations in flight on each endpoint. Default: 64.")
    int window = DEFAULT_WINDOW;

    @Option(names = "--post-list", paramLabel = "N", description = "Posts for each doorbell. Default: 1.")
    int postList = 1;

    @Option(names = "--depth", paramLabel = "N", description = "Each endpoint's transmit depth. Default: enough.")
    private @Nullable Integer depth;

    @Option(names = "--high-pps", description = "Gives each write EFA's hint for bursts of small ones.")
    boolean highPps;

    @Option(names = "--solicited", description = "Makes each write with data use a receive.")
    boolean solicited;

    RmaCommand() {
        super(1 << 20, "op", "endpoints", "window", "post-list", "high-pps", "solicited", "verify");
    }

    @Override
    void checkWorkload(Capabilities capabilities) {
        requireRange("--endpoints", endpoints, 1, MAX_ENDPOINTS);
        requireRange("--window", window, 1, MAX_WINDOW);
        requireFeature(capabilities, Feature.RMA, "rma-bw");
        RmaPlan plan = plan(capabilities);
        long maxDepth = capabilities.limit(Limit.TRANSMIT_DEPTH);
        requireRange("--depth", plan.depth(), 1, Math.min(2 * MAX_WINDOW - 2, maxDepth));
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

    private RmaPlan plan(Capabilities capabilities) {
        int enough = (int) Math.min(window + RmaPlan.WINDOWS_AHEAD, capabilities.limit(Limit.TRANSMIT_DEPTH));
        Verb verb = choice("--op", operation, Verb.values());
        int chosenDepth = depth == null ? enough : depth;
        return new RmaPlan(verb, endpoints, window, postList, chosenDepth, highPps, solicited, verify);
    }

    @Override
    Workload workload(Domain domain, ControlChannel control) throws InterruptedException {
        return new Rma(domain, control, plan(domain.capabilities()));
    }

    @Override
    WorkloadSpec peerWorkload() {
        require(
                !operation.equals("writedata") && endpoints == 1 && postList == 1 && depth == null && !highPps,
                "--versus has only plain writes and reads, on one endpoint");
        return new WorkloadSpec(operation.equals("read") ? WorkloadSpec.Kind.READ : WorkloadSpec.Kind.WRITE, window);
    }
}
