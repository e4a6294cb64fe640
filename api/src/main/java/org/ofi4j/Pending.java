package org.ofi4j;

import org.jspecify.annotations.Nullable;
import org.ofi4j.spi.Request;

/** An operation in flight: a place in the {@link OperationTable}, and a link in its endpoint's list. */
final class Pending {
    final int slot;
    final @Nullable Region[] regions = new Region[Request.MOST_SEGMENTS];
    /** The slot, and above it a generation that rises with each use. */
    long token;
    /** The last token under which an endpoint's close dropped it. */
    long discardedToken;

    OperationKind kind = OperationKind.SEND;
    int flags;
    int segments;
    long context;
    long offset;
    long length;
    long tag;
    boolean silent;
    /** A peek has ended, and the place is kept because the provider knows the claimed message by its token. */
    boolean holdsClaim;
    /** It has timed out, and the place and its holds are kept because the provider may still work on it. */
    boolean stranded;
    /** The {@link Watchdog}'s time at the post. */
    long postedAt;
    /** The attended time at which {@link Timeouts} first saw it. */
    long seenAt;

    @Nullable
    Endpoint endpoint;

    @Nullable
    Peer peer;

    Pending previous = this;
    Pending next = this;
    /** Its neighbours in a {@link ReceiveIndex}. */
    Pending previousInBucket = this;

    Pending nextInBucket = this;

    Pending(int slot) {
        this.slot = slot;
        token = slot;
    }

    /** Takes what its completion will tell from a request. */
    void describe(RequestBuilder built, long newContext) {
        Request request = built.request;
        kind = request.kind;
        flags = request.flags;
        context = newContext;
        length = request.length;
        tag = request.tag;
        offset = request.segments > 0 ? request.offsets[0] : 0;
        peer = built.peer;
        segments = request.has(Request.INJECT) ? 0 : request.segments;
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
