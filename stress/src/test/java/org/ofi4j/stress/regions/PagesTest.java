package org.ofi4j.stress.regions;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.ofi4j.Domain;
import org.ofi4j.Region;
import org.ofi4j.harness.ChildCommand;
import org.ofi4j.harness.ParentProcess;
import org.ofi4j.stress.Child;
import org.ofi4j.stress.Needs;

/** Released regions give their pages back, in a process whose heap is too roomy to be collected by itself. */
class PagesTest {
    private static final int MIB = 1 << 20;
    private static final int TOTAL_BYTES = 376 * MIB;
    private static final int PAGE_BYTES = 4096;
    private static final Path STATUS = Path.of("/proc/self/status");
    private static final Duration PATIENCE = Duration.ofSeconds(20);

    /** The bridge needs no collection, so there the program keeps its views. */
    @ParameterizedTest(name = "{0}, regions of {1} MiB")
    @CsvSource({
        "soft:efa, 8, true, 40",
        "'native:tcp,guards=partial', 1, true, 40",
        "java:efa, 8, false, 40",
        "sim:efa, 1, false, 40"
    })
    void pagesGoBack(String target, String regionMib, String keepViews, String mostMib) {
        if (!Files.isReadable(STATUS)) {
            Needs.missing("this system does not tell a process's resident size");
        }
        ChildCommand command =
                Child.command(PagesTest.class, List.of("-Xms1g", "-Xmx1g"), target, regionMib, keepViews, mostMib);
        command.environment(Map.of("MALLOC_MMAP_THRESHOLD_", "131072")); // Otherwise glibc may keep what was freed.
        try (Child child = Child.start(command)) {
            assertThat(child.finish(PATIENCE.multipliedBy(4))).contains("grew by");
        }
    }

    public static void main(String[] arguments) throws Exception {
        ParentProcess.watch();
        int size = Integer.parseInt(arguments[1]) * MIB;
        boolean keepViews = Boolean.parseBoolean(arguments[2]);
        long mostMib = Long.parseLong(arguments[3]);
        List<ByteBuffer> views = new ArrayList<>();
        try (Domain domain = Needs.openInChild(arguments[0])) {
            long beforeMib = residentMib();
            for (int i = 0; i < TOTAL_BYTES / size; i++) {
                ByteBuffer view = useOnce(domain, size);
                if (keepViews) {
                    views.add(view);
                }
            }
            long deadline = System.nanoTime() + PATIENCE.toNanos();
            while (residentMib() - beforeMib > mostMib && System.nanoTime() < deadline) {
                TimeUnit.MILLISECONDS.sleep(50);
            }
            long grownMib = residentMib() - beforeMib;
            System.out.println("grew by " + grownMib + " MiB");
            assertThat(grownMib).as("the growth in MiB").isLessThanOrEqualTo(mostMib);
            views.forEach(view ->
                    assertThat(view.put(size / 2, (byte) 2).get(size / 2)).isEqualTo((byte) 2));
        }
    }

    /** The regions that are made from the allocation outlast it, so that their release is the one that counts. */
    private static ByteBuffer useOnce(Domain domain, int size) {
        Region whole = domain.allocate(size);
        ByteBuffer view = whole.view(0, size);
        for (int at = 0; at < size; at += PAGE_BYTES) {
            view.put(at, (byte) 1);
        }
        List.of(whole, domain.register(whole, 0, 1), domain.register(view.slice(1, 1)))
                .forEach(Region::close);
        return view;
    }

    private static long residentMib() throws IOException {
        try (Stream<String> lines = Files.lines(STATUS)) {
            return lines.filter(line -> line.startsWith("VmRSS:"))
                    .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")) / 1024)
                    .sum();
        }
    }
}
