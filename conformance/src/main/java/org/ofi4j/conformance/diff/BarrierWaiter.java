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

/** Brings a run to rest: it polls until what a {@link Barrier} names has happened, or its timeout passes. */
final class BarrierWaiter {
    private static final long MARKER_TAG = Long.MIN_VALUE;
    private static final int POLL_LIMIT = 64;
    private static final Duration SLICE = Duration.ofMillis(1);

    /** Idle rounds that only yield, since a sleep takes longer than most transfers. */
    private static final int EAGER_ROUNDS = 64;

    /** The timeout also counts rounds, so that a process that was not scheduled has not used it up. */
    private static final int MIN_IDLE_ROUNDS = 160;

    private static final long MIN_SLEEP_NANOS = 20_000;

    /** Ends a run early. Its cause is in the trace. */
    static final class Stopped extends RuntimeException {}

    final AllowedOutcomes allowedOutcomes;

    private final RunResources resources;
    private final EntryLog log;
    private final Trace trace;
    private final Duration timeout;

    /** The queues that are awaited in place of polled. */
    private List<CompletionQueue> awaited = List.of();

    BarrierWaiter(RunResources resources, EntryLog log, Trace trace, Duration timeout) {
        this.resources = resources;
        this.log = log;
        this.trace = trace;
        this.timeout = timeout;
        allowedOutcomes = new AllowedOutcomes(resources, log, trace);
    }

    void settle(Barrier barrier, List<CompletionQueue> byAwait) throws InterruptedException {
        awaited = byAwait;
        barrier.flushes.forEach(endpoint -> resources.endpoint(endpoint).flush());
        awaitEntries(barrier);
        for (Map.Entry<Barrier.Route, Boolean> marker : barrier.markers.entrySet()) {
            sendMarker(marker.getKey(), marker.getValue());
        }
        for (PlannedOp op : barrier.due.keySet()) {
            if (op.is(Verb.WRITE) && !log.of(op).failed()) {
                awaitLanding(op);
            }
        }
        for (PlannedOp op : barrier.transmits) {
            if (op.is(Verb.SEND) && op.is(Trait.ABORTED)) {
                awaitAbortedReceive(op, requireNonNull(op.partner));
            } else if (op.free && !op.is(Verb.SEND)) {
                allowedOutcomes.checkAccess(op);
            }
        }
        for (Barrier.Route route : barrier.handshakes) {
            Peer peer = resources.peer(route.from().name, route.to().name);
            exchange(route, 1, new Operation().write(peer, null, 0, 0, resources.handshakeRegion(route.to()), 0));
        }
        if (barrier.awaitsRetry) {
            poll();
            resources.scheduler().sleep(SLICE);
            poll();
        }
        awaited = List.of();
        log.forgetSilentOnes();
    }

    private void awaitEntries(Barrier barrier) throws InterruptedException {
        if (!until(() -> barrier.due.keySet().stream().allMatch(op -> hasCome(barrier, op)))) {
            barrier.due.keySet().stream()
                    .filter(op -> !hasCome(barrier, op))
                    .forEach(op -> trace.fault(op.index, "wait", "an entry that is due never came"));
            throw new Stopped();
        }
    }

    private boolean hasCome(Barrier barrier, PlannedOp op) {
        EntryLog.OpEntries seen = log.of(op);
        if (seen.refused || seen.entries.size() >= requireNonNull(barrier.due.get(op))) {
            return true;
        }
        int domain = op.at.domain();
        return op.isSilent()
                && log.silentSuccesses(domain)
                        >= barrier.due.keySet().stream()
                                .filter(other -> other.isSilent() && other.at.domain() == domain)
                                .filter(other -> !log.of(other).failed())
                                .count();
    }

    /** Unless it is delivery-complete, a write may complete before its bytes land. */
    private void awaitLanding(PlannedOp write) throws InterruptedException {
        ScenarioBuffer remote = resources.buffer(write.region());
        ByteBuffer landed = remote.now(0, write.offset(), write.length);
        ByteBuffer source = resources.buffer(write.name()).atFirst(0, 0, write.length);
        require(() -> remote.isOverwritten() || landed.equals(source), write.index, "its bytes never landed");
        if (write.has(Key.DATA) && !write.isMessage()) {
            require(() -> !log.of(write).arrivals.isEmpty(), write.index, "its peer never got an entry");
        }
    }

    private void awaitAbortedReceive(PlannedOp send, PlannedOp receive) throws InterruptedException {
        boolean cancels = resources.capabilities().has(Feature.CANCEL);
        if (cancels) {
            resources.endpoint(receive.at).cancelReceive(receive.context);
        }
        if (cancels || !log.of(send).failed()) {
            require(() -> !log.of(receive).entries.isEmpty(), receive.index, "an entry that is due never came");
        }
    }

    private void sendMarker(Barrier.Route route, boolean directed) throws InterruptedException {
        Operation receive = new Operation().receive(null, 0, 0).tag(MARKER_TAG).context(EntryLog.OWN);
        if (directed) {
            receive.from(resources.peer(route.to().name, route.from().name));
        }
        int before = log.ownEntries;
        post(route.to(), receive, Trace.END);
        Peer peer = resources.peer(route.from().name, route.to().name);
        exchange(
                route,
                2 + before - log.ownEntries,
                new Operation().send(peer, null, 0, 0).tag(MARKER_TAG));
    }

    private void exchange(Barrier.Route route, int entries, Operation transmit) throws InterruptedException {
        int wanted = log.ownEntries + entries;
        post(route.from(), transmit.context(EntryLog.OWN), Trace.END);
        require(
                () -> log.ownEntries >= wanted,
                Trace.END,
                "a marker from " + route.from().name + " to " + route.to().name + " never arrived");
    }

    /** Posts, as often as there is no room (FLOW-1, FLOW-2). */
    void post(PlannedEndpoint at, Operation operation, int step) throws InterruptedException {
        Endpoint endpoint = resources.endpoint(at);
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
        Scheduler scheduler = resources.scheduler();
        long start = scheduler.nanoTime();
        for (int idle = 0; !condition.getAsBoolean(); ) {
            long waited = scheduler.nanoTime() - start;
            if (idle > MIN_IDLE_ROUNDS && waited > timeout.toNanos()) {
                return false;
            }
            if (idle > EAGER_ROUNDS) {
                long sleepNanos = Math.min(waited / 8, timeout.toNanos() / MIN_IDLE_ROUNDS);
                scheduler.sleep(Duration.ofNanos(Math.max(MIN_SLEEP_NANOS, sleepNanos)));
            } else if (idle > 0 && !resources.capabilities().has(Feature.SIMULATED)) {
                Thread.yield();
            }
            idle += poll() == 0 ? 1 : 0;
        }
        return true;
    }

    int poll() throws InterruptedException {
        int entries = 0;
        for (CompletionQueue queue : resources.queues) {
            entries += awaited.contains(queue) ? queue.await(log, POLL_LIMIT, SLICE) : queue.poll(log, POLL_LIMIT);
        }
        return entries;
    }
}
