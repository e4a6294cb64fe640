package org.ofi4j.bench.transfer;

import static org.ofi4j.bench.runner.Arguments.require;
import static org.ofi4j.bench.runner.Arguments.requireOneOf;
import static org.ofi4j.bench.runner.Arguments.requireRange;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntConsumer;
import java.util.stream.Stream;
import org.ofi4j.Access;
import org.ofi4j.Capabilities;
import org.ofi4j.Domain;
import org.ofi4j.Feature;
import org.ofi4j.Scheduler;
import org.ofi4j.bench.report.ResultTable;
import org.ofi4j.bench.report.Trial;
import org.ofi4j.bench.runner.AllocationMeter;
import org.ofi4j.bench.runner.Arguments;
import org.ofi4j.bench.runner.Arguments.Size;
import org.ofi4j.bench.runner.ControlChannel;
import org.ofi4j.bench.runner.RoundOptions;
import org.ofi4j.bench.runner.ScheduleOptions;
import org.ofi4j.bench.runner.TrialRunner;
import org.ofi4j.bench.runner.TwoProcessCommand;
import org.ofi4j.group.Batch;
import org.ofi4j.group.DomainGroup;
import org.ofi4j.group.GroupAddress;
import org.ofi4j.group.GroupPeer;
import org.ofi4j.group.GroupRegion;
import org.ofi4j.group.RemoteGroupRegion;
import org.ofi4j.group.Transfer;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code ofi4j bench transfer}. */
@Command(
        name = "transfer",
        sortOptions = false,
        description = "Measures batches of pages over all adapters, by turns with a hand-written loop on one.")
public final class TransferCommand extends TwoProcessCommand {
    private static final int WARM_UP_ROUNDS = 6;
    private static final int MAX_BATCHES = 1024;
    private static final int MAX_WINDOW = 1024;

    @Option(names = "--op", paramLabel = "OP", description = "write or read. Default: write.")
    String operation = "write";

    @Option(names = "--size", converter = Size.class, paramLabel = "BYTES", description = "Of a page. Default: 64K.")
    long pageBytes = 64 << 10;

    @Option(names = "--pages", paramLabel = "N", description = "Scattered pages in a batch. Default: 1024.")
    int pages = 1024;

    @Option(names = "--batches", paramLabel = "N", description = "Batches under way at a time. Default: 16.")
    int batches = 16;

    @Option(names = "--window", paramLabel = "N", description = "The loop's operations in flight. Default: 64.")
    int window = 64;

    @Option(names = "--notices", description = "Gives the target a notice for each batch. The loop gives none.")
    boolean notices;

    @Mixin
    private ScheduleOptions schedule = new ScheduleOptions(RoundOptions.MIN_ROUNDS, 0.5, WARM_UP_ROUNDS);

    @Override
    protected void check(Capabilities capabilities) {
        requireOneOf("--op", operation, List.of("write", "read"));
        requireRange("--size", pageBytes, 1, Arguments.MAX_SIZE_BYTES);
        requireRange("--pages", pages, 1, Batch.MAX_ENTRIES);
        requireRange("--batches", batches, 1, MAX_BATCHES);
        requireRange("--window", window, 1, MAX_WINDOW);
        require(pages * pageBytes <= Arguments.MAX_SIZE_BYTES, "--pages of that --size would take above 1G");
        requireFeature(capabilities, Feature.RMA, "transfer");
        schedule.check();
    }

    @Override
    protected void lead(Domain domain, ControlChannel control) throws IOException, InterruptedException {
        try (DomainGroup group = DomainGroup.open(target)) {
            Side side = new Side(group, control);
            side.runBatches(1);
            side.checkPages(control);
            int adapters = group.domains().size();
            Map<String, Object> settings = Map.of(
                    "op",
                    operation,
                    "pages",
                    pages,
                    "batches",
                    batches,
                    "window",
                    window,
                    "adapters",
                    adapters,
                    "notices",
                    notices);
            ResultTable table = table(domain, settings, List.of("loop"));
            List<TrialRunner> runners =
                    List.of(runner(domain, adapters, side::runBatches), runner(domain, 1, side.loop::run));
            table.add(schedule.scheduler(domain, pages).run(pageBytes, runners), addRow());
            control.exchange();
        }
    }

