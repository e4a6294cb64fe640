package org.ofi4j.bridge;

import java.io.IOException;
import java.lang.ref.Cleaner;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.ofi4j.spi.Memory;

/** Memory as libfabric needs it: one run of addresses. Threads: any. */
final class NativeMemory {
    /**
     * From this size on, memory is a mapping of its own. In malloc's heap, released regions that await a collection
     * would spread all else over ever more pages.
     */
    private static final long MIN_MAPPED_BYTES = 64 << 10;
    /** A released mapping has no pages, but counts against the kernel's 65,530 and its address space. */
    private static final long MAX_UNCOLLECTED_BYTES = 1L << 40;

    private static final long MIN_COUNTED_BYTES = MAX_UNCOLLECTED_BYTES / 8192;

    private static final Cleaner CLEANER = Cleaner.create();
    private static final AtomicLong BYTES_SINCE_COLLECTION = new AtomicLong();

    private NativeMemory() {}

    /** Zeroed memory of any size, whose pages can go back at its release. */
    static Memory allocate(long size) {
        if (size < MIN_MAPPED_BYTES) {
            return Memory.allocate(size);
        }
        Memory memory = map(size);
        long start = memory.address();
        return memory.withPageDiscarder(() -> Shim.memoryRemap(start, size));
    }

    /** Zeroed memory of any size. It is unmapped once none of its windows, nor a view of one, is reachable. */
    static Memory map(long size) {
        AtomicInteger windows = new AtomicInteger(Memory.windowCount(size));
        // Mappings put next to no pressure on the heap.
        if (BYTES_SINCE_COLLECTION.addAndGet(Math.max(size, MIN_COUNTED_BYTES)) > MAX_UNCOLLECTED_BYTES) {
            BYTES_SINCE_COLLECTION.set(0);
            System.gc();
        }
        long start = ShimResults.check(Shim.memoryMap(size), "allocate " + size + " bytes");
        Runnable windowDied = () -> {
            if (windows.decrementAndGet() == 0) {
                Shim.memoryUnmap(start, size);
            }
        };
        try {
            return Memory.of(size, (offset, length) -> {
                ByteBuffer window = (ByteBuffer) Shim.memoryView(start + offset, length);
                CLEANER.register(window, windowDied);
                return window;
            });
        } catch (IOException e) {
            throw new AssertionError("a view needs no input or output", e);
        }
    }
}
