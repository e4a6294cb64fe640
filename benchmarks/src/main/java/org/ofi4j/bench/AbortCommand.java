package org.ofi4j.bench;

import static org.ofi4j.bench.Arguments.require;
import static org.ofi4j.bench.Arguments.requireRange;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Capabilities;
import org.ofi4j.Feature;
import org.ofi4j.Limit;
import org.ofi4j.bench.AbortPlan.Mode;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code ofi4j bench mr-abort}. */
@Command(
        name = "mr-abort",
        sortOptions = false,
        description = "Closes regions under operations, and reports how they end and how soon.")
final class AbortCommand extends TwoPartyCommand {
    private static final int MOST_REGIONS = 8192;
    /** A round's successes are one bit each in one exchange. */
    private static final int MOST_OPERATIONS = 1 << 17;

    private static final int MOST_ENDPOINTS = 64;
    private static final int MOST_ROUNDS = 1000;

    @Option(names = "--mode", paramLabel = "MODE", description = "abort, partial, send or tagged. Default: abort.")
    String mode = "abort";

    @Option(names = "--op", paramLabel = "OP", description = "write, writedata or read. Default: write.")
    @Nullable
    String operation;

    @Option(names = "--close", paramLabel = "SIDE", description = "initiator or target. Default: initiator.")
    String side = "initiator";

    @Option(
            names = "--order",
            paramLabel = "ORDER",
            description = "Of the closes: reverse or random. Default: reverse.")
    String order = "reverse";

    @Option(names = "--seed", paramLabel = "N", description = "Decides the random order. Default: 1.")
    long seed = 1;

    @Option(names = "--regions", paramLabel = "N", description = "Regions that close, up to 8192. Default: 8192.")
    int regions = MOST_REGIONS;

    @Option(names = "--ops-per-region", paramLabel = "N", description = "Operations on each region. Default: 1.")
    int perRegion = 1;

    @Option(names = "--endpoints", paramLabel = "N", description = "Endpoints on each side, up to 64. Default: 1.")
    int endpoints = 1;

    @Option(
            names = "--size",
            split = ",",
            defaultValue = "4K",
            converter = Arguments.Size.class,
            paramLabel = "BYTES",
            description = "The operations' sizes, such as 64,8K,1M. Default: 4K.")
    List<Long> sizes = new ArrayList<>();

    @Option(
            names = "--teardown",
            paramLabel = "FIRST",
            description = "What closes first in the end: regions or endpoints. Default: regions.")
    String teardown = "regions";

    @Option(names = "--high-pps", description = "Gives each write EFA's hint for bursts of small ones.")
    boolean highPps;

    @Option(names = "--verify", description = "Checks every byte of each operation that succeeds.")
    boolean verify;

    @Option(names = "--rounds", paramLabel = "N", description = "Rounds for each size. Default: 5.")
    int rounds = 5;

    @Override
    void check(Capabilities capabilities) {
        requireOneOf("--mode", mode, "abort", "partial", "send", "tagged");
        requireOneOf("--op", verb(), "write", "writedata", "read");
        requireOneOf("--close", side, "initiator", "target");
        requireOneOf("--order", order, "reverse", "random");
        requireOneOf("--teardown", teardown, "regions", "endpoints");
        requireRange("--regions", regions, 1, MOST_REGIONS);
        requireRange("--ops-per-region", perRegion, 1, MOST_OPERATIONS);
        requireRange("--endpoints", endpoints, 1, MOST_ENDPOINTS);
        requireRange("--rounds", rounds, 1, MOST_ROUNDS);
        require(!sizes.isEmpty(), "--size needs at least one size");
        for (long size : sizes) {
            checkCombination(plan(size), capabilities);
        }
    }

    private void checkCombination(AbortPlan plan, Capabilities capabilities) {
        long operations = (long) plan.regions() * perRegion;
        require(operations <= MOST_OPERATIONS, "a round has at most 131072 operations, not " + operations);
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
        requireRange("--size on " + target, plan.size(), 1, Math.min(limit, Arguments.LARGEST_SIZE));
        long slots = Math.max(plan.slots(), plan.sends() ? endpoints : 0);
        require(
                !verify || slots * plan.size() <= Arguments.LARGEST_SIZE,
                "--verify gives each operation its own bytes, at most 1G in all: lower --regions or --size");
    }

    private static void requireOneOf(String option, String value, String... choices) {
        require(
                List.of(choices).contains(value),
                option + " must be one of " + String.join(", ", choices) + ", not '" + value + "'");
    }

    private String verb() {
        return operation == null ? "write" : operation;
    }

    private AbortPlan plan(long size) {
        return new AbortPlan(
                Mode.valueOf(mode.toUpperCase(Locale.ROOT)),
                RmaPlan.Verb.valueOf(verb().toUpperCase(Locale.ROOT)),
                side.equals("target"),
                order.equals("random"),
                seed,
                regions,
                perRegion,
                endpoints,
                size,
                verify,
                highPps,
                teardown.equals("endpoints"));
    }

    @Override
    List<Map<String, Object>> lead(Party party) throws InterruptedException {
        AbortPlan first = plan(sizes.get(0));
        // Only the side that closes knows whether its close can abort.
        boolean targetAborts = party.exchange()[0] != 0;
        boolean aborts = first.targetCloses()
                ? targetAborts
                : party.domain().capabilities().closeAbortsTransmits();
        AbortReport.printHeading(out(), target, first, rounds, aborts);
        List<Map<String, Object>> rows = new ArrayList<>();
        for (long size : sizes) {
            AbortInitiator initiator = new AbortInitiator(party, plan(size));
            List<AbortInitiator.Round> seen = new ArrayList<>();
            initiator.reuse();
            for (int round = 0; round < rounds; round++) {
                seen.add(initiator.round(round));
                initiator.reuse();
            }
            long teardownNanos = Math.max(initiator.tearDown(), party.exchange()[0]);
            AbortReport report = new AbortReport(plan(size), seen, teardownNanos, aborts);
            report.print(out());
            rows.add(report.row());
        }
        return rows;
    }

    @Override
    void follow(Party party) throws InterruptedException {
        party.exchange(party.domain().capabilities().closeAbortsRemoteAccess() ? 1L : 0L);
        for (long size : sizes) {
            AbortTarget follower = new AbortTarget(party, plan(size));
            follower.reuse();
            for (int round = 0; round < rounds; round++) {
                follower.round(round);
                follower.reuse();
            }
            party.exchange(follower.tearDown());
        }
    }
}