    @Override
    protected void follow(Domain domain, ControlChannel control) throws IOException, InterruptedException {
        try (DomainGroup group = DomainGroup.open(target)) {
            Side side = new Side(group, control);
            takeNotices(group);
            side.checkPages(control);
            Future<?> server = domain.scheduler().spawn("loop's target", () -> {
                side.loop.serve();
                return side;
            });
            try {
                control.exchangeUntimed();
            } finally {
                server.cancel(true);
            }
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The last one fails when the group closes.
    private static void takeNotices(DomainGroup group) {
        group.nextNotice(Duration.ofSeconds(-1)).thenRun(() -> takeNotices(group));
    }

    /** A step moves each page once. */
    private TrialRunner runner(Domain domain, int adapters, IntConsumer work) {
        Scheduler clock = domain.scheduler();
        // A simulation is slow by the wall clock, and a short round would measure little but its start and its end.
        int minSteps = domain.capabilities().has(Feature.SIMULATED) ? adapters : 1;
        return (sizeBytes, asked) -> {
            int steps = Math.max(asked, minSteps);
            AllocationMeter meter = new AllocationMeter();
            long start = clock.nanoTime();
            work.accept(steps);
            long operations = (long) steps * pages;
            return Trial.ofStream(clock.nanoTime() - start, operations).withAllocation(meter.bytes(), operations);
        };
    }

    /** One party's group and pool, which has met the other's. */
    private final class Side {
        final PagePlan plan = new PagePlan(operation.equals("write"), pages, (int) pageBytes);
        final PageLoop loop;
        private final DomainGroup group;
        private final GroupRegion pool;
        private final GroupPeer peer;
        private final RemoteGroupRegion remote;
        private final List<Batch> reused =
                Stream.generate(Batch::new).limit(batches).toList();

        Side(DomainGroup group, ControlChannel control) throws InterruptedException {
            this.group = group;
            pool = group.allocate(plan.poolBytes(), Access.REMOTE_READ, Access.REMOTE_WRITE);
            if (control.leads == plan.writes) {
                plan.fill(pool.memory(), control.leads ? plan.local : plan.remote);
            }
            peer = group.peer(
                    GroupAddress.fromBytes(control.exchange(group.address().toBytes())));
            remote = RemoteGroupRegion.fromBytes(control.exchange(pool.export().toBytes()));
            loop = new PageLoop(group.domains().get(0), pool.memory(), plan, window, control);
        }

        /** The end of one batch submits the next, so that only one thread works, as in the loop. */
        void runBatches(int count) {
            AtomicInteger left = new AtomicInteger(count);
            List<CompletableFuture<Void>> ends = new ArrayList<>();
            for (Batch batch : reused) {
                ends.add(submitNext(batch, left));
            }
            ends.forEach(CompletableFuture::join);
        }

        /** Builds the batch afresh, as a program with changing pages would. */
        private CompletableFuture<Void> submitNext(Batch batch, AtomicInteger left) {
            if (left.getAndDecrement() <= 0) {
                return CompletableFuture.completedFuture(null);
            }
            if (plan.writes) {
                batch.clear().writePages(pool, plan.local, remote, plan.remote, plan.pageBytes);
            } else {
                batch.clear().readPages(pool, plan.local, remote, plan.remote, plan.pageBytes);
            }
            Transfer transfer = group.submit(peer, notices ? batch.notice(0) : batch);
            return transfer.whenDone().thenCompose(done -> submitNext(batch, left));
        }

        /** After the first batch, the destination compares its pages. */
        void checkPages(ControlChannel control) throws InterruptedException {
            control.exchange();
            boolean destination = control.leads != plan.writes;
            long own = destination ? plan.countWrong(pool.memory(), control.leads ? plan.local : plan.remote) : 0;
            long wrong = own + control.exchange(own)[0];
            if (wrong > 0) {
                throw new IllegalStateException(wrong + " of " + pages + " pages arrived with wrong bytes");
            }
        }
    }
}
