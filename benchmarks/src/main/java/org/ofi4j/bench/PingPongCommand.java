package org.ofi4j.bench;

import java.util.Map;
import org.ofi4j.Capabilities;
import org.ofi4j.Limit;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code ofi4j bench pingpong}. */
@Command(name = PingPongCommand.NAME, sortOptions = false, description = "Measures the one-way latency of a message.")
final class PingPongCommand extends TimedCommand {
    static final String NAME = "pingpong";

    @Option(names = "--blocking", description = "Sleeps in await, instead of polling.")
    boolean blocking;

    @Override
    void checkGame(Capabilities capabilities) {
        checkSizes(capabilities, Limit.MESSAGE_SIZE, "a message", 2);
    }

    @Override
    Game game(Party party) throws InterruptedException {
        return new PingPong(party, blocking, verify);
    }

    @Override
    Workload workload() {
        Arguments.require(!blocking, "--versus cannot go with --blocking: the peers poll");
        return new Workload(Workload.Kind.PINGPONG, 1);
    }

    @Override
    Map<String, Object> settings() {
        return Map.of("blocking", blocking, "verify", verify);
    }
}
