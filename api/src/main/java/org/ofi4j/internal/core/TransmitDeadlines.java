package org.ofi4j.internal.core;

import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.ofi4j.WaitCause;

/**
 * Decides which of an endpoint's transmits are overdue, in the polled time of its {@link TransmitTimeouts}.
 *
 * <p>A transmit's time starts again whenever it, or one ahead of it to the same peer, is seen to advance. Later ones do
 * not count, or a message that nobody receives would never fail beside other traffic. Since a transfer can advance
 * unseen, the deadline also grows with the bytes that are outstanding to the peer.
 */
final class TransmitDeadlines {
    /** The polled time of something that no housekeeping has seen yet. */
    static final long UNSEEN = -1;

    /** The {@link PeerState#advancedPostAtNanos} of a peer whose transmits have not advanced. */
    static final long NONE = Long.MAX_VALUE;

    private static final long NANOS_PER_MIB = TimeUnit.SECONDS.toNanos(1);
    private static final long MAX_COUNTED_MIB = 1L << 30;
    /** Asking the provider allocates, so that waits until a transmit has used this part of its timeout. */
    private static final int LOOKS_IN_A_TIMEOUT = 4;

    private static final Set<WaitCause> OF_THE_PEER =
            EnumSet.of(WaitCause.PEER_POLL, WaitCause.PEER_RECEIVE, WaitCause.UNREACHABLE_HOST);

    private final EndpointCore endpoint;
    /** The transmits that were running at the last update. */
    private final List<OperationSlot> running = new ArrayList<>();

    private final long timeoutNanos;

    TransmitDeadlines(EndpointCore endpoint) {
        this.endpoint = endpoint;
        timeoutNanos = endpoint.domain.timing.timeoutNanos;
    }

    /** Takes in what has happened since the last call, and returns whether a transmit is overdue. */
    boolean update(long polledNanos) {
        List<OperationSlot> all = endpoint.inFlight.transmitSlots.all;
        running.clear();
        for (int i = 0; i < all.size(); i++) {
            if (all.get(i).isRunning()) {
                running.add(all.get(i));
            }
        }
        boolean slow = false;
        for (OperationSlot slot : running) {
            slot.peerState().outstandingBytes = 0;
            slow |= slot.progressAtNanos != UNSEEN
                    && polledNanos - slot.progressAtNanos > timeoutNanos / LOOKS_IN_A_TIMEOUT;
        }
        for (OperationSlot slot : running) {
            slot.peerState().outstandingBytes += slot.lengthBytes;
        }
        if (slow) {
            findMoving();
        }
        boolean overdue = false;
        for (OperationSlot slot : running) {
            PeerState state = slot.peerState();
            if (slot.progressAtNanos == UNSEEN || state.advancedPostAtNanos <= slot.postedAtNanos) {
                slot.progressAtNanos = polledNanos;
                slot.maxPeerBytes = 0;
            }
            slot.maxPeerBytes = Math.max(slot.maxPeerBytes, state.outstandingBytes);
            overdue |= isOverdue(slot, polledNanos);
        }
        for (OperationSlot slot : running) {
            slot.peerState().advancedPostAtNanos = NONE;
        }
        return overdue;
    }

    /** Bytes that seem under way may only be queued behind some that the peer refuses, so such a peer has none. */
    private void findMoving() {
        Map<Long, Set<WaitCause>> waits = endpoint.knownWaits();
        if (waits.isEmpty()) {
            return;
        }
        Set<PeerState> blocked = new HashSet<>();
        for (OperationSlot slot : endpoint.inFlight.transmitSlots.all) {
            if ((slot.isRunning() || slot.isAbandoned())
                    && !Collections.disjoint(waits.getOrDefault(slot.token, Set.of()), OF_THE_PEER)) {
                blocked.add(slot.peerState());
            }
        }
        for (OperationSlot slot : running) {
            PeerState state = slot.peerState();
            if (waits.getOrDefault(slot.token, Set.of()).contains(WaitCause.TRANSFER) && !blocked.contains(state)) {
                state.advancedPostAtNanos = Math.min(state.advancedPostAtNanos, slot.postedAtNanos);
            }
        }
    }

    /** Whether a transmit that {@link #update} has seen is overdue. */
    boolean isOverdue(OperationSlot slot, long polledNanos) {
        long extraNanos = Math.min(slot.maxPeerBytes >>> 20, MAX_COUNTED_MIB) * NANOS_PER_MIB;
        return polledNanos - slot.progressAtNanos > timeoutNanos + extraNanos;
    }
}
