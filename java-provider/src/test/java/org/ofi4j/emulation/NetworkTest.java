package org.ofi4j.emulation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.ofi4j.Completion;
import org.ofi4j.CompletionListener;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.Region;

/** The provider on real sockets and shared memory. */
class NetworkTest {
    private static final Path SHM = Path.of("/dev/shm");

    static Stream<String> targets() {
        return Stream.of("io_uring", "epoll", "nio")
                .flatMap(io -> Stream.of("tcp", "shm").map(link -> "java:efa,link=" + link + ",io=" + io));
    }

    private static Side open(String target) {
        try {
            return Side.open(target);
        } catch (FabricException e) {
            assumeTrue("true".equals(System.getenv("CI")), e::getMessage);
            throw e;
        }
    }

    private static void exchange(Side a, Side b, int size) {
        byte[] bytes = Side.pattern(size, size);
        Region inbox = b.region(size);
        a.seen.clear();
        b.seen.clear();
        b.endpoint.tryReceive(inbox, 0, size, 0);
        Region source = a.region(bytes);
        Side.until(a, b, () -> a.endpoint.trySend(a.peer, source, 0, size, 0));
        Side.until(a, b, () -> a.seen.size() + b.seen.size() == 2);
        assertThat(inbox.view(0, size)).isEqualTo(ByteBuffer.wrap(bytes));
    }

    @ParameterizedTest
    @MethodSource("targets")
    void carriesMessagesEachWay(String target) {
        try (Side a = open(target);
                Side b = open(target)) {
            Side.introduce(a, b);
            for (int size : new int[] {64, 65_536, 500_000, 16 << 20}) {
                exchange(a, b, size);
                exchange(b, a, size);
            }
        }
    }

    @ParameterizedTest
    @MethodSource("targets")
    void theDeviceWorksWhileNobodyPolls(String target) throws InterruptedException {
        try (Side a = open(target.replace("efa", "efa-direct"));
                Side b = open(target.replace("efa", "efa-direct"))) {
            Side.introduce(a, b);
            byte[] bytes = Side.pattern(8 << 20, 0);
            Region region = b.region(bytes.length);
            a.endpoint.tryWrite(a.peer, a.region(bytes), 0, bytes.length, region.export(), 0, 0);

            assertThat(a.queue.await(a, 1, Duration.ofSeconds(20))).isOne();
            assertThat(region.view(0, bytes.length)).isEqualTo(ByteBuffer.wrap(bytes));
        }
    }

    @ParameterizedTest
    @MethodSource("targets")
    void noWakeUpIsLostBetweenTwoWaitingThreads(String target) throws Exception {
        try (Side a = open(target);
                Side b = open(target)) {
            Side.introduce(a, b);
            FutureTask<Integer> echo = new FutureTask<>(() -> rally(b, false));
            new Thread(echo).start();
            assertThat(rally(a, true)).isEqualTo(echo.get(30, TimeUnit.SECONDS));
        }
    }

    private static int rally(Side side, boolean serves) throws InterruptedException {
        for (int round = 0; round < 300; round++) {
            side.endpoint.tryReceive(null, 0, 0, 0);
            int sendAt = 2 * round + (serves ? 0 : 1);
            while (side.seen.size() < sendAt) {
                assertThat(side.queue.await(side, 1, Duration.ofSeconds(10))).isOne();
            }
            while (!side.endpoint.trySend(side.peer, null, 0, 0, 0)) {
                side.queue.poll(side, 0);
            }
        }
        while (side.seen.size() < 600) {
            assertThat(side.queue.await(side, 1, Duration.ofSeconds(10))).isOne();
        }
        return side.seen.size();
    }

    @ParameterizedTest
    @MethodSource("targets")
    void anIdleWaitSleepsAndSoDoesTheBackground(String target) throws InterruptedException {
        try (Side a = open(target);
                Side b = open(target)) {
            Side.introduce(a, b);
            exchange(a, b, 64);
            exchange(a, b, 4 << 20); // A stream keeps the background awake, which must not last.
            a.queue.await(a, 1, Duration.ofMillis(20));
            long before = cpuNanos();

            assertThat(a.queue.await(a, 1, Duration.ofMillis(500))).isZero();

            assertThat(cpuNanos() - before).isLessThan(TimeUnit.MILLISECONDS.toNanos(500) / 50);
        }
    }

    private static long cpuNanos() {
        return Stream.concat(Stream.of(Thread.currentThread()), workers())
                .mapToLong(thread ->
                        Math.max(0, ManagementFactory.getThreadMXBean().getThreadCpuTime(thread.getId())))
                .sum();
    }

