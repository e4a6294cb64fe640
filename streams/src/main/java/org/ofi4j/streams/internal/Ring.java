package org.ofi4j.streams.internal;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The buffered bytes of one direction of a stream. A byte's place is its offset in the stream modulo the capacity, so
 * bytes can be put in any order. It has no memory while it is empty, unless it holds a lease of registered memory.
 */
final class Ring {
    private final RingPool pool;
    private @Nullable ByteBuffer bytes;
    private RingPool.@Nullable Lease lease;

    Ring(RingPool pool) {
        this.pool = pool;
    }

    boolean isRegistered() {
        return lease != null;
    }

    RingPool.Lease lease() {
        return requireNonNull(lease);
    }

    int capacity() {
        return bytes == null ? 0 : bytes.capacity();
    }

    /** Makes room for the offsets from {@code start} to {@code end}, and keeps what it holds from the start on. */
    void reserve(long start, long end) {
        if (end - start > capacity()) {
            assert lease == null;
            moveTo(pool.takeHeap((int) (end - start)), null, start, capacity());
        }
    }

    /**
     * Moves the bytes from {@code start} to {@code end} into registered memory, if the pool has some. A peer can read
     * what it can write, so its ring gets nothing else of what earlier streams have left in either memory.
     */
    boolean tryRegister(int sizeBytes, boolean forPeer, long start, long end) {
        RingPool.Lease granted = pool.tryLease(sizeBytes, forPeer);
        if (granted != null) {
            moveTo(granted.bytes(), granted, start, (int) (end - start));
        }
        return granted != null;
    }

    /** Leaves its registered memory, and keeps the bytes from {@code start} to {@code end}. */
    void unregister(long start, long end) {
        moveTo(end > start ? pool.takeHeap((int) (end - start)) : null, null, start, (int) (end - start));
    }

    /** Gives up its memory, unless that is registered. */
    void trim() {
        if (lease == null) {
            free();
        }
    }

    void free() {
        moveTo(null, null, 0, 0);
    }

    private void moveTo(@Nullable ByteBuffer next, RingPool.@Nullable Lease nextLease, long start, int length) {
        ByteBuffer old = bytes;
        bytes = next;
        if (old == null) {
            lease = nextLease;
            return;
        }
        if (length > 0) {
            int index = (int) start & (old.capacity() - 1);
            int first = Math.min(length, old.capacity() - index);
            put(start, old, index, first);
            put(start + first, old, 0, length - first);
        }
        if (lease != null) {
            pool.giveBack(lease);
        } else {
            pool.giveBack(old);
        }
        lease = nextLease;
    }

    void put(long offset, ByteBuffer from, int fromIndex, int length) {
        ByteBuffer own = requireNonNull(bytes);
        int index = (int) offset & (own.capacity() - 1);
        int first = Math.min(length, own.capacity() - index);
        own.put(index, from, fromIndex, first);
        if (first < length) {
            own.put(0, from, fromIndex + first, length - first);
        }
    }

    /** Has the program fill or read a range. */
    void copy(long offset, int length, Copier program) {
        ByteBuffer own = requireNonNull(bytes);
        int index = (int) offset & (own.capacity() - 1);
        int first = Math.min(length, own.capacity() - index);
        program.copy(own, index, first);
        if (first < length) {
            program.copy(own, 0, length - first);
        }
    }

    void get(long offset, ByteBuffer into, int intoIndex, int length) {
        ByteBuffer own = requireNonNull(bytes);
        int index = (int) offset & (own.capacity() - 1);
        int first = Math.min(length, own.capacity() - index);
        into.put(intoIndex, own, index, first);
        if (first < length) {
            into.put(intoIndex + first, own, 0, length - first);
        }
    }
}
