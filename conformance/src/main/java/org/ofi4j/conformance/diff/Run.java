package org.ofi4j.conformance.diff;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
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
final class Run {
    private static final Duration BRIEF = Duration.ofMillis(1);
    private static final List<Statistic> STRAYS =
            List.of(Statistic.DUPLICATE_COMPLETIONS, Statistic.COMPLETIONS_AFTER_CLOSE, Statistic.DISCARDS);

    private final Plan plan;
    private final Stage stage;
    private final Duration patience;
    private final Trace trace = new Trace();
    private final Ledger ledger;
    private final Settler settler;
    private final Freedom freedom;
    private final Map<String, Integer> regionSteps = new LinkedHashMap<>();
    private final long[] straysBefore;
    private boolean clean;

    Run(Plan plan, Stage stage, Duration patience) {
        this.plan = plan;
        this.stage = stage;
        this.patience = patience;
        ledger = new Ledger(plan, stage, trace);
        settler = new Settler(stage, ledger, trace, patience);
        freedom = new Freedom(stage, ledger, trace);
        straysBefore = STRAYS.stream().mapToLong(this::total).toArray();
    }

    /** Whether it ran to its end, and left the domains fit for another run. */
    boolean isClean() {
        return clean;
    }

    Trace play() throws InterruptedException {
        int index = 0;
        try {
            for (Step step : plan.scenario.steps()) {
                pauseBefore(index, step.verb() == Verb.WAIT ? queuesOf(step) : List.of());
                perform(index, step);
                index++;
            }
            stage.hold(false);
            pauseBefore(index, List.of());
            index = Trace.END;
            finish();
            clean = true;
        } catch (Settler.Stopped e) {
            trace.put(Trace.END, "run", "stopped");
        } catch (RuntimeException e) {
            trace.fault(index < plan.scenario.steps().size() ? index : Trace.END, "call", "threw " + e);
        }
        ledger.posted().forEach(this::reportEntries);
        return trace;
    }

    private List<CompletionQueue> queuesOf(Step step) {
        Stage.Port port = stage.port(step.name(0));
        return List.of(port.transmits(), port.receives());
    }

    private void pauseBefore(int index, List<CompletionQueue> awaited) throws InterruptedException {
        Pause pause = plan.pauses.get(index);
        if (pause != null) {
            settler.settle(pause, awaited);
        }
        if (pause != null || index == 0) {
            ledger.epoch = plan.pauses.keySet().stream()
                    .filter(later -> later > index)
                    .min(Integer::compare)
                    .orElse(index);
        }
    }

    private void perform(int index, Step step) throws InterruptedException {
        switch (step.verb()) {
            case OPEN -> stage.open(plan.station(step.name(0)));
            case REGION -> {
                stage.allocate(Station.domainOf(step.name(1)), step);
                regionSteps.put(step.name(0), index);
            }
            case SEND, RECEIVE, PEEK, TAKE, DROP, WRITE, READ, ATOMIC -> post(plan.op(step.name(0)));
            case FLUSH -> stage.port(step.name(0)).endpoint().flush();
            case CANCEL -> stage.endpoint(plan.op(step.name(0)).at).cancelReceive(plan.op(step.name(0)).context);
            case CLOSE -> close(index, step.name(0));
            case FORGET -> stage.forget(step.name(0), step.name(1));
            case HOLD, RELEASE -> stage.hold(step.verb() == Verb.HOLD);
            case SETTLE -> {}
            case WAIT -> trace.put(index, "call", await(queuesOf(step).get(1), BRIEF));
            case SIGNAL -> signal(index, queuesOf(step).get(1), step.has(Key.LATE));
            case COUNT -> count(index, step);
        }
    }

    private void post(Op op) throws InterruptedException {
        Operation operation = Posts.build(stage, op);
        Ledger.Account account = ledger.open(op);
        if (op.free && op.step.verb().isRemoteAccess()) {
            ByteBuffer remote = stage.buffer(op.region()).now(0, op.offset(), op.length);
            account.before = ByteBuffer.allocate(op.length).put(remote).flip();
        }
        try {
            settler.post(op.at, operation, op.index);
        } catch (FabricException e) {
            account.refused = true;
            trace.put(op.index, "call", "threw " + e.code());
            if (op.isMessage() || !op.step.verb().isRemoteAccess()) {
                throw new Settler.Stopped(); // The plan counts on it.
            }
        }
        if (op.has(Key.INJECT)) {
            stage.buffer(op.name()).scribble();
        }
    }

    private void close(int index, String name) {
        if (plan.stations.containsKey(name)) {
            reportCounters(index, plan.station(name));
            stage.closeEndpoint(name);
            return;
        }
        Buffer buffer = stage.buffer(name);
        buffer.region.close();
        boolean released = buffer.region.isReleased();
        if (!plan.lingering.contains(name)) {
            trace.put(index, "call", released ? "released" : "not released");
        }
        boolean remote = plan.regions.containsKey(name);
        if (remote && plan.pauses.containsKey(index)) {
            trace.put(index, "memory", buffer.describe());
        }
        if (released && (remote || isAbortedTransmit(plan.op(name)))) {
            buffer.scribble(); // ABORT-13
        }
        if (remote) {
            regionSteps.remove(name);
        }
    }

    private static boolean isAbortedTransmit(Op op) {
        return op.is(Trait.ABORTED) && op.step.verb().isTransmit();
    }

