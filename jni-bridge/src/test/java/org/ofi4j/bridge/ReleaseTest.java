package org.ofi4j.bridge;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.ofi4j.Access;
import org.ofi4j.Domain;
import org.ofi4j.Endpoint;
import org.ofi4j.EndpointOptions;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.Operation;
import org.ofi4j.Peer;
import org.ofi4j.Region;
import org.ofi4j.harness.ChildCommand;
import org.ofi4j.harness.ChildException;
import org.ofi4j.harness.ChildProcess;
import org.ofi4j.spi.Memory;

/** What differs between releases and hosts, and no rule shows. "ofi4j test --releases" runs it on each release. */
@Timeout(120)
class ReleaseTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(strings = {"soft:efa", "soft:efa-direct"})
    void aFileThatIsMappedForReadingCanBeServed(String target) throws IOException {
        Path file = Files.write(folder.resolve("served"), Pair.pattern(8192));
        try (Pair pair = new Pair(target);
                FileChannel channel = FileChannel.open(file)) {
            Region served =
                    pair.b.domain.register(channel.map(FileChannel.MapMode.READ_ONLY, 0, 8192), Access.REMOTE_READ);
            Region copy = pair.a.domain.allocate(8192);

            pair.post(pair.a, new Operation().read(pair.a.peer, copy, 0, 8192, served.export(), 0));

            assertThat(pair.take(pair.a, 1)).extracting(Pair.Seen::error).containsExactly(ErrorCode.SUCCESS);
            assertThat(Pair.bytes(copy, 0, 8192)).isEqualTo(Pair.pattern(8192));
        }
    }

    @Test
    void domainsOpenTheirFirstEndpointsSideBySide() {
        Pair.open("soft:efa").close();
        EndpointOptions shallow = new EndpointOptions().transmitDepth(1).receiveDepth(1);
        Supplier<Long> opener = () -> LongStream.range(0, 100)
                .filter(round -> {
                    try (Domain domain = Domain.open("soft:efa")) {
                        return domain.endpoint(domain.completionQueue(), shallow)
                                .isOpen();
                    }
                })
                .count();

        List<CompletableFuture<Long>> openers = Stream.generate(
                        () -> CompletableFuture.supplyAsync(opener, task -> new Thread(task).start()))
                .limit(3)
                .toList();

        assertThat(openers).extracting(CompletableFuture::join).containsOnly(100L);
    }

    @ParameterizedTest
    @ValueSource(strings = {"soft:efa", "soft:efa-direct"})
    void aWaitThatBeganBeforeTheQueueGrewSeesTheNewEndpoint(String target) throws Exception {
        try (Pair pair = new Pair(target)) {
            FutureTask<Integer> waiting = new FutureTask<>(() -> pair.b.queue.await(pair.b, 1, Pair.PATIENCE));
            new Thread(waiting).start();
            Endpoint last = null;
            for (int i = 0; i < 5; i++) { // Together they need more than one queue of the device.
                last = pair.b.domain.endpoint(pair.b.queue, new EndpointOptions().transmitDepth(4096));
            }
            assertThat(last.tryReceive(null, 0, 0, 7)).isTrue();
            Peer toLast = pair.a.endpoint.peer(last.address());
            assertThat(pair.a.endpoint.trySend(toLast, null, 0, 0, 1)).isTrue();
            while (!waiting.isDone()) {
                pair.a.queue.await(pair.a, 1, Duration.ofMillis(1));
            }

            assertThat(waiting.get()).isOne();
            assertThat(pair.b.seen).extracting(Pair.Seen::context).containsExactly(7L);
        }
    }

    @Test
    void writesWithDataGoOnWhileTheTargetDoesNotPollUntilTheStatedLimit() {
        try (Pair pair = new Pair("soft:efa-direct,reorder=off")) {
            Region target = pair.b.domain.allocate(8, Access.REMOTE_WRITE);
            Operation write = new Operation().write(pair.a.peer, null, 0, 0, target.export(), 0);
            int kept = 1 << 20;
            int[] ended = {0};
            for (int posted = 0; ended[0] < kept + 40_000; ) { // The surplus is more than the device's queue holds.
                posted += pair.a.endpoint.tryPost(write.data(posted)) ? 1 : 0;
                if (posted % 256 == 0 || posted - ended[0] >= 1024) {
                    ended[0] += pair.a.queue.poll(pair.a, 1024);
                    assertThat(pair.a.seen).allMatch(seen -> seen.error() == ErrorCode.SUCCESS);
                    pair.a.seen.clear();
                }
            }
            pair.a.endpoint.close();

            int[] read = {0};
            assertThatThrownBy(() -> {
                        while (pair.b.queue.poll(pair.b, 1024) > 0) {
                            read[0] += pair.b.seen.size();
                            pair.b.seen.clear();
                        }
                    })
                    .hasMessageContaining("EOVERRUN");
            assertThat(read[0]).isGreaterThanOrEqualTo(kept);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"soft:efa-direct", "soft:efa"})
    void theDirectDataPathIsTheDefaultWhereAReleaseHasIt(String target) throws Exception {
        Release release;
        try (Domain domain = Pair.open(target)) {
            release = Release.of(domain.capabilities().version().replace("libfabric ", ""), 0, 0);
        }
        boolean hasIt = release.isAtLeast(2, target.endsWith("direct") ? 3 : 4);

        assertThat(openInChild(target, Map.of())).contains("rings: " + Shim.bit(hasIt));
        assertThat(openInChild(target + ",datapath=verbs", Map.of())).contains("rings: 0");
    }

    @Test
    void aLargeRegionLiesInHugePages() throws IOException {
        Path setting = Path.of("/sys/kernel/mm/transparent_hugepage/enabled");
        assumeTrue(Files.exists(setting) && !Files.readString(setting).contains("[never]"), "the host has none");
        try (Domain domain = Pair.open("soft:efa-direct")) {
            long address = Memory.of(domain.allocate(9 << 20).view(0, 1)).address();

            assertThat(address % (2 << 20)).isZero();
            assertThat(flagsOfMappingAt(address)).containsAnyOf("hg", "ht");
        }
    }

    /** The kernel marks a mapping hg if it is to get transparent huge pages, and ht if it has reserved ones. */
    private static String[] flagsOfMappingAt(long address) throws IOException {
        boolean inside = false;
        for (String line : Files.readAllLines(Path.of("/proc/self/smaps"))) {
            String[] words = line.split("[- ]+");
            if (line.matches("\\p{XDigit}+-.*")) {
                inside = Long.parseUnsignedLong(words[0], 16) <= address
                        && address < Long.parseUnsignedLong(words[1], 16);
            } else if (inside && line.startsWith("VmFlags:")) {
                return words;
            }
        }
        throw new AssertionError("nothing is mapped at " + address);
    }

    @Test
    void libfabricLooksForNoGpu() throws Exception {
        Pair.open("soft:efa").close();

        assertThat(openInChild("soft:efa", Map.of("FI_LOG_LEVEL", "info"))).contains("var hmem=system", "opened");
    }

    @Test
    void aReleaseThatIsTooOldForEfaSaysWhatToInstall() throws Exception {
        Path debians = Path.of(
                "/usr/lib", System.getProperty("os.arch").replace("amd64", "x86_64") + "-linux-gnu/libfabric.so.1");
        Pair.open("native:tcp,guards=partial").close();
        assumeTrue(Files.exists(debians), "the system has no libfabric of its own");
        Map<String, String> old = Map.of("OFI4J_LIBFABRIC", debians.toString());
        assumeTrue(
                openInChild("native:tcp,guards=partial", old).contains("libfabric 1."),
                "the system's libfabric is recent");

        for (String target : List.of("native:efa", "soft:efa-direct")) {
            assertThat(openInChild(target, old))
                    .contains("too old for EFA", "Install libfabric 2.1 or later", "ENODATA");
        }
    }

    private static String openInChild(String target, Map<String, String> environment) throws Exception {
        try (ChildProcess child = ChildCommand.java(ReleaseTest.class, target)
                .environment(environment)
                .start()) {
            return child.finish(Duration.ofMinutes(2));
        } catch (ChildException e) {
            return e.getMessage();
        }
    }

    public static void main(String[] arguments) {
        try (Domain domain = Domain.open(arguments[0])) {
            System.out.println("opened " + domain.capabilities());
            if (arguments[0].startsWith("soft:")) {
                domain.endpoint(domain.completionQueue());
                System.out.println("rings: " + Shim.softDeviceUsesRings());
            }
        } catch (FabricException e) {
            System.out.println(e.getMessage());
        }
    }
}
