package org.ofi4j.conformance.diff;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.ofi4j.CompletionQueue;
import org.ofi4j.Counter;
import org.ofi4j.FabricException;
import org.ofi4j.Feature;
import org.ofi4j.Operation;
import org.ofi4j.OperationKind;
import org.ofi4j.Scheduler;
import org.ofi4j.Statistic;

/** One plan on one pair of domains. */
final class PlanRun {
    private static final Duration BRIEF = Duration.ofMillis(1);
    private static final List<Statistic> STRAYS =
            List.of(Statistic.DUPLICATE_COMPLETIONS, Statistic.COMPLETIONS_AFTER_CLOSE, Statistic.DISCARDS);

    private final Plan plan;
    private final RunResources resources;
    private final Duration timeout;
    private final Trace trace = new Trace();
    private final EntryLog log;
    private final BarrierWaiter waiter;
    private final Map<String, Integer> regionSteps = new LinkedHashMap<>();
    private final long[] straysBefore;

    /** Whether it ran to its end, and left the domains fit for another run. */
    boolean clean;

    PlanRun(Plan plan, RunResources resources, Duration timeout) {
        this.plan = plan;
        this.resources = resources;
        this.timeout = timeout;
        log = new EntryLog(plan, resources, trace);
        waiter = new BarrierWaiter(resources, log, trace, timeout);
        straysBefore = STRAYS.stream().mapToLong(this::total).toArray();
    }

    Trace run() throws InterruptedException {
        int index = 0;
        try {
            for (Step step : plan.scenario.steps()) {
                barrierBefore(index, step.verb() == Verb.WAIT ? queuesOf(step) : List.of());
                perform(index, step);
                index++;
            }
            resources.hold(false);
            barrierBefore(index, List.of());
            index = Trace.END;
            finish();
            clean = true;
        } catch (BarrierWaiter.Stopped e) {
            trace.put(Trace.END, "run", "stopped");
        } catch (RuntimeException e) {
            trace.fault(index < plan.scenario.steps().size() ? index : Trace.END, "call", "threw " + e);
        }
        log.posted().forEach(this::reportEntries);
        return trace;
    }

    private List<CompletionQueue> queuesOf(Step step) {
        RunResources.Port port = resources.port(step.name(0));
        return List.of(port.transmits(), port.receives());
    }

    private void barrierBefore(int index, List<CompletionQueue> awaited) throws InterruptedException {
        Barrier barrier = plan.barriers.get(index);
        if (barrier != null) {
            waiter.settle(barrier, awaited);
        }
        if (barrier != null || index == 0) {
            log.epoch = plan.barriers.keySet().stream()
                    .filter(later -> later > index)
                    .min(Integer::compare)
                    .orElse(index);
        }
    }

    private void perform(int index, Step step) throws InterruptedException {
        switch (step.verb()) {
            case OPEN -> resources.open(plan.endpoint(step.name(0)));
            case REGION -> {
                resources.allocate(PlannedEndpoint.domainOf(step.name(1)), step);
                regionSteps.put(step.name(0), index);
            }
            case SEND, RECEIVE, PEEK, TAKE, DROP, WRITE, READ, ATOMIC -> post(plan.op(step.name(0)));
            case FLUSH -> resources.port(step.name(0)).endpoint().flush();
            case CANCEL -> resources.endpoint(plan.op(step.name(0)).at).cancelReceive(plan.op(step.name(0)).context);
            case CLOSE -> close(index, step.name(0));
            case FORGET -> resources.forget(step.name(0), step.name(1));
            case HOLD, RELEASE -> resources.hold(step.verb() == Verb.HOLD);
            case SETTLE -> {}
            case WAIT -> trace.put(index, "call", await(queuesOf(step).get(1), BRIEF));
            case SIGNAL -> signal(index, queuesOf(step).get(1), step.has(Key.LATE));
            case COUNT -> count(index, step);
        }
    }

    private void post(PlannedOp op) throws InterruptedException {
        Operation operation = new OperationBuilder(resources, op).build();
        EntryLog.OpEntries seen = log.open(op);
        if (op.free && op.step.verb().isRemoteAccess()) {
            ByteBuffer remote = resources.buffer(op.region()).now(0, op.offset(), op.length);
            seen.before = ByteBuffer.allocate(op.length).put(remote).flip();
        }
        try {
            waiter.post(op.at, operation, op.index);
        } catch (FabricException e) {
            seen.refused = true;
            trace.put(op.index, "call", "threw " + e.code());
            if (op.isMessage() || !op.step.verb().isRemoteAccess()) {
                throw new BarrierWaiter.Stopped(); // The plan counts on it.
            }
        }
        if (op.has(Key.INJECT)) {
            resources.buffer(op.name()).overwrite();
        }
    }

    private void close(int index, String name) {
        if (plan.endpoints.containsKey(name)) {
            reportCounters(index, plan.endpoint(name));
            resources.closeEndpoint(name);
            return;
        }
        ScenarioBuffer buffer = resources.buffer(name);
        buffer.region.close();
        boolean released = buffer.region.isReleased();
        if (!plan.lingering.contains(name)) {
            trace.put(index, "call", released ? "released" : "not released");
        }
        boolean remote = plan.regions.containsKey(name);
        if (remote && plan.barriers.containsKey(index)) {
            trace.put(index, "memory", buffer.describe());
        }
        if (released && (remote || isAbortedTransmit(plan.op(name)))) {
            buffer.overwrite(); // ABORT-13
        }
        if (remote) {
            regionSteps.remove(name);
        }
    }

    private static boolean isAbortedTransmit(PlannedOp op) {
        return op.is(Trait.ABORTED) && op.step.verb().isTransmit();
    }

