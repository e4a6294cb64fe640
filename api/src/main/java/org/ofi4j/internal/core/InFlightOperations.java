package org.ofi4j.internal.core;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.Feature;
import org.ofi4j.OperationKind;
import org.ofi4j.Statistic;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.Request;

/** An endpoint's operations in flight, with their holds on regions and peers. */
public final class InFlightOperations {
    /** The slots of its transmits and its probes. */
    public final SlotPool transmitSlots;

    public final SlotPool receiveSlots;

    final TransmitQuota quota;

    private final EndpointCore endpoint;
    private final Watchdog watchdog;
    private final int transmitDepth;
    private final int receiveDepth;
    /** Each transmit has room in the device's queue, which an abandoned one keeps. Elsewhere only its peer pays. */
    private final boolean waitAtSender;

    private final List<OperationSlot> claims = new ArrayList<>();
    private @Nullable ReceiveIndex byContext;
    private int transmits;
    /** Transmits that a timeout or a peer's failure has ended, and that the provider has not let go of. */
    private int abandoned;

    private int receives;
    private int claimCount;
    private int directedReceives;

    InFlightOperations(EndpointCore endpoint, TransmitQuota quota, int receiveDepth) {
        this.endpoint = endpoint;
        transmitSlots = new SlotPool(endpoint, endpoint.transmitQueue);
        receiveSlots = new SlotPool(endpoint, endpoint.receiveQueue);
        watchdog = endpoint.watchdog;
        this.quota = quota;
        this.receiveDepth = receiveDepth;
        transmitDepth = quota.depth;
        waitAtSender = !endpoint.domain.capabilities.has(Feature.UNEXPECTED_MESSAGES);
    }

    /** The slot for a transmit, or null if there is no room. It stays free until {@link #beginTransmit}. */
    @Nullable
    OperationSlot reserveTransmit(PeerState to) {
        boolean fits = transmits + abandoned < transmitDepth
                || quota.admits(transmits + (waitAtSender ? abandoned : to.abandoned), to.transmits());
        return fits ? transmitSlots.peek() : null;
    }

    void beginTransmit(OperationSlot slot, RequestBuilder built, PeerState to, long context, int flags) {
        if (transmits++ == 0) {
            endpoint.timeouts.watch();
        }
        watchdog.start();
        transmitSlots.take(slot, watchdog.nowNanos);
        slot.describe(built, context, flags | OperationSlot.OUTSTANDING);
        slot.progressAtNanos = TransmitDeadlines.UNSEEN;
        slot.holdRegions(built);
        to.refusing = false;
        to.operations++;
        assert transmits <= quota.total();
    }

    /** Ends a transmit that was running, or was abandoned. */
    void endTransmit(OperationSlot slot) {
        PeerState to = slot.peerState();
        if (slot.isAbandoned()) {
            countAbandoned(to, -1);
        }
        transmits--;
        assert transmits >= 0;
        to.operations--;
        if (to.handle == null) {
            endpoint.peers.noteIfUnused(to);
        }
        slot.releaseRegions();
        transmitSlots.giveBack(slot);
    }

    /** The slot for a receive, a peek or a discard, or null if there is no room. */
    @Nullable
    OperationSlot reserveReceive(Request request, long context) {
        if (request.has(Request.CLAIMED)) {
            return claimOf(context);
        }
        return receives + claimCount < receiveDepth ? receiveSlots.peek() : null;
    }

    private OperationSlot claimOf(long context) {
        for (int i = 0; i < claims.size(); i++) {
            if (claims.get(i).context == context) {
                return claims.get(i);
            }
        }
        throw new FabricException(
                ErrorCode.ENOMSG, "no message is claimed with context " + context + ": await the peek's completion");
    }

    void beginReceive(OperationSlot slot, RequestBuilder built, long context, int flags) {
        watchdog.start();
        if (slot.has(OperationSlot.HOLDS_CLAIM)) {
            claims.remove(slot);
            claimCount--;
            receiveSlots.stamp(slot, watchdog.nowNanos);
        } else {
            receiveSlots.take(slot, watchdog.nowNanos);
        }
        slot.describe(built, context, flags | OperationSlot.OUTSTANDING);
        slot.holdRegions(built);
        receives++;
        assert receives <= receiveDepth;
        if (slot.peer != null) {
            countDirected(slot.peer.state, 1);
        }
        if (byContext != null) {
            byContext.add(slot);
        }
    }

