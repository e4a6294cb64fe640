package org.ofi4j.emulation.device;

import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A device's work requests, by the size of their buffers. It grows to the most that were ever in use at once. */
public final class WorkPool {
    private static final int SMALL_BYTES = 256;
    private static final int MEDIUM_BYTES = 2048;
    private static final int LARGE_BYTES = 8960;
    private static final int BUFFERS_PER_SLAB = 16;

    private final ObjectPool<WorkRequest> small = poolOf(SMALL_BYTES);
    private final ObjectPool<WorkRequest> medium = poolOf(MEDIUM_BYTES);
    private final ObjectPool<WorkRequest> large = poolOf(LARGE_BYTES);

    private static ObjectPool<WorkRequest> poolOf(int bytes) {
        ByteBuffer[] slab = new ByteBuffer[1];
        return new ObjectPool<>(slot -> {
            if (slot % BUFFERS_PER_SLAB == 0) {
                slab[0] = ByteBuffer.allocateDirect(bytes * BUFFERS_PER_SLAB);
            }
            return new WorkRequest(slab[0].slice(slot % BUFFERS_PER_SLAB * bytes, bytes), slot);
        });
    }

    private ObjectPool<WorkRequest> poolFor(int bytes) {
        return bytes <= SMALL_BYTES ? small : bytes <= MEDIUM_BYTES ? medium : large;
    }

    /** A cleared work request whose buffer holds at least so many bytes. */
    public WorkRequest take(int bytes) {
        assert bytes <= LARGE_BYTES;
        WorkRequest work = poolFor(bytes).take();
        work.inUse = true;
        return work;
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
        poolFor(work.capacityBytes).give(work.slot);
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
        for (ObjectPool<WorkRequest> pool : List.of(small, medium, large)) {
            for (WorkRequest work : pool.all()) {
                if (!work.inUse) {
                    work.owner = null;
                    work.route = null;
                }
            }
        }
    }

    /** How many are taken and not given back. */
    public int inUse() {
        return small.inUse() + medium.inUse() + large.inUse();
    }
}
