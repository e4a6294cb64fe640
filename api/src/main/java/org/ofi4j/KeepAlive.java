package org.ofi4j;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.List;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.Request;

/**
 * Probes the peers that an endpoint waits for, while nothing else shows that they live.
 *
 * <p>The {@link Watchdog}'s ticks choose the peers, and the next poll or wait sends the probes, since a tick may drive
 * no transfer. Any of the endpoint's queues and counters will do: a program may wait for its receives alone.
 */
final class KeepAlive {
    private final Endpoint endpoint;
    private final Outstanding outstanding;
    private final PeerFailures failures;
    private final Watchdog watchdog;
    private final List<Counter> counters;
    private final int mostProbes;
    private final Request request = new Request();
    /** The peers whose probe has yet to be sent, each once. */
    private final ArrayDeque<Peer> chosen = new ArrayDeque<>();

    private int probes;
    private long roundAt;
    private boolean sweepDue;

    KeepAlive(Endpoint endpoint, List<Counter> counters) {
        this.endpoint = endpoint;
        this.counters = counters;
        outstanding = endpoint.outstanding;
        failures = endpoint.failures;
        watchdog = endpoint.domain.watchdog;
        mostProbes = watchdog.probes ? outstanding.shares.part : 0;
        roundAt = watchdog.now;
        request.kind = OperationKind.READ;
        request.flags = Request.PROBE;
    }

    boolean isOn() {
        return mostProbes > 0;
    }

    /** Whether there may be a peer to probe, now or later. */
    boolean isWanted() {
        return isOn()
                && (failures.hasWatchers()
                        || outstanding.namesPeers()
                        || !outstanding.timeouts.refusers().isEmpty());
    }

    /** Does a tick's part, and returns whether it needs another tick. */
    boolean tick(boolean mayProbe) {
        boolean wanted = mayProbe && isWanted();
        if (wanted && watchdog.now - roundAt >= watchdog.probeInterval) {
            roundAt = watchdog.now;
            chooseAll();
        }
        boolean oneReader = endpoint.receiveQueue.equals(endpoint.transmitQueue) && counters.isEmpty();
        if (!failures.hasFindings() && !(mayProbe && (!chosen.isEmpty() || (probes > 0 && !oneReader)))) {
            return wanted;
        }
        boolean answered = !sweepDue;
        expectSweep();
        endpoint.transmitQueue.askForSweep();
        endpoint.receiveQueue.askForSweep();
        counters.forEach(Counter::askForSweep);
        return answered;
    }

    private void expectSweep() {
        if (!sweepDue) {
            sweepDue = true;
            watchdog.expectSweep(this);
        }
    }

    private void chooseAll() {
        failures.watched().forEach(this::choose);
        chooseFrom(outstanding.transmitList);
        chooseFrom(outstanding.strandedList);
        if (outstanding.hasDirectedReceives()) {
            chooseFrom(outstanding.receiveList);
        }
        for (AddressBook.Line line : outstanding.timeouts.refusers()) {
            if (line.handle != null && hasLasted(line.firstRefusedAt)) {
                choose(line.handle);
            }
        }
    }

    private void chooseFrom(Pending head) {
        for (Pending place = head.next; place != head; place = place.next) {
            if (place.peer != null && hasLasted(place.postedAt) && !(place.stranded && place.isCaught())) {
                choose(place.peer);
            }
        }
    }

    private boolean hasLasted(long since) {
        return watchdog.now - since >= watchdog.probeInterval;
    }

    private void choose(Peer peer) {
        AddressBook.Line line = peer.line;
        if (line.roundAt != roundAt) {
            if (line.signsOfLife == line.signsAtRound && !line.chosen && line.probes == 0) {
                line.chosen = true;
                chosen.addLast(peer);
            }
            line.roundAt = roundAt;
            line.signsAtRound = line.signsOfLife;
        }
    }

    /** Does a poll's or a wait's part. It returns false if the reader is not one of the endpoint's. */
    boolean sweepFor(Object reader) {
        CompletionQueue transmitQueue = endpoint.transmitQueue;
        if (!transmitQueue.equals(reader) && !endpoint.receiveQueue.equals(reader) && !counters.contains(reader)) {
            return false;
        }
        // A program that never reads its transmits' entries must still meet the depth, so the backlog has a bound.
        if (probes > 0 && !transmitQueue.equals(reader) && transmitQueue.backlog.size() < outstanding.shares.depth) {
            transmitQueue.drain();
        }
        failures.endOperations();
        // A probe would start a batch that the program has left open.
        while (!chosen.isEmpty() && probes < mostProbes && !endpoint.hasOpenBatch()) {
            Peer peer = chosen.removeFirst();
            peer.line.chosen = false;
            if (peer.line.handle != null || peer.line.operations > 0) {
                send(peer);
            }
        }
        sweepDue = false;
        return true;
    }

    private void send(Peer peer) {
        Pending place = endpoint.domain.operations.take();
        request.peer = peer.line.index;
        try {
            if (place != null && endpoint.offer(request, place)) {
                outstanding.beginProbe(place, peer);
                probes++;
            }
        } catch (FabricException e) {
            // As after a refusal, the next round tries again. The poll that got here is not to blame.
        }
    }

    /** Takes a probe's entry, during a poll. */
    void onEnd(Pending probe, Entry entry) {
        if (entry.error != ErrorCode.SUCCESS) {
            failures.onError(probe, entry);
        } else {
            requireNonNull(probe.peer).line.refusalFailure = null;
        }
        outstanding.endProbe(probe);
        probes--;
        if (!chosen.isEmpty()) { // Thousands of peers must not wait a tick for each few of them.
            expectSweep();
            endpoint.transmitQueue.sweepAtNextPoll();
        }
    }
}
