package org.ofi4j.emulation.device;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.ofi4j.spi.EfaStatus;
import org.ofi4j.spi.Memory;

/** A transmit or a receive, from its post to its completion, with a buffer of its own for headers and copies. */
public final class WorkRequest {
    public enum Opcode {
        SEND,
        WRITE,
        READ,
        /** An empty read with no key. It succeeds if the queue pair is there to refuse it. */
        PROBE,
        RECEIVE,
        /** A peer's write with data has landed. */
        WRITTEN
    }

    /** Its own bytes, little-endian. */
    public final ByteBuffer buffer;
    /** The bytes that it moves. A write or read has at most one segment. */
    public final Segments segments = new Segments();

    public Opcode opcode = Opcode.SEND;
    /** The remote region's key. */
    public int key;
    /** The remote address of the first byte. */
    public long address;

    public boolean hasData;
    public int data;
    /** How it ended: one of {@link EfaStatus}. */
    public int status;
    /** The length of what arrived. */
    public int length;
    /** The device that it came from: a {@link Route#device()}. */
    public int sourceDevice;

    public int sourceQp;
    /** For its poster. */
    public long token;
    /** For its poster, who finds it as the last one left it. */
    public @Nullable Object owner;
    /** For its poster, to make a list. */
    public @Nullable WorkRequest next;

    final int capacityBytes;
    boolean inUse;

    @Nullable
    Route route;

    int fragments;
    int started;
    int unanswered;
    /** Fragments go in the order first, first + stride, first + 2 × stride, and so on, modulo their number. */
    int firstFragment;

    int fragmentStride;
    /** Whether it is in its route's queue. */
    boolean waiting;

    int retries;
    long retryAtNanos;

    private final MemoryRegion own;

    WorkRequest(ByteBuffer buffer, @Nullable WorkRequest next) {
        this.next = next;
        this.buffer = buffer.order(ByteOrder.LITTLE_ENDIAN);
        capacityBytes = buffer.capacity();
        own = new MemoryRegion(Memory.of(buffer), 0, 0, Set.of());
    }

    /** Appends the first bytes of its own buffer to its segments. */
    public WorkRequest addOwn(int bytes) {
        segments.add(own, 0, bytes);
        return this;
    }

    public WorkRequest as(Opcode what) {
        opcode = what;
        return this;
    }

    public WorkRequest asProbe() {
        key = 0;
        address = 0;
        return as(Opcode.PROBE);
    }

    public WorkRequest ownedBy(Object poster) {
        owner = poster;
        return this;
    }

    /** Makes it ready to start on a route. */
    void prepare(Route to) {
        route = to;
        status = EfaStatus.OK;
        started = 0;
        unanswered = 0;
        retries = 0;
        fragments =
                (int) Math.max(1, (segments.length() + FrameHeader.FRAGMENT_BYTES - 1) / FrameHeader.FRAGMENT_BYTES);
    }

    Route route() {
        return requireNonNull(route);
    }

    int nextFragment() {
        return fragments == 1 ? 0 : (int) ((firstFragment + (long) started * fragmentStride) % fragments);
    }

    int fragmentLength(int fragment) {
        return (int)
                Math.min(FrameHeader.FRAGMENT_BYTES, segments.length() - (long) fragment * FrameHeader.FRAGMENT_BYTES);
    }

    /** Whether another fragment may start. That which carries the data waits until all others have succeeded. */
    boolean canStart() {
        return status == EfaStatus.OK
                && started < fragments
                && !(hasData && started == fragments - 1 && unanswered > 0);
    }

    /** Keeps the first failure. */
    void fail(int failure) {
        if (status == EfaStatus.OK) {
            status = failure;
        }
    }

    void clear() {
        segments.clear();
        hasData = false;
        status = EfaStatus.OK;
        length = 0;
        token = 0;
        waiting = false;
    }
}