    /** Waits on a queue that has nothing due, and tells how that ended. */
    private String await(CompletionQueue queue, Duration timeout) throws InterruptedException {
        Scheduler scheduler = resources.scheduler();
        long start;
        do {
            start = scheduler.nanoTime();
        } while (queue.await(log, 1, timeout) > 0);
        return scheduler.nanoTime() - start < timeout.toNanos() ? "ended early" : "timed out";
    }

    private void signal(int index, CompletionQueue queue, boolean late) throws InterruptedException {
        Future<Boolean> signaller = CompletableFuture.completedFuture(true);
        if (late) {
            signaller = resources.scheduler().spawn("signaller", () -> {
                resources.scheduler().sleep(BRIEF);
                queue.signal();
                return true;
            });
        } else {
            queue.signal();
        }
        trace.put(index, "call", await(queue, timeout) + ", then " + await(queue, BRIEF));
        try {
            signaller.get();
        } catch (ExecutionException e) {
            trace.fault(index, "call", "threw " + e.getCause());
        }
    }

    private void count(int index, Step step) throws InterruptedException {
        for (Counter counter : resources.port(step.name(0)).counters().values()) {
            if (step.has(Key.SET)) {
                counter.set(step.number(Key.SET));
                counter.setErrors(step.number(Key.SET));
            }
            counter.add(step.number(Key.ADD));
            counter.addErrors(step.number(Key.ADD));
        }
        PlannedEndpoint endpoint = plan.endpoint(step.name(0));
        if (step.has(Key.WAIT) && isCountExact(endpoint, OperationKind.SEND)) {
            Counter sends =
                    requireNonNull(resources.port(endpoint.name).counters().get(OperationKind.SEND));
            long value = sends.value();
            sends.errors(); // An earlier failure that is unread would end the wait.
            trace.put(index, "call", "at the count " + sends.await(value, timeout));
            trace.put(index, "call", "above it " + sends.await(value + 1, BRIEF));
        }
        reportCounters(index, endpoint);
    }

    private boolean isCountExact(PlannedEndpoint endpoint, OperationKind kind) {
        return plan.ops.values().stream()
                .noneMatch(op -> (op.free || op.outlivesSender) && op.at.equals(endpoint) && op.counted() == kind);
    }

    private void reportCounters(int index, PlannedEndpoint endpoint) {
        if (!plan.barriers.containsKey(Math.min(index, plan.scenario.steps().size()))) {
            return; // Under a hold, operations are under way.
        }
        resources.port(endpoint.name).counters().forEach((kind, counter) -> {
            if (isCountExact(endpoint, kind)) {
                String facet = endpoint.name + " " + Keywords.of(kind) + "s";
                trace.put(index, facet, counter.value() + " counted, " + counter.errors() + " failed");
            }
        });
    }

    private void finish() throws InterruptedException {
        waiter.poll();
        for (PlannedEndpoint endpoint : plan.endpoints.values()) {
            if (resources.isOpen(endpoint.name)) {
                reportCounters(Trace.END, endpoint);
            }
        }
        resources.closeEndpoints();
        waiter.poll();
        resources.closeTheRest();
        log.posted().forEach(this::reportMemory);
        regionSteps.forEach((name, index) ->
                trace.put(index, "memory", resources.buffer(name).describe()));
        resources.buffers.forEach((name, buffer) -> {
            if (!buffer.region.isReleased()) {
                trace.fault(Trace.END, name, "never released");
            } else if (buffer.isOverwritten() && !buffer.keptItsFiller()) {
                trace.fault(Trace.END, name, "changed after the program had it back");
            }
        });
        // An entry that need not come may also be queued when its endpoint closes (SRX-5).
        // And a send that retries fails if its peer is the first to close.
        boolean retries = !plan.supported.has(Feature.UNEXPECTED_MESSAGES);
        boolean exact =
                plan.ops.values().stream().noneMatch(op -> op.optional || (retries && op.isMessage() && !op.ended));
        for (int i = 0; i < (exact ? STRAYS.size() : 1); i++) {
            long count = total(STRAYS.get(i)) - straysBefore[i];
            if (count > 0) {
                trace.put(Trace.END, Keywords.of(STRAYS.get(i)), Long.toString(count));
            }
        }
    }

    private long total(Statistic statistic) {
        return resources.domains.stream()
                .mapToLong(domain -> domain.statistic(statistic))
                .sum();
    }

    private void reportMemory(PlannedOp op) {
        if (op.free && op.counted() == OperationKind.RECEIVE) {
            waiter.allowedOutcomes.checkReceive(op);
        } else if (op.segments.length > 0 && !op.has(Key.INJECT) && !isAbortedTransmit(op)) {
            String memory = resources.buffer(op.name()).describe();
            if (!memory.equals("unchanged")) {
                trace.put(op.index, "memory", memory);
            }
        }
    }

    private static boolean endsWithoutMessage(String entry) {
        return entry.contains(" ENOTCONN/9 ") || entry.contains(" ECANCELED/-125 ");
    }

    private void reportEntries(PlannedOp op) {
        EntryLog.OpEntries seen = log.of(op);
        if (op.free) {
            waiter.allowedOutcomes.checkEntries(op);
        } else {
            // The messages in a multi-receive may complete in any order (MSG-8).
            seen.entries.stream()
                    .filter(entry -> !op.outlivesSender || !endsWithoutMessage(entry))
                    .sorted()
                    .forEach(entry -> trace.put(op.index, "entry", entry));
            seen.arrivals.forEach(entry -> trace.put(op.index, "peer's entry", entry));
        }
    }
}
