package org.ofi4j.internal.core;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;
import org.ofi4j.OperationKind;
import org.ofi4j.spi.Request;

/** What the API knows of one operation, from its post to its end. It is reused under a new token. */
public final class OperationSlot {
    /* Its flags are those of its request, and these. */

    /** The provider has it. */
    static final int OUTSTANDING = 1 << 24;
    /** Only a failure is reported. */
    static final int SILENT = 1 << 25;
    /** The API has reported it as failed. It keeps its slot and its regions, since the provider may still use them. */
    static final int ABANDONED = 1 << 26;
    /** A peek has ended, and the slot is kept because the provider knows the claimed message by its token. */
    static final int HOLDS_CLAIM = 1 << 27;
    /** No listener gets its entry. */
    static final int HIDDEN = ABANDONED | Request.PROBE;

    /** The slot's number, and above it a generation that rises with each use. */
    public long token;

    public OperationKind kind = OperationKind.SEND;
    public long context;
    public long lengthBytes;
    public long tag;
    /** Like the first region, it stays after the operation, since it is likely the next one's. */
    public @Nullable PeerHandle peer;
    /** The {@link Watchdog}'s time at the post. */
    public long postedAtNanos;

    final @Nullable SlotTable table;
    /** The endpoint whose pool has it. */
    @Nullable
    EndpointCore endpoint;
    /** Its place among the posts of its pool. */
    long serial;

    boolean transmit;
    int flags;
    int segments;
    long offsetBytes;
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

    private @Nullable RegionUse firstRegion;
    /** The regions after the first, which few operations have. */
    private RegionUse @Nullable [] furtherRegions;

    OperationSlot(@Nullable SlotTable table, int number) {
        this.table = table;
        token = number;
    }

    /** Takes what its completion will tell from a request. */
    void describe(RequestBuilder built, long newContext, int ownFlags) {
        Request request = built.request;
        if (kind != request.kind || peer != built.peer) {
            kind = request.kind;
            peer = built.peer;
        }
        transmit = built.transmit;
        flags = request.flags | ownFlags;
        context = newContext;
        lengthBytes = request.length;
        tag = request.tag;
        offsetBytes = request.segments > 0 ? request.offsets[0] : 0;
        segments = request.has(Request.INJECT) ? 0 : request.segments;
    }

    /** Takes a request's regions, and counts its use of them. */
    void holdRegions(RequestBuilder built) {
        if (segments > 0) {
            RegionUse first = requireNonNull(built.regions[0]);
            if (firstRegion != first) {
                firstRegion = first;
            }
            first.begin(transmit);
            if (segments > 1) {
                furtherRegions = furtherRegions != null ? furtherRegions : new RegionUse[Request.MOST_SEGMENTS];
                for (int i = 1; i < segments; i++) {
                    furtherRegions[i] = requireNonNull(built.regions[i]);
                    furtherRegions[i].begin(transmit);
                }
            }
        }
    }

    void releaseRegions() {
        if (segments > 0) {
            requireNonNull(firstRegion).end(transmit);
            for (int i = 1; i < segments; i++) {
                requireNonNull(furtherRegions)[i].end(transmit);
            }
        }
    }

    /** Whether it is an operation of the program's that has not been reported. */
    public boolean isRunning() {
        return (flags & (OUTSTANDING | HIDDEN)) == OUTSTANDING;
    }

    public boolean isAbandoned() {
        return has(ABANDONED);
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
}
