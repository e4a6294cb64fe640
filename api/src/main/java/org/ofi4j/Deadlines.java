package org.ofi4j;

import static java.util.Objects.requireNonNull;

import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/**
 * Decides which of an endpoint's transmits are overdue, in the attended time of its {@link Timeouts}.
 *
 * <p>A transmit's time starts again whenever it, or one ahead of it to the same peer, is seen to advance. Later ones do
 * not count, or a message that nobody receives would never fail beside other traffic. Since a transfer can advance
 * unseen, the deadline also grows with the bytes that are outstanding to the peer.
 */
final class Deadlines {
    /** The attended time of something that no sweep has seen yet. */
    static final long UNSEEN = -1;

    /** The {@link AddressBook.Line#advancedPostAt} of a peer whose transmits have not advanced. */
    static final long NONE = Long.MAX_VALUE;

    private static final long NANOS_PER_MIB = TimeUnit.SECONDS.toNanos(1);
    private static final long MOST_COUNTED_MIB = 1L << 30;
    /** Asking the provider allocates, so that waits until a transmit has used this part of its timeout. */
    private static final int LOOKS_IN_A_TIMEOUT = 4;

    private final Endpoint endpoint;
    private final Pending transmits;
    private final long timeout;

    Deadlines(Endpoint endpoint, Pending transmits) {
        this.endpoint = endpoint;
        this.transmits = transmits;
        timeout = endpoint.domain.watchdog.timeout;
    }

    /** Takes in what has happened since the last call, and returns whether a transmit is overdue. */
    boolean update(long attended) {
        boolean slow = false;
        for (Pending place = transmits.next; place != transmits; place = place.next) {
            lineOf(place).outstandingBytes = 0;
            slow |= place.seenAt != UNSEEN && attended - place.seenAt > timeout / LOOKS_IN_A_TIMEOUT;
        }
        for (Pending place = transmits.next; place != transmits; place = place.next) {
            lineOf(place).outstandingBytes += place.length;
        }
        if (slow) {
            findMoving();
        }
        boolean overdue = false;
        for (Pending place = transmits.next; place != transmits; place = place.next) {
            AddressBook.Line line = lineOf(place);
            if (place.seenAt == UNSEEN || line.advancedPostAt <= place.postedAt) {
                place.seenAt = attended;
                place.mostPeerBytes = 0;
            }
            place.mostPeerBytes = Math.max(place.mostPeerBytes, line.outstandingBytes);
            overdue |= isOverdue(place, attended);
        }
        for (Pending place = transmits.next; place != transmits; place = place.next) {
            lineOf(place).advancedPostAt = NONE;
        }
        return overdue;
    }

    /** Bytes that seem under way may only be queued behind some that the peer refuses, so such a peer has none. */
    private void findMoving() {
        Survey survey = new Survey(endpoint);
        if (survey.knowsNothing()) {
            return;
        }
        Set<AddressBook.Line> blocked = new HashSet<>();
        for (Pending head : new Pending[] {transmits, endpoint.outstanding.strandedList}) {
            for (Pending place = head.next; place != head; place = place.next) {
                if (survey.waitsForPeer(place)) {
                    blocked.add(lineOf(place));
                }
            }
        }
        for (Pending place = transmits.next; place != transmits; place = place.next) {
            AddressBook.Line line = lineOf(place);
            if (survey.isUnderWay(place) && !blocked.contains(line)) {
                line.advancedPostAt = Math.min(line.advancedPostAt, place.postedAt);
            }
        }
    }

    /** Whether a transmit that {@link #update} has seen is overdue. */
    boolean isOverdue(Pending place, long attended) {
        long forBytes = Math.min(place.mostPeerBytes >>> 20, MOST_COUNTED_MIB) * NANOS_PER_MIB;
        return attended - place.seenAt > timeout + forBytes;
    }

    private static AddressBook.Line lineOf(Pending place) {
        return requireNonNull(place.peer).line;
    }
}
