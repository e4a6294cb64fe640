package org.ofi4j.internal.core;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;
import org.ofi4j.OperationKind;
import org.ofi4j.spi.Request;

/** An operation in flight: a slot of its queue's {@link SlotTable}, and a link in one of its endpoint's lists. */
public final class OperationSlot {
    /** The slot's number, and above it a generation that rises with each use. */
    public long token;

    public OperationKind kind = OperationKind.SEND;
    public long context;
    public long lengthBytes;
    public long tag;
    public @Nullable PeerHandle peer;
    /** The {@link Watchdog}'s time at the post. */
    public long postedAtNanos;
    /**
     * No listener gets its entry. Either it is a probe, or the API has already reported it as failed, and it keeps its
     * slot and its regions because the provider may still work on it.
     */
    public boolean abandoned;

    public OperationSlot previous = this;
    public OperationSlot next = this;

    /** It is null while the slot is free. */
    @Nullable
    EndpointCore endpoint;

    boolean transmit;
    int flags;
    int segments;
    long offsetBytes;
    boolean silent;
    /** A peek has ended, and the slot is kept because the provider knows the claimed message by its token. */
    boolean holdsClaim;
    /** The last token under which an endpoint's close dropped it. */
    long discardedToken;
    /** The token under which a failure of its peer found it outstanding. */
    long failureMarkToken;
    /** The polled time at which {@link TransmitDeadlines} first saw it, or last saw it advance. */
    long progressAtNanos;
    /** The most bytes that were outstanding to its peer since then. */
    long maxPeerBytes;

    /** Its neighbours in a {@link ReceiveIndex}. */
    OperationSlot previousInBucket = this;

    OperationSlot nextInBucket = this;

    /** It stays after the operation, since it is likely the next one's, and holds no memory once that is released. */
    private @Nullable RegionUse firstRegion;
    /** The regions after the first, which few operations have. */
    private RegionUse @Nullable [] furtherRegions;

    OperationSlot(long token) {
        this.token = token;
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
        lengthBytes = request.length;
        tag = request.tag;
        offsetBytes = request.segments > 0 ? request.offsets[0] : 0;
        if (peer != built.peer) {
            peer = built.peer;
        }
        segments = request.has(Request.INJECT) ? 0 : request.segments;
    }

    /** Takes a request's regions, and counts its use of them. */
    void holdRegions(RequestBuilder built) {
        if (segments > 0) { // Nearly all have one segment, for which a loop costs more than its body.
            if (firstRegion != built.regions[0]) {
                firstRegion = built.regions[0];
            }
            requireNonNull(firstRegion).begin(transmit);
        }
        for (int i = 1; i < segments; i++) {
            furtherRegions = furtherRegions != null ? furtherRegions : new RegionUse[Request.MOST_SEGMENTS];
            furtherRegions[i] = requireNonNull(built.regions[i]);
            furtherRegions[i].begin(transmit);
        }
    }

    void releaseRegions() {
        if (segments > 0) {
            requireNonNull(firstRegion).end(transmit);
        }
        for (int i = 1; i < segments; i++) {
            requireNonNull(furtherRegions)[i].end(transmit);
        }
    }

    /** Whether a failure of its peer has been found since its post. */
    public boolean hasFailureMark() {
        return failureMarkToken == token;
    }

    public boolean has(int flag) {
        return (flags & flag) != 0;
    }

    /** The peer of an operation that has one. */
    public PeerState peerState() {
        return requireNonNull(peer).state;
    }

    /** Makes it the last of the circular list that has this head. */
    void appendTo(OperationSlot head) {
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
