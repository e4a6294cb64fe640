package org.ofi4j.spi;

import org.jspecify.annotations.Nullable;
import org.ofi4j.AtomicOperation;
import org.ofi4j.AtomicType;
import org.ofi4j.OperationKind;

/** A checked operation, as a provider gets it. It is reused for each post. */
public final class Request {
    /** The most local segments. */
    public static final int MOST_SEGMENTS = 4;
    /** The {@link #peer} of a receive that takes anyone's message. */
    public static final int ANY_PEER = -1;
    /** The low bits of a token that are its {@link #slot}. */
    public static final int SLOT_BITS = 22;

    /** {@link #tag} is valid, and for a receive or a peek {@link #ignore}. */
    public static final int TAGGED = 1;
    /** {@link #data} is valid. */
    public static final int DATA = 1 << 1;
    /** The bytes must be copied before the post returns. */
    public static final int INJECT = 1 << 2;
    /** It may wait for a post without this flag, or for a flush. */
    public static final int MORE = 1 << 3;
    /** EFA's hint for a burst of small writes. */
    public static final int HIGH_PPS = 1 << 4;
    /** It completes only when its bytes are in place at the target. */
    public static final int DELIVERY_COMPLETE = 1 << 5;
    /** The receive takes many messages. */
    public static final int MULTI_RECEIVE = 1 << 6;
    /** The peek reserves its message. */
    public static final int CLAIM = 1 << 7;
    /** The peek drops its message. */
    public static final int DISCARD = 1 << 8;
    /** The receive or discard takes the message that a peek with the same token reserved. */
    public static final int CLAIMED = 1 << 9;
    /**
     * The read, which has no segment and no key, only asks whether the peer's endpoint is there. It succeeds if so,
     * whether or not that program polls, and otherwise fails as a send would. Neither that program nor a counter sees
     * it. It needs {@link org.ofi4j.Feature#KEEP_ALIVE}.
     */
    public static final int PROBE = 1 << 10;
    /**
     * A message that is longer than this receive fails it with ETRUNC, fills nothing, and goes on to the next receive
     * or waits for one. Further receives with this flag that are too short pass that message by. It needs {@link
     * org.ofi4j.Feature#KEEP_LONGER}.
     */
    public static final int KEEP_LONGER = 1 << 11;

    /** Local segments, none of them empty. An atomic's are its operands, then its results, then its comparands. */
    public final @Nullable ProviderRegion[] regions = new ProviderRegion[MOST_SEGMENTS];
    /** Where each segment starts in its region. */
    public final long[] offsets = new long[MOST_SEGMENTS];
    /** The length of each segment. */
    public final long[] lengths = new long[MOST_SEGMENTS];
    /** The number of segments: 0 if it moves no bytes, and at most 1 for a write or a read. */
    public int segments;
    /** The bytes that it moves, or that a receive can take. */
    public long length;
    /** What to do. */
    public OperationKind kind = OperationKind.SEND;
    /** The flags above. */
    public int flags;
    /** What its entries carry; never 0. */
    public long token;
    /** The index of the other side, or {@link #ANY_PEER}. */
    public int peer;
    /** The tag. */
    public long tag;
    /** The bits of the tag that need not agree. */
    public long ignore;
    /** The remote data. */
    public int data;
    /** The remote region's key. */
    public long key;
    /** The remote address of the first byte. */
    public long remoteAddress;
    /** What an atomic does. */
    public AtomicOperation atomicOperation = AtomicOperation.SUM;
    /** An atomic's element type. */
    public AtomicType atomicType = AtomicType.INT64;

    /** An empty send. */
    public Request() {}

    /** A small number that no two outstanding operations of a domain share, fit to index a table. */
    public static int slot(long token) {
        return (int) token & ((1 << SLOT_BITS) - 1);
    }

    /** Whether it has one of these flags. */
    public boolean has(int flag) {
        return (flags & flag) != 0;
    }

    /** Becomes a copy of another request, and returns itself. */
    public Request copyFrom(Request other) {
        for (int i = 0; i < MOST_SEGMENTS; i++) {
            regions[i] = i < other.segments ? other.regions[i] : null;
            offsets[i] = other.offsets[i];
            lengths[i] = other.lengths[i];
        }
        segments = other.segments;
        length = other.length;
        kind = other.kind;
        flags = other.flags;
        token = other.token;
        peer = other.peer;
        tag = other.tag;
        ignore = other.ignore;
        data = other.data;
        key = other.key;
        remoteAddress = other.remoteAddress;
        atomicOperation = other.atomicOperation;
        atomicType = other.atomicType;
        return this;
    }
}
