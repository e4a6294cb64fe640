package org.ofi4j.bench.abort;

import static org.ofi4j.bench.runner.Arguments.choice;
import static org.ofi4j.bench.runner.Arguments.require;
import static org.ofi4j.bench.runner.Arguments.requireOneOf;
import static org.ofi4j.bench.runner.Arguments.requireRange;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Capabilities;
import org.ofi4j.Domain;
import org.ofi4j.Feature;
import org.ofi4j.Limit;
import org.ofi4j.bench.abort.AbortInitiator.Round;
import org.ofi4j.bench.abort.AbortPlan.Mode;
import org.ofi4j.bench.runner.Arguments;
import org.ofi4j.bench.runner.Arguments.Size;
import org.ofi4j.bench.runner.ControlChannel;
import org.ofi4j.bench.runner.RoundOptions;
import org.ofi4j.bench.runner.TwoProcessCommand;
import org.ofi4j.bench.workload.RmaPlan.Verb;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code ofi4j bench mr-abort}. */
@Command(name = "mr-abort", sortOptions = false, description = "Closes regions under operations, and times their ends.")
public final class AbortCommand extends TwoProcessCommand {
    private static final int MAX_REGIONS = 8192;
    /** A round's successes are one bit each in one exchange. */
    private static final int MAX_OPERATIONS = 1 << 17;

    private static final int MAX_ENDPOINTS = 64;

    @Option(names = "--mode", paramLabel = "MODE", description = "abort, partial, send or tagged. Default: abort.")
    String mode = "abort";

    @Option(names = "--op", paramLabel = "OP", description = "write, writedata or read. Default: write.")
    private @Nullable String operation;

    @Option(names = "--close", paramLabel = "SIDE", description = "initiator or target. Default: initiator.")
    String side = "initiator";

    @Option(names = "--order", paramLabel = "ORDER", description = "Closes in reverse (the default) or random order.")
    String order = "reverse";

    @Option(names = "--seed", paramLabel = "N", description = "Decides the random order. Default: 1.")
    long seed = 1;

    @Option(names = "--regions", paramLabel = "N", description = "Regions that close, up to 8192. Default: 8192.")
    int regions = MAX_REGIONS;

    @Option(names = "--ops-per-region", paramLabel = "N", description = "Operations on each region. Default: 1.")
    int perRegion = 1;

    @Option(names = "--endpoints", paramLabel = "N", description = "Endpoints on each side, up to 64. Default: 1.")
    int endpoints = 1;

    @Option(names = "--size", split = ",", converter = Size.class, paramLabel = "BYTES", description = "Default: 4K.")
    List<Long> sizes = new ArrayList<>(List.of(4096L));

    @Option(names = "--teardown", paramLabel = "FIRST", description = "Closes regions (default) or endpoints first.")
    String teardown = "regions";

    @Option(names = "--high-pps", description = "Gives each write EFA's hint for bursts of small ones.")
    boolean highPps;

    @Option(names = "--verify", description = "Checks every byte of each operation that succeeds.")
    boolean verify;

    @Option(names = "--rounds", paramLabel = "N", description = "Rounds for each size. Default: 5.")
    int rounds = 5;

    @Override
    protected void check(Capabilities capabilities) {
        requireOneOf("--close", side, List.of("initiator", "target"));
        requireOneOf("--order", order, List.of("reverse", "random"));
        requireOneOf("--teardown", teardown, List.of("regions", "endpoints"));
        requireRange("--regions", regions, 1, MAX_REGIONS);
        requireRange("--ops-per-region", perRegion, 1, MAX_OPERATIONS);
        requireRange("--endpoints", endpoints, 1, MAX_ENDPOINTS);
        requireRange("--rounds", rounds, 1, RoundOptions.MAX_ROUNDS);
        require(!sizes.isEmpty(), "--size needs at least one size");
        for (long sizeBytes : sizes) {
            checkCombination(plan(sizeBytes), capabilities);
        }
    }

    private void checkCombination(AbortPlan plan, Capabilities capabilities) {
        long operations = (long) plan.regions() * perRegion;
        require(operations <= MAX_OPERATIONS, "a round has at most 131072 operations, not " + operations);
        if (plan.sends()) {
            require(operation == null, "--op belongs to the modes abort and partial");
            require(!plan.targetCloses(), "--close target needs --mode abort: no close aborts a posted receive");
        } else {
            requireFeature(capabilities, Feature.RMA, "--mode " + mode);
        }
        if (plan.mode() == Mode.TAGGED) {
            requireFeature(capabilities, Feature.TAGGED, "--mode tagged");
        }
        require(
                plan.mode() != Mode.PARTIAL || !plan.targetCloses(),
                "--close target needs --mode abort: partial closes the initiator's regions");
        if (highPps) {
            require(!plan.sends() && !plan.reads(), "--high-pps is a hint for writes");
            requireFeature(capabilities, Feature.EFA, "--high-pps");
        }
        long limit = capabilities.limit(plan.sends() ? Limit.MESSAGE_SIZE : Limit.RMA_SIZE);
        requireRange("--size on " + target, plan.sizeBytes(), 1, Math.min(limit, Arguments.MAX_SIZE_BYTES));
        long slots = Math.max(plan.slots(), plan.sends() ? endpoints : 0);
        require(
                !verify || slots * plan.sizeBytes() <= Arguments.MAX_SIZE_BYTES,
                "--verify gives each operation its own bytes, at most 1G in all: lower --regions or --size");
    }

    private AbortPlan plan(long sizeBytes) {
        return new AbortPlan(
                choice("--mode", mode, Mode.values()),
                choice("--op", operation == null ? "write" : operation, Verb.values()),
                side.equals("target"),
                order.equals("random"),
                seed,
                regions,
                perRegion,
                endpoints,
                sizeBytes,
                verify,
                highPps,
                teardown.equals("endpoints"));
    }

    @Override
    protected void lead(Domain domain, ControlChannel control) throws InterruptedException {
        AbortPlan first = plan(sizes.get(0));
        // Only the side that closes knows whether its close can abort.
        boolean targetAborts = control.exchange()[0] != 0;
        boolean aborts =
                first.targetCloses() ? targetAborts : domain.capabilities().closeAbortsTransmits();
        AbortReport report = new AbortReport(out(), target, first, rounds, aborts);
        for (long sizeBytes : sizes) {
            AbortInitiator initiator = new AbortInitiator(domain, control, plan(sizeBytes));
            List<Round> seen = new ArrayList<>();
            initiator.checkReuse();
            for (int round = 0; round < rounds; round++) {
                seen.add(initiator.round(round));
                initiator.checkReuse();
            }
            long teardownNanos = Math.max(initiator.tearDown(), control.exchange()[0]);
            report.add(plan(sizeBytes), seen, teardownNanos, addRow());
        }
    }

    @Override
    protected void follow(Domain domain, ControlChannel control) throws InterruptedException {
        control.exchange(domain.capabilities().closeAbortsRemoteAccess() ? 1L : 0L);
        for (long sizeBytes : sizes) {
            AbortTarget follower = new AbortTarget(domain, control, plan(sizeBytes));
            follower.checkReuse();
            for (int round = 0; round < rounds; round++) {
                follower.round(round);
                follower.checkReuse();
            }
            control.exchange(follower.tearDown());
        }
    }
}
