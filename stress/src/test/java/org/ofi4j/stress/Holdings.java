package org.ofi4j.stress;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.nio.channels.Pipe;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import javax.management.JMException;
import javax.management.ObjectName;
import org.ofi4j.harness.ChildCommand;

/**
 * What this process holds, after a garbage collection. Start it by {@link #command}.
 *
 * @param threads those of the kernel, so native code's too, but not the JVM's own pools
 * @param descriptors what each is open on, but not the jars, which the JVM opens when it first needs them
 * @param buffers the bytes of direct and mapped buffers
 * @param resident the resident bytes outside the heap, whoever allocated them
 */
public record Holdings(List<String> threads, List<String> descriptors, long buffers, long resident, long heap) {
    /** A heap that is resident from the start does not pass for growth. */
    private static final List<String> JVM_OPTIONS =
            List.of("-Xms128m", "-Xmx128m", "-XX:+AlwaysPreTouch", "-XX:-OmitStackTraceInFastThrow");

    private static final long MIB = 1 << 20;
    /** Compiled code and the compilers' arenas grow by up to this much. */
    private static final long RESIDENT_SLACK = 40 * MIB;

    private static final String JVM_POOLS = "C[12] Compiler.*|ForkJoinPool.*|VirtualThread.*|.*-Poller";
    private static final Duration PATIENCE = Duration.ofSeconds(60);

    /** The command for a {@link Child} that measures itself. */
    public static ChildCommand command(Class<?> main, String... arguments) {
        // A trim leaves the top of every other arena alone.
        return Child.command(main, JVM_OPTIONS, arguments).environment(Map.of("MALLOC_ARENA_MAX", "1"));
    }

    /** The holdings once two readings, further apart than an idle thread lives, agree. */
    public static Holdings atRest() throws InterruptedException {
        useChannelsOnce();
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        Holdings before;
        Holdings after = now();
        do {
            before = after;
            TimeUnit.MILLISECONDS.sleep(250);
            after = now();
        } while (!(before.isWithin(after) && after.isWithin(before)) && System.nanoTime() < deadline);
        return after;
    }

    /** Waits until the process holds no more than this, and returns what it then holds. */
    public Holdings awaitReturn() throws InterruptedException {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        for (Holdings now = now(); ; now = now()) {
            if (now.isWithin(this)) {
                return now;
            } else if (System.nanoTime() > deadline) {
                throw new AssertionError("something leaked: from " + this + threads + descriptors + " to " + now
                        + now.threads + now.descriptors);
            }
            TimeUnit.MILLISECONDS.sleep(100);
        }
    }

    private boolean isWithin(Holdings start) {
        return threads.size() <= start.threads.size()
                && descriptors.size() <= start.descriptors.size()
                && buffers <= start.buffers + MIB / 16
                && resident <= start.resident + RESIDENT_SLACK
                && heap <= start.heap + 4 * MIB;
    }

    private static Holdings now() {
        System.gc();
        trimNativeHeap();
        long buffers = ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
                .mapToLong(BufferPoolMXBean::getMemoryUsed)
                .sum();
        var heap = ManagementFactory.getMemoryMXBean().getHeapMemoryUsage();
        try (Stream<Path> tasks = Files.list(Path.of("/proc/self/task"));
                Stream<Path> descriptors = Files.list(Path.of("/proc/self/fd"))) {
            long resident = Files.readAllLines(Path.of("/proc/self/status")).stream()
                    .filter(line -> line.startsWith("RssAnon:") || line.startsWith("RssShmem:"))
                    .mapToLong(line -> 1024 * Long.parseLong(line.replaceAll("\\D", "")))
                    .sum();
            List<String> threads = tasks.map(Holdings::nameOf)
                    .filter(name -> !name.isEmpty() && !name.matches(JVM_POOLS))
                    .toList();
            List<String> open = descriptors
                    .map(Holdings::targetOf)
                    .filter(target -> !target.isEmpty() && !target.endsWith(".jar"))
                    .toList();
            return new Holdings(threads, open, buffers, resident - heap.getCommitted(), heap.getUsed());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** With its first channel, the JDK opens a socket that it keeps for good. */
    private static void useChannelsOnce() {
        try {
            SocketChannel.open().close();
            Pipe pipe = Pipe.open();
            pipe.source().close();
            pipe.sink().close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static String nameOf(Path task) {
        try {
            return Files.readString(task.resolve("comm")).strip();
        } catch (IOException ended) {
            return "";
        }
    }

    private static String targetOf(Path descriptor) {
        try {
            return Files.readSymbolicLink(descriptor).toString();
        } catch (IOException closed) {
            return "";
        }
    }

    /** Otherwise what malloc keeps for later would count as held. */
    private static void trimNativeHeap() {
        try {
            ManagementFactory.getPlatformMBeanServer()
                    .invoke(
                            new ObjectName("com.sun.management:type=DiagnosticCommand"),
                            "systemTrimNativeHeap",
                            null,
                            null);
        } catch (JMException e) {
            throw new IllegalStateException("measuring native memory needs JDK 17.0.9 or later", e);
        }
    }

    @Override
    public String toString() {
        return "%d threads, %d descriptors, %d KiB of buffers, %d MiB native, %d MiB heap"
                .formatted(threads.size(), descriptors.size(), buffers >> 10, resident / MIB, heap / MIB);
    }
}
