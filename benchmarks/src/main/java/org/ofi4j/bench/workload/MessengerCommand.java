package org.ofi4j.bench.workload;

import static org.ofi4j.bench.runner.Arguments.require;
import static org.ofi4j.bench.runner.Arguments.requireOneOf;
import static org.ofi4j.bench.runner.Arguments.requireRange;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.ofi4j.Capabilities;
import org.ofi4j.Domain;
import org.ofi4j.Feature;
import org.ofi4j.Limit;
import org.ofi4j.OperationKind;
import org.ofi4j.bench.report.ResultTable;
import org.ofi4j.bench.report.Trial;
import org.ofi4j.bench.runner.Arguments;
import org.ofi4j.bench.runner.Arguments.Size;
import org.ofi4j.bench.runner.ControlChannel;
import org.ofi4j.bench.runner.RoundOptions;
import org.ofi4j.bench.runner.RoundScheduler;
import org.ofi4j.bench.runner.ScheduleOptions;
import org.ofi4j.bench.runner.TrialRunner;
import org.ofi4j.bench.runner.TwoProcessCommand;
import org.ofi4j.bench.runner.Workload;
import org.ofi4j.bench.runner.WorkloadRunner;
import org.ofi4j.bench.workload.RmaPlan.Verb;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code ofi4j bench messenger}. */
@Command(name = "messenger", sortOptions = false, description = "Measures a Messenger, by turns with the polling API.")
public final class MessengerCommand extends TwoProcessCommand {
    private static final int MAX_WINDOW = 512;
    private static final int WARM_UP_ROUNDS = 12;

    @Option(names = "--op", paramLabel = "OP", description = "send, write or read. Default: send.")
    String operation = "send";

    @Option(names = "--size", converter = Size.class, paramLabel = "BYTES", description = "Default: 1M.")
    long sizeBytes = 1 << 20;

    @Option(names = "--buffer", paramLabel = "KIND", description = "direct, heap or view. Default: direct.")
    String bufferKind = "direct";

    @Option(names = "--window", paramLabel = "N", description = "Operations in flight, up to 512. Default: 64.")
    int window = TimedCommand.DEFAULT_WINDOW;

    @Mixin
    private ScheduleOptions schedule = new ScheduleOptions(RoundOptions.MIN_ROUNDS, 0.5, WARM_UP_ROUNDS);

    @Override
    protected void check(Capabilities capabilities) {
        requireOneOf("--op", operation, List.of("send", "write", "read"));
        requireOneOf("--buffer", bufferKind, List.of("direct", "heap", "view"));
        requireRange("--window", window, 1, MAX_WINDOW);
        schedule.check();
        boolean sends = kind() == OperationKind.SEND;
        if (!sends) {
            requireFeature(capabilities, Feature.RMA, "--op " + operation);
        }
        requireSize(capabilities, sends ? Limit.MESSAGE_SIZE : Limit.RMA_SIZE, "a " + operation, sizeBytes);
        require(
                !bufferKind.equals("heap") || window * sizeBytes <= Arguments.MAX_SIZE_BYTES,
                "--buffer heap would copy above 1G for a window");
    }

    @Override
    protected void lead(Domain domain, ControlChannel control) throws IOException, InterruptedException {
        WorkloadRunner polling = new WorkloadRunner(control, pollingWorkload(domain, control));
        try (MessengerStream stream = new MessengerStream(domain, control, kind(), window, buffer(domain))) {
            // The follower gets the windows of a messenger's trial, or 0 before one by polling, or nothing at the end.
            TrialRunner byMessenger = (bytes, windows) -> {
                control.exchange(windows);
                return stream.run(windows);
            };
            TrialRunner byPolling = (bytes, windows) -> {
                control.exchange(0);
                Trial trial = polling.run(bytes, windows);
                polling.end();
                return trial;
            };
            ResultTable table =
                    table(domain, Map.of("op", operation, "buffer", bufferKind, "window", window), List.of("polling"));
            RoundScheduler scheduler = schedule.scheduler(domain, window);
            table.add(scheduler.run(sizeBytes, List.of(byMessenger, byPolling)), addRow());
            control.exchange();
        }
    }

    @Override
    protected void follow(Domain domain, ControlChannel control) throws IOException, InterruptedException {
        WorkloadRunner polling = new WorkloadRunner(control, pollingWorkload(domain, control));
        try (MessengerStream stream = new MessengerStream(domain, control, kind(), window, buffer(domain))) {
            for (long[] asked = control.exchangeUntimed(); asked.length > 0; asked = control.exchangeUntimed()) {
                if (asked[0] == 0) {
                    polling.follow(sizeBytes);
                } else {
                    stream.run((int) asked[0]);
                }
            }
        }
    }

    /** What {@code rate} or {@code rma-bw} would run. */
    private Workload pollingWorkload(Domain domain, ControlChannel control) throws InterruptedException {
        if (kind() == OperationKind.SEND) {
            return new Rate(domain, control, window, false, false);
        }
        Verb verb = Verb.valueOf(kind().name());
        int depth = window + RmaPlan.WINDOWS_AHEAD;
        return new Rma(domain, control, new RmaPlan(verb, 1, window, 1, depth, false, false, false));
    }

    private ByteBuffer buffer(Domain domain) {
        return switch (bufferKind) {
            case "heap" -> ByteBuffer.allocate((int) sizeBytes);
            case "view" -> domain.allocate(Math.max(sizeBytes, 1)).view(0, (int) sizeBytes);
            default -> ByteBuffer.allocateDirect((int) sizeBytes);
        };
    }

    private OperationKind kind() {
        return OperationKind.valueOf(operation.toUpperCase(Locale.ROOT));
    }
}
