package org.ofi4j.bench.workload;

import static org.ofi4j.bench.runner.Arguments.require;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.ofi4j.Capabilities;
import org.ofi4j.Domain;
import org.ofi4j.Feature;
import org.ofi4j.Limit;
import org.ofi4j.bench.peers.PeerProgram;
import org.ofi4j.bench.peers.WorkloadSpec;
import org.ofi4j.bench.report.ResultTable;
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
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** A benchmark that times a {@link Workload} in rounds, size by size, alone or by turns with peers. */
abstract class TimedCommand extends TwoProcessCommand {
    static final int MAX_WINDOW = 4096;
    static final int DEFAULT_WINDOW = 64;
    private static final int WARM_UP_ROUNDS = 6;
    private static final String SIZE_HELP = "Sizes up to 1G, such as 64,8K,1M. Default: 64, and 1M for rma-bw.";

    @Option(names = "--size", split = ",", converter = Size.class, paramLabel = "BYTES", description = SIZE_HELP)
    private List<Long> sizes;

    @Option(names = "--verify", description = "Checks every byte, and counts the time for that.")
    boolean verify;

    @Option(
            names = "--versus",
            split = ",",
            paramLabel = "PEER",
            description = "Takes turns with these: tcp, shm, efa, efa-direct, soft:efa or soft:efa-direct from C;"
                    + " jucx, aeron, socket or ring from Java.")
    private List<String> versus = new ArrayList<>();

    @Mixin
    private ScheduleOptions schedule = new ScheduleOptions(RoundOptions.MIN_ROUNDS, 0.5, WARM_UP_ROUNDS);

    private final List<String> shownOptions;

    /** The named options shape the work, and so appear in the heading and the JSON rows. */
    TimedCommand(long defaultSizeBytes, String... shownOptions) {
        this.shownOptions = List.of(shownOptions);
        sizes = new ArrayList<>(List.of(defaultSizeBytes));
    }

    /** Refuses what is wrong with the subclass's own options. */
    abstract void checkWorkload(Capabilities capabilities);

    /** Both sides call it. */
    abstract Workload workload(Domain domain, ControlChannel control) throws InterruptedException;

    /** The work that a peer must do to match. It refuses options that no peer has. */
    abstract WorkloadSpec peerWorkload();

    /** Refuses a size above the limit, or one whose slots would not fit. */
    final void checkSizes(Capabilities capabilities, Limit limit, String what, long slots) {
        long bytes = Collections.max(sizes);
        requireSize(capabilities, limit, what, bytes);
        require(
                !verify || slots * bytes <= Arguments.MAX_SIZE_BYTES,
                "--verify needs " + slots + " buffers of " + bytes + " bytes, which is above 1G");
    }

    @Override
    protected final void check(Capabilities capabilities) {
        require(!sizes.isEmpty(), "--size needs a size");
        schedule.check();
        checkWorkload(capabilities);
        for (String name : versus) {
            require(connect == null, "--versus runs on one host only");
            require(!verify, "--versus cannot go with --verify: the peers would do less work");
            require(!capabilities.has(Feature.SIMULATED), "--versus cannot go with a simulation's virtual time");
            PeerProgram.named(name).check(peerWorkload(), Collections.max(sizes));
        }
    }

    @Override
    protected final void lead(Domain domain, ControlChannel control) throws IOException, InterruptedException {
        WorkloadRunner ours = new WorkloadRunner(control, workload(domain, control));
        List<TrialRunner> runners = new ArrayList<>(List.of(ours));
        try {
            for (String name : versus) {
                runners.add(PeerProgram.named(name).start(peerWorkload()));
            }
            ResultTable table = table(domain, settings(shownOptions), versus);
            RoundScheduler scheduler =
                    schedule.scheduler(domain, ours.workload().operationsPerStep());
            for (long sizeBytes : sizes) {
                table.add(scheduler.run(sizeBytes, runners), addRow());
            }
        } finally {
            runners.forEach(TrialRunner::close);
        }
        ours.end();
    }

    @Override
    protected final void follow(Domain domain, ControlChannel control) throws IOException, InterruptedException {
        new WorkloadRunner(control, workload(domain, control)).follow(Collections.max(sizes));
    }
}
