package org.ofi4j.bench;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;

/** Counts the heap bytes that this process's threads allocate from its creation on, but not its own. */
final class AllocationMeter {
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

    private final long[] ids = THREADS.getAllThreadIds();
    private final long[] before = THREADS.getThreadAllocatedBytes(ids);
    private final long ownBefore = THREADS.getCurrentThreadAllocatedBytes();

    /** Call it on the thread that made the meter. */
    long bytes() {
        long total = THREADS.getCurrentThreadAllocatedBytes() - ownBefore;
        long[] after = THREADS.getThreadAllocatedBytes(ids);
        for (int i = 0; i < ids.length; i++) {
            // A thread that has ended reads -1.
            if (ids[i] != Thread.currentThread().getId() && after[i] > before[i]) {
                total += after[i] - before[i];
            }
        }
        return total;
    }
}
