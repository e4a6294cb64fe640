package org.ofi4j.emulation.link.shm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.netty.channel.epoll.Epoll;
import java.io.IOException;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.ofi4j.Domain;
import org.ofi4j.Region;
import org.ofi4j.emulation.link.GatherList;
import org.ofi4j.spi.Memory;

@Timeout(60)
class ZeroCopyTest {
    private static final int SIZE = 2 * Ring.BYTES;
    private static final byte REUSED = -1;

    private final byte[] bytes = new byte[SIZE];
    private final ByteBuffer got = ByteBuffer.allocateDirect(SIZE);
    private Memory memory;
    private ByteBuffer window;
    private RingWriter out;
    private RingReader in;

    @BeforeAll
    static void needsRoomAndNetty() {
        assumeTrue(Path.of("/dev/shm").toFile().getUsableSpace() > 2L << 30, "/dev/shm is too small to lend from");
        assumeTrue(Epoll.isAvailable());
    }

    @BeforeEach
    void connect() throws IOException {
        memory = MappableMemory.allocate(SIZE);
        window = memory.window(0);
        ByteBuffer offer = ByteBuffer.allocateDirect(24);
        SharedRings writer = SharedRings.create(offer, 0);
        in = SharedRings.open(offer, 0).in;
        out = writer.out;
        writer.unlink();
        SplittableRandom random = new SplittableRandom(1);
        for (int i = 0; i < SIZE; i++) {
            bytes[i] = (byte) (1 + random.nextInt(200));
        }
        window.put(0, bytes);
    }

    @AfterEach
    void withdraw() {
        MappableMemory.withdraw(memory);
    }

    private GatherList whole() {
        return new GatherList().add(window, 0, SIZE);
    }

    private void finish(GatherList rest, int read) {
        while (read < SIZE) {
            rest.consume(out.write(rest));
            read += in.read(got, read, SIZE - read);
        }
        assertThat(got).isEqualTo(ByteBuffer.wrap(bytes));
    }

