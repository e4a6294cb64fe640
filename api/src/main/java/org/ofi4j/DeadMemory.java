package org.ofi4j;

import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executors;
import org.jspecify.annotations.Nullable;
import org.ofi4j.spi.Memory;

/**
 * Bounds the released memory that only a garbage collection can free, by asking for one. Java alone has no other safe
 * way: unmapping or truncating makes an old view crash, and reuse lets it write into another region. Threads: any.
 */
final class DeadMemory {
    /** Smaller regions make enough garbage on the heap to cause collections by themselves. */
    private static final long LEAST_COUNTED_BYTES = 64 << 10;

    private static final long LEAST_BOUND_BYTES = 128 << 20;

    private static final List<Entry> ENTRIES = new ArrayList<>();
    private static long deadBytes;
    /** A collection costs as much as the live heap is large, so this keeps its cost for each byte constant. */
    private static long boundBytes = LEAST_BOUND_BYTES;

    private static boolean collecting;

    /** One allocation, which is gone when its first window is. */
    record Entry(WeakReference<ByteBuffer> window, long bytes) {}

    private DeadMemory() {}

    /** It is made ahead, because a release may be part of a poll. */
    static @Nullable Entry entryFor(Memory memory) {
        return memory.size() < LEAST_COUNTED_BYTES
                ? null
                : new Entry(new WeakReference<>(memory.window(0)), memory.size());
    }

    static synchronized void add(Entry entry) {
        ENTRIES.add(entry);
        deadBytes += entry.bytes;
        collectIfDue();
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The task cannot fail.
    private static void collectIfDue() {
        if (collecting || deadBytes < boundBytes) {
            return;
        }
        ENTRIES.removeIf(entry -> entry.window.refersTo(null));
        deadBytes = ENTRIES.stream().mapToLong(Entry::bytes).sum();
        if (deadBytes >= boundBytes / 2) {
            // The caller holds a domain's lock, and the last references to the memory that it releases.
            Scheduler.system().spawn("collection", Executors.callable(DeadMemory::collect));
            collecting = true;
        }
    }

    private static void collect() {
        synchronized (DeadMemory.class) {
            // What survives is held by the program's views. Counting it again would ask for collections in vain.
            ENTRIES.clear();
            deadBytes = 0;
        }
        System.gc();
        Runtime runtime = Runtime.getRuntime();
        long heapBytes = runtime.totalMemory() - runtime.freeMemory();
        synchronized (DeadMemory.class) {
            boundBytes = Math.max(LEAST_BOUND_BYTES, heapBytes);
            collecting = false;
            collectIfDue();
        }
    }
}
