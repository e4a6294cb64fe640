package org.ofi4j.emulation.device;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** A device's work requests, by the size of their buffers. It grows to the most that were ever in use at once. */
public final class WorkPool {
    private static final int[] SIZES = {256, 2048, 8960};
    private static final int PER_SLAB = 16;

    private final @Nullable WorkRequest[] free = new WorkRequest[SIZES.length];
    private int inUse;

    WorkPool() {}

    /** A cleared work request whose buffer holds at least so many bytes, up to {@link Device#LARGEST_MESSAGE}. */
    public WorkRequest take(int bytes) {
        int sizeClass = bytes <= SIZES[0] ? 0 : bytes <= SIZES[1] ? 1 : 2;
        if (free[sizeClass] == null) {
            grow(sizeClass);
        }
        WorkRequest work = requireNonNull(free[sizeClass]);
        free[sizeClass] = work.next;
        work.next = null;
        inUse++;
        return work;
    }

    private void grow(int sizeClass) {
        int size = SIZES[sizeClass];
        ByteBuffer slab = ByteBuffer.allocateDirect(size * PER_SLAB);
        for (int i = 0; i < PER_SLAB; i++) {
            push(new WorkRequest(slab.slice(i * size, size), sizeClass));
        }
    }

    /** Takes back one that the device no longer has. */
    public void give(WorkRequest work) {
        work.clear();
        push(work);
        inUse--;
    }

    /** Takes back a list that is linked by {@link WorkRequest#next}. */
    public void giveAll(@Nullable WorkRequest first) {
        while (first != null) {
            WorkRequest rest = first.next;
            give(first);
            first = rest;
        }
    }

    private void push(WorkRequest work) {
        work.next = free[work.sizeClass];
        free[work.sizeClass] = work;
    }

    /** How many are taken and not given back. */
    public int inUse() {
        return inUse;
    }
}
