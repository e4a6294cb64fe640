package org.ofi4j.internal.core;

import org.jspecify.annotations.Nullable;
import org.ofi4j.AtomicOperation;
import org.ofi4j.AtomicType;
import org.ofi4j.OperationKind;
import org.ofi4j.spi.Request;

/** An operation as a program has described it, before any check. {@link RequestBuilder} reads it. */
public final class OperationSpec {
    /** The segments of an atomic are its operand, its result and its comparand. */
    public static final int RESULT = 1;

    public static final int COMPARAND = 2;

    public final long[] lengths = new long[Request.MOST_SEGMENTS];
    public @Nullable OperationKind kind;
    public @Nullable PeerHandle peer;
    public int segments;
    /** Those of {@link Request}. */
    public int flags;

    public long context;
    public long tag;
    public long ignore;
    public int data;
    public boolean silent;
    public AtomicOperation atomicOperation = AtomicOperation.SUM;
    public AtomicType atomicType = AtomicType.INT64;
    public @Nullable RegionDescriptor remote;
    public long remoteOffset;

    final @Nullable RegionCore[] regions = new RegionCore[Request.MOST_SEGMENTS];
    final long[] offsets = new long[Request.MOST_SEGMENTS];

    /** Forgets all earlier settings. */
    public void begin(OperationKind verb, @Nullable PeerHandle with) {
        while (segments > 0) {
            regions[--segments] = null;
        }
        kind = verb;
        peer = with;
        remote = null;
        flags = 0;
        context = 0;
        tag = 0;
        ignore = 0;
        data = 0;
        silent = false;
    }

    public void setSegment(int index, @Nullable RegionCore region, long offset, long length) {
        regions[index] = region;
        offsets[index] = offset;
        lengths[index] = length;
        segments = Math.max(segments, index + 1);
    }

    public void setTag(long value, long ignored) {
        tag = value;
        ignore = ignored;
        flags |= Request.TAGGED;
    }
}