    /** Waits on a queue that has nothing due, and tells how that ended. */
    private String await(CompletionQueue queue, Duration timeout) throws InterruptedException {
        Scheduler scheduler = stage.scheduler();
        long start;
        do {
            start = scheduler.nanoTime();
        } while (queue.await(ledger, 1, timeout) > 0);
        return scheduler.nanoTime() - start < timeout.toNanos() ? "ended early" : "timed out";
    }

    private void signal(int index, CompletionQueue queue, boolean late) throws InterruptedException {
        Future<Boolean> signaller = null;
        if (late) {
            signaller = stage.scheduler().spawn("signaller", () -> {
                stage.scheduler().sleep(BRIEF);
                queue.signal();
                return true;
            });
        } else {
            queue.signal();
        }
        trace.put(index, "call", await(queue, patience) + ", then " + await(queue, BRIEF));
        try {
            if (signaller != null) {
                signaller.get();
            }
        } catch (ExecutionException e) {
            trace.fault(index, "call", "threw " + e.getCause());
        }
    }

    private void count(int index, Step step) throws InterruptedException {
        for (Counter counter : stage.port(step.name(0)).counters().values()) {
            if (step.has(Key.SET)) {
                counter.set(step.number(Key.SET));
                counter.setErrors(step.number(Key.SET));
            }
            counter.add(step.number(Key.ADD));
            counter.addErrors(step.number(Key.ADD));
        }
        Station station = plan.station(step.name(0));
        if (step.has(Key.WAIT) && isCountExact(station, OperationKind.SEND)) {
            Counter sends = requireNonNull(stage.port(station.name).counters().get(OperationKind.SEND));
            long value = sends.value();
            sends.errors(); // An earlier failure that is unread would end the wait.
            trace.put(index, "call", "at the count " + sends.await(value, patience));
            trace.put(index, "call", "above it " + sends.await(value + 1, BRIEF));
        }
        reportCounters(index, station);
    }

    private boolean isCountExact(Station station, OperationKind kind) {
        return plan.ops.values().stream()
                .noneMatch(op -> (op.free || op.outlivesSender) && op.at.equals(station) && op.counted() == kind);
    }

    private void reportCounters(int index, Station station) {
        if (!plan.pauses.containsKey(Math.min(index, plan.scenario.steps().size()))) {
            return; // Under a hold, operations are under way.
        }
        stage.port(station.name).counters().forEach((kind, counter) -> {
            if (isCountExact(station, kind)) {
                String facet = station.name + " " + Words.of(kind) + "s";
                trace.put(index, facet, counter.value() + " counted, " + counter.errors() + " failed");
            }
        });
    }

    private void finish() throws InterruptedException {
        settler.poll();
        for (Station station : plan.stations.values()) {
            if (stage.isOpen(station.name)) {
                reportCounters(Trace.END, station);
            }
        }
        stage.closeEndpoints();
        settler.poll();
        stage.closeTheRest();
        ledger.posted().forEach(this::reportMemory);
        regionSteps.forEach(
                (name, index) -> trace.put(index, "memory", stage.buffer(name).describe()));
        stage.buffers.forEach((name, buffer) -> {
            if (!buffer.region.isReleased()) {
                trace.fault(Trace.END, name, "never released");
            } else if (buffer.isScribbled() && !buffer.keptItsScribbles()) {
                trace.fault(Trace.END, name, "changed after the program had it back");
            }
        });
        // An entry that need not come may also be queued when its endpoint closes (SRX-5).
        // And a send that retries fails if its peer is the first to close.
        boolean retries = !plan.terms.has(Feature.UNEXPECTED_MESSAGES);
        boolean exact =
                plan.ops.values().stream().noneMatch(op -> op.optional || (retries && op.isMessage() && !op.ended));
        for (int i = 0; i < (exact ? STRAYS.size() : 1); i++) {
            long count = total(STRAYS.get(i)) - straysBefore[i];
            if (count > 0) {
                trace.put(Trace.END, Words.of(STRAYS.get(i)), Long.toString(count));
            }
        }
    }

    private long total(Statistic statistic) {
        return stage.domains.stream()
                .mapToLong(domain -> domain.statistic(statistic))
                .sum();
    }

    private void reportMemory(Op op) {
        if (op.free && op.counted() == OperationKind.RECEIVE) {
            freedom.judgeReceive(op);
        } else if (op.segments.length > 0 && !op.has(Key.INJECT) && !isAbortedTransmit(op)) {
            String memory = stage.buffer(op.name()).describe();
            if (!memory.equals("unchanged")) {
                trace.put(op.index, "memory", memory);
            }
        }
    }

    private static boolean endsWithoutMessage(String entry) {
        return entry.contains(" ENOTCONN/9 ") || entry.contains(" ECANCELED/-125 ");
    }

    private void reportEntries(Op op) {
        Ledger.Account account = ledger.of(op);
        if (op.free) {
            freedom.judgeEntries(op);
        } else {
            // The messages in a multi-receive may complete in any order (MSG-8).
            account.entries.stream()
                    .filter(entry -> !op.outlivesSender || !endsWithoutMessage(entry))
                    .sorted()
                    .forEach(entry -> trace.put(op.index, "entry", entry));
            account.arrivals.forEach(entry -> trace.put(op.index, "peer's entry", entry));
        }
    }
}
