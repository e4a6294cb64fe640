package org.ofi4j.internal.memory;

import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.ofi4j.internal.SystemThreads;
import org.ofi4j.spi.Memory;

/**
 * Bounds the released memory that only a garbage collection can free, by asking for one. Java alone has no other safe
 * way: unmapping or truncating makes an old view crash, and reuse lets it write into another region. Threads: any.
 */
final class CollectionTrigger {
    /** Smaller regions make enough garbage on the heap to cause collections by themselves. */
    private static final long MIN_COUNTED_BYTES = 64 << 10;

    private static final long MIN_BOUND_BYTES = 32 << 20;

    /** Once releases have paused, this part of the bound is worth a collection. */
    private static final int PARTS_OF_THE_BOUND = 4;

    private static final Duration MIN_PAUSE = Duration.ofMillis(200);
    /** The pause is so many times as long as the last collection, so that such ones take at most 2% of the time. */
    private static final int PAUSE_IN_COLLECTIONS = 50;

    private static final List<Entry> ENTRIES = new ArrayList<>();
    /** Those of the last collection, which may have come while their releases were still under way. */
    private static final List<Entry> LAST_COLLECTED = new ArrayList<>();

    private static long releasedBytes;
    /** A collection costs as much as the live heap is large, so this keeps its cost for each byte constant. */
    private static long boundBytes = Math.max(MIN_BOUND_BYTES, heapBytes());

    private static long pauseNanos = MIN_PAUSE.toNanos();
    private static long releasedAtNanos;
    private static boolean running;

    /** One allocation, which is gone when its first window is. */
    record Entry(WeakReference<ByteBuffer> window, long bytes) {}

    private CollectionTrigger() {}

    /** It is made ahead, because a release may be part of a poll. */
    static @Nullable Entry entryFor(Memory memory) {
        return memory.size() < MIN_COUNTED_BYTES
                ? null
                : new Entry(new WeakReference<>(memory.window(0)), memory.size());
    }

    @SuppressWarnings("FutureReturnValueIgnored") // If the task is interrupted, the next release starts another.
    static synchronized void add(Entry entry) {
        ENTRIES.add(entry);
        releasedBytes += entry.bytes;
        releasedAtNanos = System.nanoTime();
        if (!running && releasedBytes >= boundBytes / PARTS_OF_THE_BOUND) {
            // The caller holds a domain's lock, and the last references to the memory that it releases.
            SystemThreads.spawn("collection", Executors.callable(CollectionTrigger::run));
            running = true;
        } else if (releasedBytes >= boundBytes) {
            CollectionTrigger.class.notifyAll();
        }
    }

    private static void run() {
        while (awaitReason()) {
            long start = System.nanoTime();
            System.gc();
            long nanos = System.nanoTime() - start;
            synchronized (CollectionTrigger.class) {
                boundBytes = Math.max(MIN_BOUND_BYTES, heapBytes());
                pauseNanos = Math.max(MIN_PAUSE.toNanos(), PAUSE_IN_COLLECTIONS * nanos);
            }
        }
    }

    /** Waits until the bound is reached or releases pause. It returns false once too little is left to collect. */
    private static synchronized boolean awaitReason() {
        while (true) {
            releasedBytes = uncollectedBytes(ENTRIES);
            long leftNanos = releasedAtNanos + pauseNanos - System.nanoTime();
            if (releasedBytes + uncollectedBytes(LAST_COLLECTED) < boundBytes / PARTS_OF_THE_BOUND) {
                running = false;
                return false;
            }
            if (releasedBytes >= boundBytes || leftNanos <= 0) {
                // What survives a pause too is held by the program's views, and would ask for collections in vain.
                LAST_COLLECTED.clear();
                LAST_COLLECTED.addAll(leftNanos > 0 ? ENTRIES : List.of());
                ENTRIES.clear();
                releasedBytes = 0;
                return true;
            }
            try {
                TimeUnit.NANOSECONDS.timedWait(CollectionTrigger.class, leftNanos);
            } catch (InterruptedException e) {
                running = false;
                return false;
            }
        }
    }

    private static long uncollectedBytes(List<Entry> entries) {
        entries.removeIf(entry -> entry.window.refersTo(null));
        return entries.stream().mapToLong(Entry::bytes).sum();
    }

    private static long heapBytes() {
        Runtime runtime = Runtime.getRuntime();
        return runtime.totalMemory() - runtime.freeMemory();
    }
}
