package org.ofi4j.internal.core;

import static java.util.Objects.requireNonNull;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.Feature;
import org.ofi4j.OperationKind;
import org.ofi4j.Statistic;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.Request;

/** An endpoint's operations in flight, in posting order, with their holds on regions and peers. */
public final class InFlightOperations {
    public final OperationSlot transmitList = new OperationSlot(0);
    public final OperationSlot receiveList = new OperationSlot(0);
    /** Transmits that a timeout or a peer's failure has ended, and that the provider has not let go of. */
    public final OperationSlot abandonedList = new OperationSlot(0);

    final OperationSlot probeList = new OperationSlot(0);
    final TransmitQuota quota;

    private final EndpointCore endpoint;
    private final SlotTable transmitSlots;
    private final SlotTable receiveSlots;
    private final Watchdog watchdog;
    private final int transmitDepth;
    private final int receiveDepth;
    /** Each transmit has room in the device's queue, which an abandoned one keeps. Elsewhere only its peer pays. */
    private final boolean waitAtSender;

    private final OperationSlot claims = new OperationSlot(0);

    private @Nullable ReceiveIndex byContext;
    private int transmits;
    private int abandoned;
    private int receives;
    private int directedReceives;
    private int claimCount;

    InFlightOperations(EndpointCore endpoint, TransmitQuota quota, int receiveDepth) {
        this.endpoint = endpoint;
        transmitSlots = endpoint.transmitQueue.slots;
        receiveSlots = endpoint.receiveQueue.slots;
        watchdog = endpoint.watchdog;
        this.quota = quota;
        this.receiveDepth = receiveDepth;
        transmitDepth = quota.depth;
        waitAtSender = !endpoint.domain.capabilities.has(Feature.UNEXPECTED_MESSAGES);
    }

    /** The slot for a request, or null if there is no room. It is not outstanding until {@link #begin}. */
    @Nullable
    OperationSlot reserve(RequestBuilder built, long context) {
        Request request = built.request;
        if (built.transmit) {
            PeerState state = requireNonNull(built.peer).state;
            int used = transmits + (waitAtSender ? abandoned : state.abandoned);
            return used < transmitDepth || quota.admits(used, state.transmits()) ? transmitSlots.take() : null;
        }
        if (request.has(Request.CLAIMED)) {
            return claimOf(context);
        }
        return receives + claimCount < receiveDepth ? receiveSlots.take() : null;
    }

    /** Whether the depth is used up, and this peer gets room by the ends or timeouts of its own running transmits. */
    boolean isFullOfRunning(PeerState peer) {
        return transmits >= transmitDepth && peer.transmits() > peer.abandoned;
    }

    /** The program's operations that have not ended, and those that were abandoned. */
    int count() {
        return transmits + abandoned + receives;
    }

    boolean hasTransmits() {
        return transmits > 0;
    }

    boolean hasDirectedReceives() {
        return directedReceives > 0;
    }

    /** Whether one of the program's operations names a peer. */
    boolean namesPeers() {
        return transmits + abandoned + directedReceives > 0;
    }

    private OperationSlot claimOf(long context) {
        for (OperationSlot claim = claims.next; claim != claims; claim = claim.next) {
            if (claim.context == context) {
                return claim;
            }
        }
        throw new FabricException(
                ErrorCode.ENOMSG, "no message is claimed with context " + context + ": await the peek's completion");
    }

    void begin(OperationSlot slot, RequestBuilder built, long context, boolean silent) {
        if (slot.holdsClaim) {
            slot.holdsClaim = false;
            slot.unlink();
            claimCount--;
        }
        slot.endpoint = endpoint;
        slot.describe(built, context);
        slot.silent = silent;
        slot.holdRegions(built);
        endpoint.timeouts.watch();
        slot.postedAtNanos = watchdog.nowNanos;
        if (slot.transmit) {
            slot.progressAtNanos = TransmitDeadlines.UNSEEN;
            slot.peerState().refusing = false;
            slot.appendTo(transmitList);
        } else {
            slot.appendTo(receiveList);
            if (byContext != null) {
                byContext.add(slot);
            }
        }
        hold(slot, 1);
    }

