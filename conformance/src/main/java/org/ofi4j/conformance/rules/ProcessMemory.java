package org.ofi4j.conformance.rules;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryMXBean;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** What this process holds, whether Java or native code allocated it. */
final class ProcessMemory {
    private static final Path STATUS = Path.of("/proc/self/status");
    private static final int RUNS = 7;
    /** The serial collector leaves some garbage in place in all but each fourth (MarkSweepAlwaysCompactCount). */
    private static final int COLLECTIONS_PER_COMPACTION = 4;

    private ProcessMemory() {}

    /**
     * The median growth in bytes over several runs. A leak shows in each; the compiler and pools show in a few. If it
     * is not below what is tolerated, it is measured again with more care.
     */
    static long growthPerRun(long tolerated, Runnable run) {
        run.run();
        long growth = medianGrowth(run, 1);
        return growth < tolerated ? growth : medianGrowth(run, COLLECTIONS_PER_COMPACTION);
    }

    private static long medianGrowth(Runnable run, int collections) {
        long[] growths = new long[RUNS];
        long before = leastBytes(collections);
        for (int i = 0; i < RUNS; i++) {
            run.run();
            long after = leastBytes(collections);
            growths[i] = after - before;
            before = after;
        }
        Arrays.sort(growths);
        return growths[RUNS / 2];
    }

    private static long leastBytes(int collections) {
        return LongStream.generate(ProcessMemory::bytes)
                .limit(collections)
                .min()
                .orElseThrow();
    }

    /** The open file descriptors, or 0 where the system does not list them. */
    static long descriptors() {
        String[] open = new File("/proc/self/fd").list();
        return open == null ? 0 : open.length;
    }

    private static long bytes() {
        MemoryMXBean memory = ManagementFactory.getMemoryMXBean();
        memory.gc();
        long heap = memory.getHeapMemoryUsage().getUsed();
        if (Files.isReadable(STATUS)) {
            return heap + privateBytes() - memory.getHeapMemoryUsage().getCommitted();
        }
        return heap
                + ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
                        .mapToLong(BufferPoolMXBean::getMemoryUsed)
                        .sum();
    }

    /** All private writable mappings, the committed heap among them. */
    private static long privateBytes() {
        try (Stream<String> lines = Files.lines(STATUS)) {
            return lines.filter(line -> line.startsWith("VmData:"))
                    .mapToLong(line -> 1024 * Long.parseLong(line.replaceAll("\\D", "")))
                    .sum();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
