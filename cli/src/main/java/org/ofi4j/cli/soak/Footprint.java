package org.ofi4j.cli.soak;

import java.io.IOException;
import java.io.Serializable;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryType;
import java.lang.management.MemoryUsage;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/**
 * What a process holds after a full garbage collection.
 *
 * @param residentBytes its resident size, in which the whole of a fixed heap counts
 * @param liveHeapBytes what the collection left in the heap
 */
record Footprint(long residentBytes, long liveHeapBytes, long descriptors) implements Serializable {
    static final Path STATUS = Path.of("/proc/self/status");

    private static final int SAMPLES = 3;
    private static final int PAUSE_MILLIS = 100;

    /** This process's. Each figure is the least of a few samples, because the steady client's traffic goes on. */
    static Footprint measure() throws IOException, InterruptedException {
        long resident = Long.MAX_VALUE;
        long heap = Long.MAX_VALUE;
        long descriptors = Long.MAX_VALUE;
        for (int i = 0; i < SAMPLES; i++) {
            System.gc();
            heap = Math.min(heap, heapAfterCollection());
            Thread.sleep(PAUSE_MILLIS); // A thread of the JDK frees the direct buffers.
            resident = Math.min(resident, resident());
            try (Stream<Path> open = Files.list(Path.of("/proc/self/fd"))) {
                descriptors = Math.min(descriptors, open.count());
            }
        }
        return new Footprint(resident, heap, descriptors);
    }

    /** The resident size of a fixed heap hides what grows inside it, so the live heap counts on top. */
    long memoryBytes() {
        return residentBytes + liveHeapBytes;
    }

    private static long heapAfterCollection() {
        return ManagementFactory.getMemoryPoolMXBeans().stream()
                .filter(pool -> pool.getType() == MemoryType.HEAP)
                .map(MemoryPoolMXBean::getCollectionUsage)
                .mapToLong(MemoryUsage::getUsed)
                .sum();
    }

    private static long resident() throws IOException {
        return Files.readAllLines(STATUS).stream()
                .filter(line -> line.startsWith("VmRSS:"))
                .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")) * SoakProtocol.KIB)
                .sum();
    }
}
