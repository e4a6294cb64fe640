package org.ofi4j.conformance.diff;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import org.ofi4j.CompletionQueue;
import org.ofi4j.Endpoint;
import org.ofi4j.Feature;
import org.ofi4j.Operation;
import org.ofi4j.Peer;
import org.ofi4j.Scheduler;

/** Brings a run to rest: it polls until what a {@link Pause} names has happened, or its patience ends. */
final class Settler {
    private static final long MARKER_TAG = Long.MIN_VALUE;
    private static final int POLL_LIMIT = 64;
    private static final Duration SLICE = Duration.ofMillis(1);

    /** Idle rounds that only yield, since a sleep takes longer than most transfers. */
    private static final int EAGER_ROUNDS = 64;

    /** Patience also counts rounds, so that a process that was not scheduled has not used it up. */
    private static final int PATIENT_ROUNDS = 160;

    private static final long SHORTEST_NAP = 20_000;

    /** Ends a run early. Its cause is in the trace. */
    static final class Stopped extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    private final Stage stage;
    private final Ledger ledger;
    private final Freedom freedom;
    private final Trace trace;
    private final Duration patience;
    private final boolean simulated;

    /** The queues that are awaited in place of polled. */
    private List<CompletionQueue> awaited = List.of();

    Settler(Stage stage, Ledger ledger, Trace trace, Duration patience) {
        this.stage = stage;
        this.ledger = ledger;
        this.trace = trace;
        this.patience = patience;
        freedom = new Freedom(stage, ledger, trace);
        simulated = stage.capabilities().has(Feature.SIMULATED);
    }

    void settle(Pause pause, List<CompletionQueue> byAwait) throws InterruptedException {
        awaited = byAwait;
        pause.flushes.forEach(station -> stage.endpoint(station).flush());
        awaitEntries(pause);
        for (Map.Entry<Pause.Route, Boolean> marker : pause.markers.entrySet()) {
            sendMarker(marker.getKey(), marker.getValue());
        }
        for (Op op : pause.due.keySet()) {
            if (op.is(Verb.WRITE) && !ledger.of(op).failed()) {
                awaitLanding(op);
            }
        }
        for (Op op : pause.transmits) {
            if (op.is(Verb.SEND) && op.is(Trait.ABORTED)) {
                awaitAbortedReceive(op, requireNonNull(op.partner));
            } else if (op.free && !op.is(Verb.SEND)) {
                freedom.judgeAccess(op);
            }
        }
        for (Pause.Route route : pause.greetings) {
            Peer peer = stage.peer(route.from().name, route.to().name);
            exchange(route, 1, new Operation().write(peer, null, 0, 0, stage.doormat(route.to()), 0));
        }
        if (pause.lingers) {
            poll();
            stage.scheduler().sleep(SLICE);
            poll();
        }
        awaited = List.of();
        ledger.forgetSilentOnes();
    }

    private void awaitEntries(Pause pause) throws InterruptedException {
        if (!until(() -> pause.due.keySet().stream().allMatch(op -> hasCome(pause, op)))) {
            pause.due.keySet().stream()
                    .filter(op -> !hasCome(pause, op))
                    .forEach(op -> trace.fault(op.index, "wait", "an entry that is due never came"));
            throw new Stopped();
        }
    }

    private boolean hasCome(Pause pause, Op op) {
        Ledger.Account account = ledger.of(op);
        if (account.refused || account.entries.size() >= requireNonNull(pause.due.get(op))) {
            return true;
        }
        int domain = op.at.domain();
        return op.isSilent()
                && ledger.silentSuccesses(domain)
                        >= pause.due.keySet().stream()
                                .filter(other -> other.isSilent() && other.at.domain() == domain)
                                .filter(other -> !ledger.of(other).failed())
                                .count();
    }

    /** Unless it is delivery-complete, a write may complete before its bytes land. */
    private void awaitLanding(Op write) throws InterruptedException {
        Buffer remote = stage.buffer(write.region());
        ByteBuffer landed = remote.now(0, write.offset(), write.length);
        ByteBuffer source = stage.buffer(write.name()).atFirst(0, 0, write.length);
        require(() -> remote.isScribbled() || landed.equals(source), write.index, "its bytes never landed");
        if (write.has(Key.DATA) && !write.isMessage()) {
            require(() -> !ledger.of(write).arrivals.isEmpty(), write.index, "its peer never got an entry");
        }
    }

    private void awaitAbortedReceive(Op send, Op receive) throws InterruptedException {
        boolean cancels = stage.capabilities().has(Feature.CANCEL);
        if (cancels) {
            stage.endpoint(receive.at).cancelReceive(receive.context);
        }
        if (cancels || !ledger.of(send).failed()) {
            require(() -> !ledger.of(receive).entries.isEmpty(), receive.index, "an entry that is due never came");
        }
    }

    private void sendMarker(Pause.Route route, boolean directed) throws InterruptedException {
        Operation receive = new Operation().receive(null, 0, 0).tag(MARKER_TAG).context(Ledger.OWN);
        if (directed) {
            receive.from(stage.peer(route.to().name, route.from().name));
        }
        int before = ledger.ownEntries;
        post(route.to(), receive, Trace.END);
        Peer peer = stage.peer(route.from().name, route.to().name);
        exchange(
                route,
                2 + before - ledger.ownEntries,
                new Operation().send(peer, null, 0, 0).tag(MARKER_TAG));
    }

    private void exchange(Pause.Route route, int entries, Operation transmit) throws InterruptedException {
        int wanted = ledger.ownEntries + entries;
        post(route.from(), transmit.context(Ledger.OWN), Trace.END);
        require(
                () -> ledger.ownEntries >= wanted,
                Trace.END,
                "a marker from " + route.from().name + " to " + route.to().name + " never arrived");
    }

    /** Posts, as often as there is no room (FLOW-1, FLOW-2). */
    void post(Station at, Operation operation, int step) throws InterruptedException {
        Endpoint endpoint = stage.endpoint(at);
        require(() -> endpoint.tryPost(operation), step, "the post never found room");
    }

    private void require(BooleanSupplier condition, int step, String complaint) throws InterruptedException {
        if (!until(condition)) {
            trace.fault(step, "wait", complaint);
            throw new Stopped();
        }
    }

    @SuppressWarnings("ThreadPriorityCheck") // The yield is for speed alone: the device's thread may need this core.
    private boolean until(BooleanSupplier condition) throws InterruptedException {
        Scheduler scheduler = stage.scheduler();
        long start = scheduler.nanoTime();
        for (int idle = 0; !condition.getAsBoolean(); ) {
            long waited = scheduler.nanoTime() - start;
            if (idle > PATIENT_ROUNDS && waited > patience.toNanos()) {
                return false;
            }
            if (idle > EAGER_ROUNDS) {
                long nap = Math.min(waited / 8, patience.toNanos() / PATIENT_ROUNDS);
                scheduler.sleep(Duration.ofNanos(Math.max(SHORTEST_NAP, nap)));
            } else if (idle > 0 && !simulated) {
                Thread.yield();
            }
            idle += poll() == 0 ? 1 : 0;
        }
        return true;
    }

    int poll() throws InterruptedException {
        int entries = 0;
        for (CompletionQueue queue : stage.queues) {
            entries +=
                    awaited.contains(queue) ? queue.await(ledger, POLL_LIMIT, SLICE) : queue.poll(ledger, POLL_LIMIT);
        }
        return entries;
    }
}
