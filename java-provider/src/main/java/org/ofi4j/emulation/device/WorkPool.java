package org.ofi4j.emulation.device;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** A device's work requests, by the size of their buffers. It grows to the most that were ever in use at once. */
public final class WorkPool {
    private static final int SMALL_BYTES = 256;
    private static final int MEDIUM_BYTES = 2048;
    private static final int LARGE_BYTES = 8960;
    private static final int BUFFERS_PER_SLAB = 16;

    /** The free ones of each size, linked by {@link WorkRequest#next}. The last one given back is taken first. */
    private final @Nullable WorkRequest[] free = new WorkRequest[3];

    private int inUse;

    private static int sizeClassOf(int bytes) {
        return bytes <= SMALL_BYTES ? 0 : bytes <= MEDIUM_BYTES ? 1 : 2;
    }

    /** A cleared work request whose buffer holds at least so many bytes. */
    public WorkRequest take(int bytes) {
        assert bytes <= LARGE_BYTES;
        WorkRequest first = free[sizeClassOf(bytes)];
        WorkRequest work = first != null ? first : makeSlab(capacityFor(bytes));
        free[sizeClassOf(bytes)] = work.next;
        work.next = null;
        work.inUse = true;
        inUse++;
        return work;
    }

    private static WorkRequest makeSlab(int bytes) {
        ByteBuffer slab = ByteBuffer.allocateDirect(bytes * BUFFERS_PER_SLAB);
        WorkRequest first = new WorkRequest(slab.slice(0, bytes), null);
        for (int i = 1; i < BUFFERS_PER_SLAB; i++) {
            first = new WorkRequest(slab.slice(i * bytes, bytes), first);
        }
        return first;
    }

    /** The size of the buffer that {@link #take} gives for so many bytes. */
    public static int capacityFor(int bytes) {
        return bytes <= SMALL_BYTES ? SMALL_BYTES : bytes <= MEDIUM_BYTES ? MEDIUM_BYTES : LARGE_BYTES;
    }

    /** Takes back one that the device no longer has. */
    public void give(WorkRequest work) {
        assert work.inUse : "a work request was given back twice";
        work.inUse = false;
        work.clear();
        work.next = free[sizeClassOf(work.capacityBytes)];
        free[sizeClassOf(work.capacityBytes)] = work;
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

    /** Keeps the free ones from holding on to an endpoint that has closed. */
    public void forgetOwners() {
        for (WorkRequest first : free) {
            for (WorkRequest work = first; work != null; work = work.next) {
                work.owner = null;
                work.route = null;
            }
        }
    }

    /** How many are taken and not given back. */
    public int inUse() {
        return inUse;
    }
}
