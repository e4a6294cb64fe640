package org.ofi4j;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;
import org.ofi4j.spi.Request;

/** An operation in flight: a place in the {@link OperationTable}, and a link in its endpoint's list. */
final class Pending {
    final int slot;
    /** The slot, and above it a generation that rises with each use. */
    long token;
    /** The last token under which an endpoint's close dropped it. */
    long discardedToken;

    OperationKind kind = OperationKind.SEND;
    boolean transmit;
    int flags;
    int segments;
    long context;
    long offset;
    long length;
    long tag;
    boolean silent;
    /** A peek has ended, and the place is kept because the provider knows the claimed message by its token. */
    boolean holdsClaim;
    /**
     * No listener gets its entry. Either it is a probe, or the API has failed it, and the place and its holds are kept
     * because the provider may still work on it.
     */
    boolean stranded;
    /** The token under which a failure of its peer found it outstanding. */
    long caughtToken;
    /** The {@link Watchdog}'s time at the post. */
    long postedAt;
    /** The attended time at which {@link Deadlines} first saw it, or last saw it advance. */
    long seenAt;
    /** The most bytes that were outstanding to its peer since then. */
    long mostPeerBytes;

    @Nullable
    Endpoint endpoint;

    @Nullable
    Peer peer;

    Pending previous = this;
    Pending next = this;
    /** Its neighbours in a {@link ReceiveIndex}. */
    Pending previousInBucket = this;

    Pending nextInBucket = this;

    private @Nullable Region first;
    /** The regions after the first, which few operations have. */
    private Region @Nullable [] further;

    Pending(int slot) {
        this.slot = slot;
        token = slot;
    }

    /** Takes what its completion will tell from a request. */
    void describe(RequestBuilder built, long newContext) {
        Request request = built.request;
        if (kind != request.kind) {
            kind = request.kind;
        }
        transmit = built.transmit;
        flags = request.flags;
        context = newContext;
        length = request.length;
        tag = request.tag;
        offset = request.segments > 0 ? request.offsets[0] : 0;
        if (peer != built.peer) {
            peer = built.peer;
        }
        segments = request.has(Request.INJECT) ? 0 : request.segments;
    }

    /** Takes a request's regions, and counts its use of them. */
    void holdRegions(RequestBuilder built) {
        if (segments > 0 && first != built.regions[0]) {
            first = built.regions[0];
        }
        if (segments > 1) {
            further = further != null ? further : new Region[Request.MOST_SEGMENTS - 1];
            System.arraycopy(built.regions, 1, further, 0, segments - 1);
        }
        use(1);
    }

    /** It keeps the references, which are likely the next, and which hold no memory once they are released. */
    void releaseRegions() {
        use(-1);
    }

    private void use(int change) {
        if (segments > 0) { // Nearly all have one segment, for which a loop costs more than its body.
            requireNonNull(first).use(transmit, change);
        }
        for (int i = 1; i < segments; i++) {
            requireNonNull(further)[i - 1].use(transmit, change);
        }
    }

    boolean isCaught() {
        return caughtToken == token;
    }

    boolean has(int flag) {
        return (flags & flag) != 0;
    }

    /** Makes it the last of the circular list that has this head. */
    void appendTo(Pending head) {
        previous = head.previous;
        next = head;
        previous.next = this;
        head.previous = this;
    }

    void unlink() {
        previous.next = next;
        next.previous = previous;
    }
}
