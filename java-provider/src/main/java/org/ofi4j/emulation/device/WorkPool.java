package org.ofi4j.emulation.device;

import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A device's work requests, by the size of their buffers. It grows to the most that were ever in use at once. */
public final class WorkPool {
    private static final int SMALL = 256;
    private static final int MEDIUM = 2048;
    private static final int[] SIZES = {SMALL, MEDIUM, 8960};
    private static final int PER_SLAB = 16;

    private final ObjectPool<WorkRequest> small = new ObjectPool<>(new Maker(0)::make);
    private final ObjectPool<WorkRequest> medium = new ObjectPool<>(new Maker(1)::make);
    private final ObjectPool<WorkRequest> large = new ObjectPool<>(new Maker(2)::make);
    private int inUse;

    private static final class Maker {
        private final int sizeClass;
        private @Nullable ByteBuffer slab;

        Maker(int sizeClass) {
            this.sizeClass = sizeClass;
        }

        private WorkRequest make(int number) {
            int bytes = SIZES[sizeClass];
            if (slab == null || number % PER_SLAB == 0) {
                slab = ByteBuffer.allocateDirect(bytes * PER_SLAB);
            }
            return new WorkRequest(slab.slice(number % PER_SLAB * bytes, bytes), sizeClass, number);
        }
    }

    WorkPool() {}

    /** A cleared work request whose buffer holds at least so many bytes, up to {@link Device#MAX_MESSAGE_BYTES}. */
    public WorkRequest take(int bytes) {
        WorkRequest work = (bytes <= SMALL ? small : bytes <= MEDIUM ? medium : large).take();
        work.inUse = true;
        inUse++;
        return work;
    }

    /** The size of the buffer that {@link #take} gives for so many bytes. */
    public static int capacityFor(int bytes) {
        return SIZES[bytes <= SMALL ? 0 : bytes <= MEDIUM ? 1 : 2];
    }

    /** Takes back one that the device no longer has. */
    public void give(WorkRequest work) {
        if (!work.inUse) {
            throw new IllegalStateException("a work request was given back twice");
        }
        work.inUse = false;
        work.clear();
        (work.sizeClass == 0 ? small : work.sizeClass == 1 ? medium : large).give(work.number);
        inUse--;
    }

    /** Keeps the spare ones from holding on to an endpoint that has closed. */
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

    /** Takes back a list that is linked by {@link WorkRequest#next}. */
    public void giveAll(@Nullable WorkRequest first) {
        while (first != null) {
            WorkRequest rest = first.next;
            give(first);
            first = rest;
        }
    }

    /** How many are taken and not given back. */
    public int inUse() {
        return inUse;
    }
}
