package org.ofi4j.bench.workload;

import static org.ofi4j.bench.runner.Arguments.require;
import static org.ofi4j.bench.runner.Arguments.requireRange;

import org.ofi4j.Capabilities;
import org.ofi4j.Domain;
import org.ofi4j.Limit;
import org.ofi4j.bench.peers.WorkloadSpec;
import org.ofi4j.bench.runner.ControlChannel;
import org.ofi4j.bench.runner.Workload;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code ofi4j bench rate}. */
@Command(name = "rate", sortOptions = false, description = "Measures the rate and bandwidth of a stream of messages.")
public final class RateCommand extends TimedCommand {
    @Option(names = "--window", paramLabel = "N", description = "Messages between two answers. Default: 64.")
    int window = DEFAULT_WINDOW;

    @Option(names = "--more", description = "Posts each window as one batch.")
    boolean more;

    RateCommand() {
        super(64, "window", "more", "verify");
    }

    @Override
    void checkWorkload(Capabilities capabilities) {
        requireRange("--window", window, 1, MAX_WINDOW);
        long depth = Math.min(capabilities.limit(Limit.TRANSMIT_DEPTH), capabilities.limit(Limit.RECEIVE_DEPTH));
        require(window <= depth, "--window " + window + " is above " + target + "'s depth of " + depth);
        checkSizes(capabilities, Limit.MESSAGE_SIZE, "a message", window);
    }

    @Override
    Workload workload(Domain domain, ControlChannel control) throws InterruptedException {
        return new Rate(domain, control, window, more, verify);
    }

    @Override
    WorkloadSpec peerWorkload() {
        return new WorkloadSpec(more ? WorkloadSpec.Kind.RATE_MORE : WorkloadSpec.Kind.RATE, window);
    }
}
