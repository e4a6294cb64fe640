package org.ofi4j.stress.soak;

import org.jspecify.annotations.Nullable;
import org.ofi4j.stress.soak.Pool.Lease;

/** A message, write or read, and what has become of it. */
final class Transfer {
    enum Kind {
        SEND,
        TAGGED,
        WRITE,
        READ
    }

    final long id;
    final Kind kind;
    final Port from;
    final Port to;
    final int length;
    final Lease local;
    /** The target's memory, for a write or a read. */
    final @Nullable Lease remote;

    boolean posted;
    boolean ended;
    boolean failed;
    boolean received;
    /** A close or a fault has given it a reason to fail. */
    boolean disturbed;

    Transfer(long id, Kind kind, Port from, Port to, int length, Pool pool) {
        this.id = id;
        this.kind = kind;
        this.from = from;
        this.to = to;
        this.length = length;
        local = pool.lease(from.domain, length);
        remote = isMessage() ? null : pool.lease(to.domain, length);
        pool.fill(kind == Kind.READ ? remote : local, this);
    }

    boolean isMessage() {
        return kind == Kind.SEND || kind == Kind.TAGGED;
    }

    boolean hasBothEnds() {
        return from.isOpen() && to.isOpen();
    }

    /** Whether the provider still has to end it, or to deliver a message that it has reported as sent. */
    boolean isOwed() {
        boolean mayHaveFailedThere = disturbed && to.hasFailedAReceive;
        return hasBothEnds() && (!ended || (isMessage() && !failed && !received && !mayHaveFailedThere));
    }

    @Override
    public String toString() {
        return kind + " " + id + " of " + length + " bytes from " + from + " to " + to + (posted ? "" : ", refused")
                + (disturbed ? ", disturbed" : "") + (ended ? failed ? ", failed" : ", ended" : "")
                + (received ? ", received" : "");
    }
}
