package org.ofi4j.bench.workload;

import static org.ofi4j.bench.runner.Arguments.require;

import org.ofi4j.Capabilities;
import org.ofi4j.Domain;
import org.ofi4j.Limit;
import org.ofi4j.bench.peers.WorkloadSpec;
import org.ofi4j.bench.runner.ControlChannel;
import org.ofi4j.bench.runner.Workload;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code ofi4j bench pingpong}. */
@Command(name = "pingpong", sortOptions = false, description = "Measures the one-way latency of a message.")
public final class PingPongCommand extends TimedCommand {
    @Option(names = "--blocking", description = "Sleeps in await, instead of polling.")
    boolean blocking;

    PingPongCommand() {
        super(64, "blocking", "verify");
    }

    @Override
    void checkWorkload(Capabilities capabilities) {
        checkSizes(capabilities, Limit.MESSAGE_SIZE, "a message", 2);
    }

    @Override
    Workload workload(Domain domain, ControlChannel control) throws InterruptedException {
        return new PingPong(domain, control, blocking, verify);
    }

    @Override
    WorkloadSpec peerWorkload() {
        require(!blocking, "--versus cannot go with --blocking: the peers poll");
        return new WorkloadSpec(WorkloadSpec.Kind.PINGPONG, 1);
    }
}
