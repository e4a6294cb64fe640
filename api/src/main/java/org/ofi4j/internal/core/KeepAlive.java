package org.ofi4j.internal.core;

import java.util.ArrayDeque;
import java.util.List;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.OperationKind;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.Request;

/**
 * Probes the peers that an endpoint waits for, while nothing else shows that they live.
 *
 * <p>The {@link Watchdog}'s ticks choose the peers, and the next poll or wait sends the probes, since a tick may drive
 * no transfer. Any of the endpoint's queues and counters will do: a program may wait for its receives alone.
 */
final class KeepAlive {
    private final EndpointCore endpoint;
    private final InFlightOperations inFlight;
    private final PeerFailureHandler failures;
    private final Watchdog watchdog;
    private final Timing timing;
    private final List<Pollable> pollables;
    private final int maxProbes;
    private final Request request = new Request();
    /** The peers whose probe has yet to be sent, each once. */
    private final ArrayDeque<PeerHandle> chosen = new ArrayDeque<>();

    private int probes;
    private long roundAtNanos;
    private boolean housekeepingDue;

    KeepAlive(EndpointCore endpoint) {
        this.endpoint = endpoint;
        pollables = endpoint.bindings.pollables();
        timing = endpoint.domain.timing;
        inFlight = endpoint.inFlight;
        failures = endpoint.failures;
        watchdog = endpoint.watchdog;
        maxProbes = timing.probes ? inFlight.quota.part : 0;
        roundAtNanos = watchdog.nowNanos;
        request.kind = OperationKind.READ;
        request.flags = Request.PROBE;
    }

    boolean isOn() {
        return maxProbes > 0;
    }

    /** Whether there may be a peer to probe, now or later. */
    boolean isWanted() {
        return isOn()
                && (failures.hasWatchers()
                        || inFlight.namesPeers()
                        || !endpoint.timeouts.refusingPeers().isEmpty());
    }

    /** Does a tick's part, and returns whether it needs another tick. */
    boolean tick(boolean mayProbe) {
        boolean wanted = mayProbe && isWanted();
        if (wanted && watchdog.nowNanos - roundAtNanos >= timing.probeIntervalNanos) {
            roundAtNanos = watchdog.nowNanos;
            chooseAll();
        }
        if (!failures.hasPendingFailures()
                && !(mayProbe && (!chosen.isEmpty() || (probes > 0 && pollables.size() > 1)))) {
            return wanted;
        }
        boolean answered = !housekeepingDue;
        housekeepingDue = true;
        pollables.forEach(Pollable::requestHousekeeping);
        return answered;
    }

    private void chooseAll() {
        failures.watched().forEach(this::choose);
        chooseFrom(inFlight.transmitSlots);
        if (inFlight.hasDirectedReceives()) {
            chooseFrom(inFlight.receiveSlots);
        }
        for (PeerState state : endpoint.timeouts.refusingPeers()) {
            if (state.handle != null && hasLasted(state.firstRefusedAtNanos)) {
                choose(state.handle);
            }
        }
    }

    private void chooseFrom(SlotPool pool) {
        for (OperationSlot slot : pool.all) {
            boolean waits = slot.isRunning() || (slot.isAbandoned() && !slot.hasFailureMark());
            if (waits && slot.peer != null && hasLasted(slot.postedAtNanos)) {
                choose(slot.peer);
            }
        }
    }

    private boolean hasLasted(long sinceNanos) {
        return watchdog.nowNanos - sinceNanos >= timing.probeIntervalNanos;
    }

    private void choose(PeerHandle peer) {
        PeerState state = peer.state;
        if (state.roundAtNanos != roundAtNanos) {
            if (state.activityCount == state.activityAtRound && !state.chosen && state.probes == 0) {
                state.chosen = true;
                chosen.addLast(peer);
            }
            state.roundAtNanos = roundAtNanos;
            state.activityAtRound = state.activityCount;
        }
    }

    /** Does a poll's or a wait's part. */
    void doHousekeeping(Pollable polled) {
        if (!housekeepingDue) {
            return;
        }
        watchdog.start();
        QueueCore transmitQueue = endpoint.transmitQueue;
        // A program that never reads its transmits' entries must still meet the depth, so the backlog has a bound.
        if (probes > 0 && !transmitQueue.equals(polled) && transmitQueue.backlog.size() < inFlight.quota.depth) {
            transmitQueue.drain();
        }
        failures.endOperations();
        // A probe would start a batch that the program has left open.
        while (!chosen.isEmpty() && probes < maxProbes && !endpoint.hasOpenBatch()) {
            PeerHandle peer = chosen.removeFirst();
            peer.state.chosen = false;
            if (peer.state.handle != null || peer.state.operations > 0) {
                send(peer);
            }
        }
        housekeepingDue = false;
    }

    private void send(PeerHandle peer) {
        OperationSlot slot = inFlight.transmitSlots.peek();
        request.peer = peer.state.index;
        try {
            if (slot != null && endpoint.offer(request, slot)) {
                inFlight.beginProbe(slot, peer);
                probes++;
            }
        } catch (FabricException e) {
            // As after a refusal, the next round tries again. The poll that got here is not to blame.
        }
    }

    /** Takes a probe's entry, during a poll. */
    void onEnd(OperationSlot probe, Entry entry) {
        if (entry.error != ErrorCode.SUCCESS) {
            failures.onError(probe, entry);
        } else {
            probe.peerState().refusalFailure = null;
        }
        inFlight.endProbe(probe);
        probes--;
        if (!chosen.isEmpty()) { // Thousands of peers must not wait a tick for each few of them.
            housekeepingDue = true;
            endpoint.transmitQueue.requestHousekeepingFromPoll();
        }
    }
}
