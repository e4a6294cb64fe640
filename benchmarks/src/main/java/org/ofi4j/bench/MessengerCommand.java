package org.ofi4j.bench;

import static org.ofi4j.bench.Arguments.require;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.ofi4j.Capabilities;
import org.ofi4j.Feature;
import org.ofi4j.Limit;
import org.ofi4j.OperationKind;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code ofi4j bench messenger}. */
@Command(
        name = "messenger",
        sortOptions = false,
        description = "Measures a Messenger's bandwidth, by turns with the polling API's.")
final class MessengerCommand extends TwoPartyCommand {
    private static final int MOST_WINDOW = 512;
    private static final int WARM_UP_ROUNDS = 12;

    @Option(names = "--op", paramLabel = "OP", description = "send, write or read. Default: send.")
    String operation = "send";

    @Option(names = "--size", converter = Arguments.Size.class, paramLabel = "BYTES", description = "Default: 1M.")
    long size = 1 << 20;

    @Option(
            names = "--buffer",
            paramLabel = "KIND",
            description = "The messenger's buffer: direct, heap, or a view of an allocated region. Default: direct.")
    String bufferKind = "direct";

    @Option(names = "--window", paramLabel = "N", description = "Operations in flight, up to 512. Default: 64.")
    int window = TimedCommand.WINDOW;

    @Option(names = "--rounds", paramLabel = "N", description = "Rounds, at least 5. Default: 5.")
    int rounds = TimedCommand.FEWEST_ROUNDS;

    @Option(names = "--seconds", paramLabel = "S", description = "The length of a round. Default: 0.5.")
    double seconds = 0.5;

    @Override
    void check(Capabilities capabilities) {
        require(
                List.of("send", "write", "read").contains(operation),
                "--op must be send, write or read, not '" + operation + "'");
        Arguments.requireRange("--window", window, 1, MOST_WINDOW);
        TimedCommand.checkRounds(rounds, seconds);
        boolean sends = kind() == OperationKind.SEND;
        if (!sends) {
            requireFeature(capabilities, Feature.RMA, "--op " + operation);
        }
        long most = capabilities.limit(sends ? Limit.MESSAGE_SIZE : Limit.RMA_SIZE);
        require(size <= most, target + " takes at most " + most + " bytes in a " + operation + ", not " + size);
        require(
                List.of("direct", "heap", "view").contains(bufferKind),
                "--buffer must be direct, heap or view, not '" + bufferKind + "'");
        require(
                !bufferKind.equals("heap") || window * size <= Arguments.LARGEST_SIZE,
                "--buffer heap would copy above 1G for a window");
    }

    @Override
    List<Map<String, Object>> lead(Party party) throws IOException, InterruptedException {
        Match polling = party.match(pollingGame(party));
        ByteBuffer buffer = buffer(party);
        // The follower hears the laps of a messenger's trial, or 0 before one by polling, or nothing at the end.
        Contestant byMessenger = (bytes, laps) -> {
            party.exchange(laps);
            return stream(party, buffer, laps);
        };
        Contestant byPolling = (bytes, laps) -> {
            party.exchange(0);
            Trial trial = polling.run(bytes, laps);
            polling.end();
            return trial;
        };
        Report report = new Report(
                "messenger", Map.of("op", operation, "buffer", bufferKind, "window", window), List.of("polling"));
        report.printHeading(
                out(), target + (party.domain().capabilities().has(Feature.SIMULATED) ? ", in virtual time" : ""));
        long nanos = (long) (seconds * 1e9);
        long step = party.domain().capabilities().has(Feature.SIMULATED) ? Schedule.BY_THE_CLOCK : window;
        List<Result> results =
                new Schedule(rounds, nanos, WARM_UP_ROUNDS * nanos, step).run(size, List.of(byMessenger, byPolling));
        party.exchange();
        report.printRow(out(), results);
        return List.of(report.fields(results));
    }

    @Override
    void follow(Party party) throws InterruptedException {
        Match polling = party.match(pollingGame(party));
        ByteBuffer buffer = buffer(party);
        for (long[] order = party.hear(); order.length > 0; order = party.hear()) {
            if (order[0] == 0) {
                polling.follow(size);
            } else {
                stream(party, buffer, (int) order[0]);
            }
        }
    }

    private Trial stream(Party party, ByteBuffer buffer, int laps) throws InterruptedException {
        try (MessengerStream stream = new MessengerStream(party, kind(), window, buffer)) {
            return stream.run(laps);
        }
    }

    /** What {@code rate} or {@code rma-bw} would play. */
    private Game pollingGame(Party party) throws InterruptedException {
        if (kind() == OperationKind.SEND) {
            return new Rate(party, window, false, false);
        }
        RmaPlan.Verb verb = RmaPlan.Verb.valueOf(kind().name());
        return new Rma(party, new RmaPlan(verb, 1, window, 1, window + RmaPlan.LAPS_AHEAD, false, false, false));
    }

    private ByteBuffer buffer(Party party) {
        return switch (bufferKind) {
            case "heap" -> ByteBuffer.allocate((int) size);
            case "view" -> party.domain().allocate(Math.max(size, 1)).view(0, (int) size);
            default -> ByteBuffer.allocateDirect((int) size);
        };
    }

    private OperationKind kind() {
        return OperationKind.valueOf(operation.toUpperCase(Locale.ROOT));
    }
}