    void beginProbe(OperationSlot slot, PeerHandle peer) {
        slot.endpoint = endpoint;
        slot.peer = peer;
        slot.flags = Request.PROBE;
        slot.postedAtNanos = watchdog.nowNanos;
        slot.abandoned = true;
        slot.appendTo(probeList);
        peer.state.probes++;
        peer.state.operations++;
    }

    void endProbe(OperationSlot slot) {
        PeerState state = slot.peerState();
        slot.unlink();
        slot.peer = null;
        slot.abandoned = false;
        state.probes--;
        state.operations--;
        endpoint.peers.noteIfUnused(state);
        transmitSlots.giveBack(slot);
    }

    /** Learns from a provider's entry whether the other side lives, and whether its transmits advance. */
    void noteOutcome(OperationSlot slot, Entry entry) {
        if (slot.transmit) {
            PeerState state = slot.peerState();
            // Where sends wait at the sender, they take the peer's receives in any order, so each is ahead of all.
            boolean aheadOfAll = waitAtSender && slot.kind == OperationKind.SEND;
            state.advancedPostAtNanos =
                    aheadOfAll ? Long.MIN_VALUE : Math.min(state.advancedPostAtNanos, slot.postedAtNanos);
            if (entry.error == ErrorCode.SUCCESS) {
                state.activityCount++;
                state.refusalSeenAtNanos = TransmitDeadlines.UNSEEN;
            } else {
                endpoint.failures.onError(slot, entry);
            }
        } else if ((directedReceives > 0 || endpoint.failures.hasWatchers()) && entry.error == ErrorCode.SUCCESS) {
            PeerHandle sender = slot.peer != null ? slot.peer : endpoint.peers.at(entry.source);
            if (sender != null) {
                sender.state.activityCount++;
            }
        }
    }

    /** Sets aside a transmit that the API has failed. It keeps its holds until it {@link #end}s. */
    void abandon(OperationSlot slot) {
        slot.unlink();
        slot.appendTo(abandonedList);
        markAbandoned(slot, 1);
    }

    private void markAbandoned(OperationSlot slot, int change) {
        slot.abandoned = change > 0;
        transmits -= change;
        abandoned += change;
        slot.peerState().abandoned += change;
    }

    /** Ends an operation. A peek that has claimed a message keeps its slot. */
    void end(OperationSlot slot, boolean claimed) {
        slot.unlink();
        if (slot.abandoned) {
            markAbandoned(slot, -1);
        }
        if (byContext != null && !slot.transmit) {
            byContext.remove(slot);
        }
        hold(slot, -1);
        slot.releaseRegions();
        if (slot.peer != null) {
            endpoint.peers.noteIfUnused(slot.peer.state);
            slot.peer = null;
        }
        if (claimed) {
            slot.holdsClaim = true;
            slot.appendTo(claims);
            claimCount++;
        } else {
            (slot.transmit ? transmitSlots : receiveSlots).giveBack(slot);
        }
    }

    private void hold(OperationSlot slot, int change) {
        if (slot.transmit) {
            transmits += change;
        } else {
            receives += change;
        }
        if (slot.peer != null) {
            slot.peer.state.operations += change;
            if (!slot.transmit) {
                slot.peer.state.receives += change;
                directedReceives += change;
            }
        }
        assert transmits >= 0 && receives >= 0 && receives <= receiveDepth && transmits <= quota.total();
    }

    ReceiveIndex receivesByContext() {
        if (byContext == null) {
            byContext = new ReceiveIndex(receiveList);
        }
        return byContext;
    }

    void discardAll() {
        for (OperationSlot head : List.of(transmitList, receiveList, abandonedList)) {
            while (head.next != head) {
                OperationSlot slot = head.next;
                slot.discardedToken = slot.token;
                if (!slot.abandoned) {
                    endpoint.transmitQueue.count(Statistic.DISCARDS);
                }
                end(slot, false);
            }
        }
        while (probeList.next != probeList) {
            probeList.next.discardedToken = probeList.next.token;
            endProbe(probeList.next);
        }
        while (claims.next != claims) {
            OperationSlot claim = claims.next;
            claim.unlink();
            receiveSlots.giveBack(claim);
        }
    }
}
