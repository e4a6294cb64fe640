package org.ofi4j.bench.runner;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.util.Arrays;

/** Counts the heap bytes that this process's threads allocate from its creation on, but not the control channel's. */
public final class AllocationMeter {
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

    private final long[] ids = Arrays.stream(THREADS.getThreadInfo(THREADS.getAllThreadIds()))
            .filter(thread -> thread != null && !thread.getThreadName().startsWith(BootstrapChannel.THREAD_PREFIX))
            .mapToLong(ThreadInfo::getThreadId)
            .toArray();
    private long[] before = THREADS.getThreadAllocatedBytes(ids);
    private long ownBefore = THREADS.getCurrentThreadAllocatedBytes();

    /** Counts from now on. This is much quicker than making a meter. */
    public void restart() {
        before = THREADS.getThreadAllocatedBytes(ids);
        ownBefore = THREADS.getCurrentThreadAllocatedBytes();
    }

    /** Call it on the thread that made the meter. */
    public long bytes() {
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
