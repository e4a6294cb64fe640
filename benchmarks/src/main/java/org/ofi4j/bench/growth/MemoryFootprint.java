package org.ofi4j.bench.growth;

import java.io.IOException;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.management.JMException;
import javax.management.ObjectName;

/**
 * Bytes of memory: live objects, direct buffers and what C code has allocated, and shared memory.
 * The kernel's socket buffers are not among them.
 */
record MemoryFootprint(long heapBytes, long directBytes, long sharedBytes) {
    private static final Path MAPPINGS = Path.of("/proc/self/smaps_rollup");
    private static final Pattern SHARED = Pattern.compile("Pss_Shmem: +(\\d+) kB");
    private static final Pattern MALLOCED = Pattern.compile("C-Heap outstanding allocations: (\\d+)K");
    private static final Pattern LIVE = Pattern.compile("Total +\\d+ +(\\d+)");

    /** This process's, after a collection. */
    static MemoryFootprint now() throws IOException {
        long heap = find(LIVE, diagnose("gcClassHistogram", new Object[] {new String[0]}));
        long malloced = find(MALLOCED, diagnose("vmInfo"));
        return new MemoryFootprint(
                heap >= 0 ? heap : heapInUse(), malloced >= 0 ? malloced << 10 : directBuffers(), sharedPages());
    }

    MemoryFootprint minus(MemoryFootprint other) {
        return new MemoryFootprint(
                heapBytes - other.heapBytes, directBytes - other.directBytes, sharedBytes - other.sharedBytes);
    }

    private static String diagnose(String command, Object... arguments) {
        try {
            String[] types = arguments.length == 0 ? new String[0] : new String[] {String[].class.getName()};
            return String.valueOf(ManagementFactory.getPlatformMBeanServer()
                    .invoke(new ObjectName("com.sun.management:type=DiagnosticCommand"), command, arguments, types));
        } catch (JMException notHotSpot) {
            return "";
        }
    }

    private static long find(Pattern number, String report) {
        Matcher found = number.matcher(report);
        return found.find() ? Long.parseLong(found.group(1)) : -1;
    }

    private static long heapInUse() {
        System.gc();
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    }

    /** Without glibc the JVM does not know what C has allocated, but it does count its own buffers. */
    private static long directBuffers() {
        return ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
                .filter(pool -> pool.getName().equals("direct"))
                .mapToLong(BufferPoolMXBean::getMemoryUsed)
                .sum();
    }

    /** Only pages that exist count, and each counts once, however often it is mapped. */
    private static long sharedPages() throws IOException {
        return Files.exists(MAPPINGS) ? Math.max(0, find(SHARED, Files.readString(MAPPINGS))) << 10 : 0;
    }
}
