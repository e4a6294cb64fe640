package org.ofi4j.emulation.device;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** A device's work requests, by the size of their buffers. It grows to the most that were ever in use at once. */
public final class WorkPool {
    private static final int[] SIZES = {256, 2048, 8960};
    private static final int PER_SLAB = 16;

    private final Size[] sizes = {new Size(0), new Size(1), new Size(2)};
    private int inUse;

    private static final class Size {
        final Spares<WorkRequest> spares = new Spares<>(this::make);
        private final int sizeClass;
        private @Nullable ByteBuffer slab;

        Size(int sizeClass) {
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

    /** A cleared work request whose buffer holds at least so many bytes, up to {@link Device#LARGEST_MESSAGE}. */
    public WorkRequest take(int bytes) {
        WorkRequest work = sizes[bytes <= SIZES[0] ? 0 : bytes <= SIZES[1] ? 1 : 2].spares.take();
        work.inUse = true;
        inUse++;
        return work;
    }

    /** Takes back one that the device no longer has. */
    public void give(WorkRequest work) {
        if (!work.inUse) {
            throw new IllegalStateException("a work request was given back twice");
        }
        work.inUse = false;
        work.clear();
        sizes[work.sizeClass].spares.give(work.number);
        inUse--;
    }

    /** Keeps the spare ones from holding on to an endpoint that has closed. */
    public void forgetOwners() {
        for (Size size : sizes) {
            for (WorkRequest work : size.spares.all()) {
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