    private static Stream<Thread> workers() {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().startsWith("ofi4j-device-"));
    }

    @ParameterizedTest
    @MethodSource("targets")
    void closingLeavesNoThreadOrDescriptor(String target) throws Exception {
        assumeTrue(Files.exists(Path.of("/proc/self/fd")));
        String ours = "(socket:|pipe:|anon_inode:|/dev/).*";
        long before = 0;
        for (int round = 0; round < 6; round++) {
            try (Side a = open(target);
                    Side b = open(target)) {
                Side.introduce(a, b);
                exchange(a, b, 64);
            }
            for (Thread worker : workers().toList()) {
                worker.join(10_000);
            }
            assertThat(workers()).isEmpty();
            before = round == 0 ? Descriptors.count(ours) : before;
        }
        assertThat(Descriptors.count(ours)).isLessThanOrEqualTo(before);
    }

    @ParameterizedTest
    @CsvSource({"auto, auto, true", "auto, tcp, false", "tcp, auto, false", "shm, auto, true"})
    void sharedMemoryIsChosenIfBothSidesAllowIt(String linkA, String linkB, boolean shared) throws IOException {
        assumeTrue(Files.isWritable(SHM));
        Set<String> before = mappedRings();
        try (Side a = open("java:efa,link=" + linkA);
                Side b = open("java:efa,link=" + linkB)) {
            Side.introduce(a, b);
            exchange(a, b, 64);

            Set<String> added = mappedRings();
            added.removeAll(before);
            // An offer that was declined stays mapped by its maker alone, until the next collection.
            assertThat(added.size() == 2).isEqualTo(shared);
            assertThat(added).allMatch(line -> line.endsWith("(deleted)"));
        }
    }

    @Test
    void aPeerCopiesStraightFromAViewOfAnAllocatedRegion() throws IOException {
        assumeTrue(SHM.toFile().getUsableSpace() > 2L << 30, "/dev/shm is too small to lend from");
        Set<String> before = mapped("ofi4j-memory-");
        try (Side a = open("java:efa-direct,io=epoll");
                Side b = open("java:efa-direct,io=epoll")) {
            Side.introduce(a, b);
            byte[] bytes = Side.pattern(300_000, 0);
            Region view = a.domain.register(a.region(bytes).view(1001, 200_000));
            Region target = b.region(200_000);
            a.endpoint.tryWrite(a.peer, view, 2, 199_998, target.export(), 0, 0);
            Side.until(a, b, () -> !a.seen.isEmpty());

            assertThat(target.view(0, 199_998)).isEqualTo(ByteBuffer.wrap(bytes, 1003, 199_998));
            assertThat(mapped("ofi4j-memory-")).anyMatch(line -> line.contains(" r--s ") && !before.contains(line));
        }
    }

    private static Set<String> mappedRings() throws IOException {
        return mapped("ofi4j-link-");
    }

    private static Set<String> mapped(String name) throws IOException {
        return Files.readAllLines(Path.of("/proc/self/maps")).stream()
                .filter(line -> line.contains(name))
                .collect(Collectors.toCollection(HashSet::new));
    }

    @Test
    void linkShmNeverFallsBackToTcp() {
        try (Side a = open("java:efa-direct,link=shm");
                Side b = open("java:efa-direct,link=tcp")) {
            Side.introduce(a, b);
            a.endpoint.trySend(a.peer, null, 0, 0, 0);
            Side.until(a, b, () -> !a.seen.isEmpty());
            assertThat(a.seen.get(0).error()).isEqualTo(ErrorCode.EHOSTUNREACH);
        }
    }

    @Test
    void aClosedPeerFailsTheWorkWithoutWaitingForTheTimeout() {
        try (Side a = open("java:efa");
                Side b = open("java:efa")) {
            Side.introduce(a, b);
            exchange(a, b, 64);
            a.control().timeout(Duration.ofHours(1));
            b.close();
            a.seen.clear();
            a.endpoint.trySend(a.peer, null, 0, 0, 0);
            Side.until(a, a, () -> !a.seen.isEmpty());
            assertThat(a.seen.get(0).error()).isEqualTo(ErrorCode.ECONNABORTED);
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "java:efa,link=tcp",
                "java:efa,link=shm,reorder=off",
                "java:efa,link=shm",
                "java:efa-direct,link=tcp"
            })
    void postingAndPollingAllocateNothing(String target) {
        com.sun.management.ThreadMXBean threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        try (Side a = open(target);
                Side b = open(target)) {
            Side.introduce(a, b);
            exchange(a, b, 64);
            Region source = a.region(64);
            Region inbox = b.region(64);
            Tally tally = new Tally();
            long least = Long.MAX_VALUE;
            for (int round = 0; round < 5; round++) {
                long before = threads.getCurrentThreadAllocatedBytes();
                for (int i = 0; i < 1000; i++) {
                    b.endpoint.tryReceive(inbox, 0, 64, 0);
                    a.endpoint.trySend(a.peer, source, 0, 64, 0);
                    for (tally.count = 0; tally.count < 2; b.queue.poll(tally, 8)) {
                        a.queue.poll(tally, 8);
                    }
                }
                least = Math.min(least, threads.getCurrentThreadAllocatedBytes() - before);
            }
            // A thread that finds the lock taken makes the JDK allocate a node, which is rare and not ours.
            assertThat(least / 1000).as("bytes for each message").isZero();
        }
    }

    private static final class Tally implements CompletionListener {
        int count;

        @Override
        public void onCompletion(Completion completion) {
            count++;
        }

        @Override
        public void onError(Completion completion) {
            throw completion.toException();
        }
    }
}