    /** Ends a receive, a peek or a discard. A peek that has claimed a message keeps its slot. */
    void endReceive(OperationSlot slot, boolean claimed) {
        receives--;
        assert receives >= 0;
        if (slot.peer != null) {
            countDirected(slot.peer.state, -1);
            endpoint.peers.noteIfUnused(slot.peer.state);
        }
        if (byContext != null) {
            byContext.remove(slot);
        }
        slot.releaseRegions();
        if (claimed) {
            slot.flags = OperationSlot.HOLDS_CLAIM;
            claims.add(slot);
            claimCount++;
        } else {
            receiveSlots.giveBack(slot);
        }
    }

    private void countDirected(PeerState from, int change) {
        from.operations += change;
        from.receives += change;
        directedReceives += change;
    }

    void end(OperationSlot slot, boolean claimed) {
        if (slot.transmit) {
            endTransmit(slot);
        } else {
            endReceive(slot, claimed);
        }
    }

    void beginProbe(OperationSlot slot, PeerHandle peer) {
        transmitSlots.take(slot, watchdog.nowNanos);
        slot.peer = peer;
        slot.flags = Request.PROBE | OperationSlot.OUTSTANDING;
        peer.state.probes++;
        peer.state.operations++;
    }

    void endProbe(OperationSlot slot) {
        PeerState state = slot.peerState();
        state.probes--;
        state.operations--;
        endpoint.peers.noteIfUnused(state);
        transmitSlots.giveBack(slot);
    }

    /** Whether the depth is used up, and this peer gets room by the ends or timeouts of its own running transmits. */
    boolean isFullOfRunning(PeerState peer) {
        return transmits >= transmitDepth && peer.transmits() > peer.abandoned;
    }

    /** The program's operations that have not ended, and those that were abandoned. */
    int count() {
        return transmits + abandoned + receives;
    }

    public boolean hasTransmits() {
        return transmits > 0;
    }

    public boolean hasReceives() {
        return receives > 0;
    }

    boolean hasDirectedReceives() {
        return directedReceives > 0;
    }

    /** Whether one of the program's operations names a peer. */
    boolean namesPeers() {
        return transmits + abandoned + directedReceives > 0;
    }

    /** Learns from a provider's entry whether the other side lives, and whether its transmits advance. */
    void noteOutcome(OperationSlot slot, Entry entry) {
        if (slot.transmit) {
            noteAdvance(slot, entry.error == ErrorCode.SUCCESS);
            if (entry.error != ErrorCode.SUCCESS) {
                endpoint.failures.onError(slot, entry);
            }
        } else if (entry.error == ErrorCode.SUCCESS) {
            noteMessage(slot.peer != null ? slot.peer : endpoint.peers.at(entry.source));
        }
    }

    void noteAdvance(OperationSlot transmit, boolean succeeded) {
        PeerState state = transmit.peerState();
        // Where sends wait at the sender, they take the peer's receives in any order, so each is ahead of all.
        long postedAtNanos =
                waitAtSender && transmit.kind == OperationKind.SEND ? Long.MIN_VALUE : transmit.postedAtNanos;
        if (postedAtNanos < state.advancedPostAtNanos) {
            state.advancedPostAtNanos = postedAtNanos;
        }
        if (succeeded) {
            state.activityCount++;
            state.refusalSeenAtNanos = TransmitDeadlines.UNSEEN;
        }
    }

    void noteMessage(@Nullable PeerHandle sender) {
        if (sender != null) {
            sender.state.activityCount++;
        }
    }

    /** Sets aside a transmit that the API has failed. It keeps its holds until it {@link #end}s. */
    void abandon(OperationSlot slot) {
        slot.flags |= OperationSlot.ABANDONED;
        countAbandoned(slot.peerState(), 1);
    }

    private void countAbandoned(PeerState to, int change) {
        transmits -= change;
        abandoned += change;
        to.abandoned += change;
    }

    ReceiveIndex receivesByContext() {
        if (byContext == null) {
            byContext = new ReceiveIndex(receiveSlots);
        }
        return byContext;
    }

    void discardAll() {
        claims.forEach(receiveSlots::giveBack);
        for (SlotPool pool : List.of(transmitSlots, receiveSlots)) {
            for (OperationSlot slot : pool.oldestFirst(each -> each.has(OperationSlot.OUTSTANDING))) {
                slot.discardedToken = slot.token;
                if (slot.isRunning()) {
                    endpoint.transmitQueue.count(Statistic.DISCARDS);
                }
                if (slot.has(Request.PROBE)) {
                    endProbe(slot);
                } else {
                    end(slot, false);
                }
            }
            pool.keepFree(0);
        }
    }
}
