package org.ofi4j.bench;

import java.util.Map;
import org.ofi4j.Capabilities;
import org.ofi4j.Limit;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code ofi4j bench rate}. */
@Command(name = "rate", sortOptions = false, description = "Measures the rate and bandwidth of a stream of messages.")
final class RateCommand extends TimedCommand {
    @Option(names = "--window", paramLabel = "N", description = "Messages between two answers. Default: 64.")
    int window = WINDOW;

    @Option(names = "--more", description = "Posts each window as one batch.")
    boolean more;

    @Override
    void checkGame(Capabilities capabilities) {
        Arguments.requireRange("--window", window, 1, MOST_WINDOW);
        long depth = Math.min(capabilities.limit(Limit.TRANSMIT_DEPTH), capabilities.limit(Limit.RECEIVE_DEPTH));
        Arguments.require(window <= depth, "--window " + window + " is above " + target + "'s depth of " + depth);
        checkSizes(capabilities, Limit.MESSAGE_SIZE, "a message", window);
    }

    @Override
    Game game(Party party) throws InterruptedException {
        return new Rate(party, window, more, verify);
    }

    @Override
    Workload workload() {
        return new Workload(more ? Workload.Kind.RATE_MORE : Workload.Kind.RATE, window);
    }

    @Override
    Map<String, Object> settings() {
        return Map.of("window", window, "more", more, "verify", verify);
    }
}
