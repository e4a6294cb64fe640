package org.ofi4j.emulation.link.shm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.HexFormat;
import java.util.SplittableRandom;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.ofi4j.Domain;
import org.ofi4j.emulation.link.GatherList;
import org.ofi4j.emulation.link.RingAccess;
import org.ofi4j.harness.ChildCommand;
import org.ofi4j.harness.ChildProcess;

class SharedRingsTest {
    private final ByteBuffer offer = ByteBuffer.allocateDirect(24);

    @BeforeAll
    static void needsSharedMemory() {
        assumeTrue(Files.isWritable(Path.of("/dev/shm")));
    }

    private static Path fileOf(long name) {
        return Path.of("/dev/shm", "ofi4j-link-" + HexFormat.of().toHexDigits(name));
    }

    @Test
    void theFileIsPrivateAndHasANameOnlyUntilItsPeerOpensIt() throws IOException {
        SharedRings maker = SharedRings.create(offer, 0);
        Path file = fileOf(offer.getLong(0));
        SharedRings.removeAbandoned();
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)))
                .isEqualTo("rw-------");

        offer.put(23, (byte) ~offer.get(23));
        assertThat(SharedRings.open(offer, 0)).as("with a wrong secret").isNull();
        offer.put(23, (byte) ~offer.get(23));
        assertThat(SharedRings.open(offer, 0)).isNotNull();
        assertThat(file).doesNotExist();
        maker.unlink();
    }

    @Test
    void aFileThatOthersCanOpenIsDeclined() throws IOException {
        SharedRings maker = SharedRings.create(offer, 0);
        Files.setPosixFilePermissions(fileOf(offer.getLong(0)), PosixFilePermissions.fromString("rw----rw-"));
        assertThat(SharedRings.open(offer, 0)).isNull();
        maker.unlink();
    }

    @Test
    void anotherUsersFileIsDeclined() throws IOException {
        assumeTrue(Files.getAttribute(Path.of("/proc/self"), "unix:uid").equals(0), "only root can give a file away");
        SharedRings maker = SharedRings.create(offer, 0);
        Files.setAttribute(fileOf(offer.getLong(0)), "unix:uid", 65_534);
        assertThat(SharedRings.open(offer, 0)).isNull();
        maker.unlink();
    }

    @Test
    void bytesKeepTheirOrderAroundTheEnd() throws IOException {
        SharedRings writer = SharedRings.create(offer, 0);
        SharedRings reader = SharedRings.open(offer, 0);
        writer.unlink();
        SplittableRandom random = new SplittableRandom(1);
        byte[] bytes = new byte[5 * Ring.BYTES];
        random.nextBytes(bytes);
        ByteBuffer sent = ByteBuffer.allocateDirect(bytes.length).put(0, bytes);
        ByteBuffer got = ByteBuffer.allocateDirect(bytes.length);
        for (int written = 0, read = 0; read < bytes.length; ) {
            written += writer.out.write(
                    new GatherList().add(sent, written, Math.min(bytes.length - written, random.nextInt(200_000))));
            assertThat(written - read).isLessThanOrEqualTo(Ring.BYTES);
            read += reader.in.read(got, read, Math.min(bytes.length - read, random.nextInt(100_000)));
        }
        assertThat(got).isEqualTo(sent);
    }

    @Test
    void claimsAndWritesMixAndAFullRingAlwaysEmpties() throws IOException {
        SharedRings writer = SharedRings.create(offer, 0);
        SharedRings reader = SharedRings.open(offer, 0);
        writer.unlink();
        SplittableRandom random = new SplittableRandom(2);
        byte[] bytes = new byte[4 * Ring.BYTES];
        random.nextBytes(bytes);
        ByteBuffer sent = ByteBuffer.allocateDirect(bytes.length).put(0, bytes);
        ByteBuffer got = ByteBuffer.allocateDirect(bytes.length);
        for (int written = 0, read = 0; read < bytes.length; ) {
            int length = Math.min(bytes.length - written, 1 + random.nextInt(random.nextBoolean() ? 200 : 4096));
            int at = length == 0 ? RingAccess.FULL : writer.out.claim(length);
            if (at != RingAccess.FULL) {
                writer.out.buffer().put(at, sent, written, length);
                writer.out.commit(length);
                written += length;
            } else if (read == written || (written > bytes.length / 2 && random.nextInt(4) == 0)) {
                int count = writer.out.write(new GatherList().add(sent, written, length));
                assertThat(count > 0 || read < written)
                        .as("an empty ring has room")
                        .isTrue();
                written += count;
            }
            for (int takes = random.nextInt(9) == 0 ? 8 : 0; takes > 0 && reader.in.readable() > 0; takes--) {
                int count = Math.min(reader.in.readable(), 1 + random.nextInt(8192));
                got.put(read, reader.in.buffer(), reader.in.index(), count);
                reader.in.consume(count);
                read += count;
            }
        }
        assertThat(got).isEqualTo(sent);
    }

    @Test
    @Timeout(60)
    void aLaterStartRemovesTheFileOfAKilledProcessButNotOfALiveOne() throws Exception {
        try (ChildProcess child = ChildCommand.java(Offerer.class).start()) {
            Path file = fileOf(Long.parseLong(child.expect("offers ", Duration.ofMinutes(1))));
            Domain.open("java:efa").close();
            assertThat(file).exists();

            child.close();
            Domain.open("java:efa").close();
            assertThat(file).doesNotExist();
        }
    }

    /** Makes an offer that nobody takes. */
    static final class Offerer {
        public static void main(String[] arguments) throws IOException {
            ByteBuffer offer = ByteBuffer.allocateDirect(24);
            SharedRings rings = SharedRings.create(offer, 0);
            System.out.println("offers " + offer.getLong(0));
            System.in.read();
            rings.unlink();
        }
    }
}
