package org.ofi4j.emulation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.BufferedReader;
import java.io.File;
import java.io.FileInputStream;
import java.io.FileNotFoundException;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.ZoneId;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.spi.ToolProvider;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.ofi4j.Address;
import org.ofi4j.ErrorCode;
import org.ofi4j.emulation.link.net.IoBackend;
import org.ofi4j.harness.ChildCommand;
import org.ofi4j.harness.ChildProcess;

/** A client calls a server that has used up its descriptors, and that has not logged anything yet. */
@EnabledOnOs(OS.LINUX)
class NoDescriptorTest {
    private static final List<String> FEW_DESCRIPTORS = List.of("sh", "-c", "ulimit -n 256 && exec \"$@\"", "sh");
    /** Otherwise the compiler opens the cgroup's files now and then, and the server's hoard can miss that one. */
    private static final String NO_PASSING_FILES = "-XX:-UseContainerSupport";

    private static final Duration WATCHED = Duration.ofMillis(300);
    private static final Duration IDLE = WATCHED.dividedBy(10);
    /** The thread's first turns load classes. One that spins is busy in every watch. */
    private static final int MAX_WATCHES = 10;

    private static final Duration TIMEOUT = Duration.ofMinutes(1);

    private static String jars;

    /** A JVM needs a descriptor for each class that it loads from a folder, and none for one from a jar. */
    @BeforeAll
    static void packFolders(@TempDir Path folder) {
        List<String> entries = new ArrayList<>();
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
            if (!entry.isEmpty() && Files.isDirectory(Path.of(entry, "org"))) {
                String jar = folder.resolve(entries.size() + ".jar").toString();
                ToolProvider tool = ToolProvider.findFirst("jar").orElseThrow();
                assertThat(tool.run(System.out, System.err, "c0f", jar, "-C", entry, "org"))
                        .isZero();
                entries.add(jar);
            }
            entries.add(entry);
        }
        jars = String.join(File.pathSeparator, entries);
    }

    @ParameterizedTest
    @EnumSource
    void theServerIdlesAndServesTheClientOnceItHasOneDescriptor(IoBackend io) throws Exception {
        assumeTrue(io.whyUnavailable() == null || "true".equals(System.getenv("CI")), io + " is unavailable");
        try (ChildProcess server = ChildCommand.java(Server.class, "java:efa,io=" + io)
                        .prefix(FEW_DESCRIPTORS)
                        .options(NO_PASSING_FILES)
                        .classPath(jars)
                        .start();
                Side client = Side.open("java:efa,timeout=50s")) {
            client.peer = client.endpoint.peer(
                    Address.fromBytes(HexFormat.of().parseHex(server.expect("address ", TIMEOUT))));
            client.endpoint.trySend(client.peer, null, 0, 0, 0);
            String line;
            do {
                line = server.expect("", TIMEOUT);
            } while (!line.contains("cannot accept"));
            assertThat(line).doesNotContain("could not log");

            server.sendLine("watch the device's thread, and then free one descriptor");
            assertThat(Duration.parse(server.expect("busy for ", TIMEOUT))).isLessThan(IDLE);
            assertThat(server.expect("received ", TIMEOUT)).isEqualTo("1");
            assertThat(server.expect("time zones ", TIMEOUT)).isEqualTo("true");
            Side.until(client, client, () -> !client.seen.isEmpty());
            assertThat(client.seen).extracting(Side.Seen::error).containsExactly(ErrorCode.SUCCESS);
        }
    }

    static final class Server {
        public static void main(String[] arguments) throws Exception {
            BufferedReader test = new BufferedReader(new InputStreamReader(System.in, UTF_8));
            Side side = Side.open(arguments[0]);
            side.endpoint.tryReceive(null, 0, 0, 0);
            side.poll();
            ThreadMXBean threads = ManagementFactory.getThreadMXBean();
            long device = Thread.getAllStackTraces().keySet().stream()
                    .filter(thread -> thread.getName().startsWith("ofi4j-device-"))
                    .findAny()
                    .orElseThrow()
                    .getId();
            ArrayDeque<FileInputStream> hoard = takeAllDescriptors();
            System.out.println("address "
                    + HexFormat.of().formatHex(side.endpoint.address().toBytes()));

            test.readLine();
            Duration busy = WATCHED;
            for (int i = 0; i < MAX_WATCHES && busy.compareTo(IDLE) >= 0; i++) {
                long beforeNanos = threads.getThreadCpuTime(device);
                side.queue.await(side, 1, WATCHED);
                busy = Duration.ofNanos(threads.getThreadCpuTime(device) - beforeNanos);
            }
            System.out.println("busy for " + busy);
            hoard.remove().close();
            System.out.println("received " + side.queue.await(side, 1, Duration.ofSeconds(20)));
            System.out.println("time zones " + ZoneId.getAvailableZoneIds().contains("Europe/Paris"));
            test.readLine();
            hoard.clear(); // Until here, no collection may free them.
        }

        private static ArrayDeque<FileInputStream> takeAllDescriptors() {
            ArrayDeque<FileInputStream> hoard = new ArrayDeque<>();
            try {
                while (true) {
                    hoard.add(new FileInputStream("/dev/null"));
                }
            } catch (FileNotFoundException e) {
                return hoard;
            }
        }
    }
}