    @Test
    void moreThanARingHoldsGoesAtOnceAndCountsAsWrittenWhenItIsTaken() {
        ByteBuffer ordinary = ByteBuffer.allocateDirect(SIZE).put(0, bytes);
        GatherList pieces = new GatherList()
                .add(ordinary, 0, 61)
                .add(window, 61, 500_000)
                .add(ordinary, 500_061, 3)
                .add(memory.view(500_000, SIZE - 500_000), 64, SIZE - 500_064);
        assertThat(out.write(pieces)).isZero();
        assertThat(in.read(got, 0, SIZE - 1)).isEqualTo(SIZE - 1);
        assertThat(out.hasRoom()).isFalse();
        assertThat(out.write(pieces)).isZero();

        assertThat(in.read(got, SIZE - 1, 1)).isOne();
        assertThat(out.hasRoom()).isTrue();
        assertThat(out.write(pieces)).isEqualTo(SIZE);
        assertThat(got).isEqualTo(ordinary);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 100_000, SIZE})
    void afterARecallTheRestComesFromElsewhere(int read) {
        out.write(whole());
        assertThat(in.read(got, 0, read)).isEqualTo(read);
        assertThat(out.recall()).isEqualTo(read);
        window.put(0, new byte[SIZE]);
        finish(new GatherList().add(ByteBuffer.allocateDirect(SIZE).put(0, bytes), read, SIZE - read), read);
    }

    @Test
    void aReaderDeliversNothingThatWasPutThereAfterARecall() {
        byte[] reused = new byte[SIZE];
        Arrays.fill(reused, REUSED);
        for (int round = 0; round < 100; round++) {
            window.put(0, bytes);
            got.put(0, new byte[SIZE]);
            out.write(whole());
            long unread = out.memory.getLong(Ring.ZERO_COPY_STATE);
            CompletableFuture<Integer> read = CompletableFuture.supplyAsync(() -> in.read(got, 0, SIZE));
            while ((long) Ring.WORDS.getVolatile(out.memory, Ring.ZERO_COPY_STATE) == unread) {
                Thread.onSpinWait();
            }
            int taken = out.recall();
            window.put(taken, reused, taken, SIZE - taken);

            assertThat(read.join()).isEqualTo(taken);
            assertThat(got).isEqualTo(ByteBuffer.allocate(SIZE).put(0, bytes, 0, taken));
        }
    }

    @Test
    void whatTheReaderCannotMapGoesThroughTheRing() {
        GatherList pieces = whole();
        out.write(pieces);
        out.memory.putLong(Ring.START + 3 * Ring.WORD, 42); // The file's number.
        assertThat(in.read(got, 0, SIZE)).isZero();
        assertThat(out.write(pieces)).isZero();

        int copied = out.write(pieces);
        assertThat(copied).isPositive();
        pieces.consume(copied);
        finish(pieces, 0);
    }

    @ParameterizedTest
    @ValueSource(
            longs = {0, SIZE + 1L + MappableMemory.HEADER_BYTES, 0xffff_ffffL, -5L << 32 | 8, (long) SIZE << 32 | SIZE})
    void aPartOutsideItsFileIsRefused(long offsetAndLength) {
        out.write(whole());
        out.memory.putLong(Ring.START + 2 * Ring.WORD, offsetAndLength);
        assertThat(in.read(got, 0, SIZE)).isZero();
        assertThat(in.hasBytes()).isFalse();
        assertThat(out.hasRoom()).isTrue();
    }

    @Test
    void aReaderLetsGoOfWhatIsWithdrawn() {
        MappableMemory file = MappableMemory.behind(window);
        PeerMappings borrowed = new PeerMappings();
        assertThat(borrowed.find(file.number, MappableMemory.PROCESS, file.descriptor()))
                .matches(ByteBuffer::isReadOnly);
        MappableMemory.withdraw(memory);
        borrowed.drop(false);
        assertThat(borrowed.find(file.number, MappableMemory.PROCESS, file.descriptor()))
                .isNull();
        assertThat(window).isEqualTo(ByteBuffer.wrap(bytes));
    }

    @Test
    void regionsHoldALimitedNumberOfNamelessFilesUntilTheyClose() throws IOException {
        List<String> before = openFiles();
        try (Domain domain = Domain.open("java:efa")) {
            List<Region> regions = new ArrayList<>();
            for (int i = 0; i < MappableMemory.MAX_FILES; i++) {
                regions.add(domain.allocate(MappableMemory.MIN_BYTES));
            }
            assertThat(openFiles())
                    .hasSizeBetween(2, MappableMemory.MAX_FILES / 2)
                    .allMatch(name -> name.endsWith("(deleted)"));
            regions.forEach(Region::close);
            assertThat(openFiles()).isSubsetOf(before);
        }
    }

    @Test
    void memoryThatCannotBeRegisteredLeavesNoFile() throws IOException {
        List<String> before = openFiles();
        try (Domain domain = Domain.open("java:efa,memlock=1M")) {
            assertThatThrownBy(() -> domain.allocate(2 << 20)).hasMessageContaining("memlock");
            assertThat(openFiles()).isSubsetOf(before);
        }
    }

    @Test
    void manySmallMappingsUseUpAnAllowanceToo() {
        MappingQuota allowance = new MappingQuota(2 * MappingQuota.MIN_CHARGE_BYTES);
        ByteBuffer small = ByteBuffer.allocateDirect(1);
        allowance.count(small);
        assertThat(allowance.fits(1)).isTrue();
        allowance.count(small);
        assertThat(allowance.fits(1)).isFalse();
        Reference.reachabilityFence(small);
    }

    private static List<String> openFiles() throws IOException {
        List<String> names = new ArrayList<>();
        try (Stream<Path> links = Files.list(Path.of("/proc/self/fd"))) {
            for (Path link : links.toList()) {
                try {
                    names.add(Files.readSymbolicLink(link).toString());
                } catch (IOException e) {
                    names.add("closed meanwhile");
                }
            }
        }
        return names.stream().filter(name -> name.contains("ofi4j-memory-")).toList();
    }
}
