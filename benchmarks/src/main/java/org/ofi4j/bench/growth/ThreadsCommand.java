package org.ofi4j.bench.growth;

import static org.ofi4j.bench.runner.Arguments.require;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.ofi4j.Domain;
import org.ofi4j.Feature;
import org.ofi4j.bench.growth.DomainPair.EndpointPair;
import org.ofi4j.bench.report.ResultTable;
import org.ofi4j.bench.report.Trial;
import org.ofi4j.bench.runner.AllocationMeter;
import org.ofi4j.bench.runner.RoundScheduler;
import org.ofi4j.bench.runner.ScheduleOptions;
import org.ofi4j.bench.runner.TargetCommand;
import org.ofi4j.bench.runner.TrialRunner;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/**
 * {@code ofi4j bench threads}. Each thread drives both ends of its own stream, so that two threads need only two cores.
 * It has a queue and an endpoint in a sending domain, and the same in a receiving domain.
 */
@Command(name = "threads", sortOptions = false, description = "Measures two threads on two queues of one domain.")
public final class ThreadsCommand extends TargetCommand {
    private static final int THREADS = 2;
    private static final int WINDOW = 64;
    private static final int WARM_UP_ROUNDS = 6;

    @Mixin
    private ScheduleOptions schedule = new ScheduleOptions(9, 0.3, WARM_UP_ROUNDS);

    @Override
    protected void measure() throws IOException, InterruptedException {
        schedule.check();
        ExecutorService threads = Executors.newFixedThreadPool(THREADS);
        try (DomainPair shared = new DomainPair(target);
                DomainPair first = new DomainPair(target);
                DomainPair second = new DomainPair(target)) {
            Domain domain = shared.sender.domain;
            require(!domain.capabilities().has(Feature.SIMULATED), target + " runs only one thread at a time");
            MessageStream alone = new MessageStream(first);
            List<TrialRunner> runners = List.of(
                    runner(threads, new MessageStream(shared), new MessageStream(shared.withNewQueues())),
                    runner(threads, alone),
                    runner(threads, alone, new MessageStream(second)));
            ResultTable table =
                    table(domain, Map.of("threads", THREADS, "window", WINDOW), List.of("one-thread", "two-domains"));
            RoundScheduler scheduler = schedule.scheduler(domain, THREADS * WINDOW);
            table.add(scheduler.run(PolledQueue.MESSAGE_BYTES, runners), addRow());
        } finally {
            threads.shutdownNow();
        }
    }

    /** A step is two windows, whether one thread sends both or two threads send one each. */
    private static TrialRunner runner(ExecutorService threads, MessageStream... streams) {
        return (sizeBytes, steps) -> {
            int windows = steps * THREADS / streams.length;
            List<Callable<Object>> tasks = Stream.of(streams)
                    .map(stream -> Executors.callable(() -> stream.run(windows)))
                    .toList();
            AllocationMeter meter = new AllocationMeter();
            long start = System.nanoTime();
            try {
                for (Future<?> task : threads.invokeAll(tasks)) {
                    task.get();
                }
            } catch (ExecutionException e) {
                throw new IllegalStateException("a thread failed: " + e.getCause(), e);
            }
            long messages = (long) steps * THREADS * WINDOW;
            return Trial.ofStream(System.nanoTime() - start, messages).withAllocation(meter.bytes(), messages);
        };
    }

    private record MessageStream(DomainPair pair, EndpointPair endpoints) {
        MessageStream(DomainPair pair) {
            this(pair, pair.connect(WINDOW));
        }

        void run(int windows) {
            for (int window = 0; window < windows; window++) {
                pair.awaitArrivals(pair.postMessages(endpoints, WINDOW));
                pair.awaitTransmits();
            }
        }
    }
}
