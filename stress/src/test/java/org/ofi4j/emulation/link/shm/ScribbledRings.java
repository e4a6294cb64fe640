package org.ofi4j.emulation.link.shm;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import org.ofi4j.emulation.link.GatherList;
import org.ofi4j.emulation.link.RingAccess;
import org.ofi4j.stress.wire.Script;

/** Uses both ends of a ring while a peer overwrites its words. Neither end may throw, spin, or leave the ring. */
public final class ScribbledRings {
    private static final ByteBuffer MEMORY = ByteBuffer.allocateDirect(Ring.BYTES + Ring.WORD)
            .alignedSlice(Ring.WORD)
            .slice(0, Ring.BYTES);
    private static final ByteBuffer ZEROS = ByteBuffer.allocateDirect(Ring.BYTES);
    private static final ByteBuffer TAKEN = ByteBuffer.allocateDirect(Ring.BYTES);

    private ScribbledRings() {}

    public static void play(Script script) {
        MEMORY.put(0, ZEROS, 0, Ring.BYTES);
        RingReader reader = new RingReader(MEMORY, () -> {});
        RingWriter writer = new RingWriter(MEMORY, () -> {});
        while (script.hasMore()) {
            int size = (int) script.pick(1, 7, 8, 64, 1000, 4095, 4096, 15_000, 70_000, Ring.BYTES);
            switch (script.below(8)) {
                case 0 -> requireWithin(writer.write(new GatherList().add(ZEROS, 0, size)), 0, size);
                case 1 -> claim(writer, size);
                case 2 -> requireWithin(reader.read(TAKEN, 0, size), 0, size);
                case 3 -> takeInPlace(reader, size);
                case 4 -> assertThat(reader.prepareToSleep()).isNotEqualTo(reader.hasBytes());
                case 5 -> assertThat(writer.prepareToSleep()).isNotEqualTo(writer.hasRoom());
                default ->
                    MEMORY.putLong(
                            (int) script.pick(
                                    reader.position,
                                    Math.min(reader.position + 2 * Ring.WORD, Ring.BYTES - Ring.WORD),
                                    Ring.READ,
                                    Ring.READ,
                                    Ring.START,
                                    Ring.ZERO_COPY_STATE,
                                    writer.position),
                            word(script, reader, writer));
            }
        }
    }

    private static long word(Script script, RingReader reader, RingWriter writer) {
        long near = script.pick(
                0,
                Ring.START,
                Ring.FIRST_BYTES,
                Ring.BYTES,
                Ring.BYTES - reader.position,
                writer.position,
                Integer.MAX_VALUE,
                1L << 32,
                Long.MAX_VALUE);
        long kind = script.pick(0, 0, Ring.ZERO_COPY, (long) ZeroCopyRecord.HERE << 32);
        return script.oneIn(8) ? Ring.WRAP : kind | (near + script.below(64) - 32);
    }

    private static void claim(RingWriter writer, int size) {
        int at = writer.claim(size);
        if (at != RingAccess.FULL) {
            requireWithin(at, Ring.START, Ring.BYTES - size);
            writer.commit(size);
        }
    }

    private static void takeInPlace(RingReader reader, int size) {
        int readable = reader.readable();
        if (readable != 0 && readable != RingAccess.NOT_IN_RING) {
            requireWithin(readable, 1, Ring.BYTES);
            requireWithin(reader.index(), Ring.START, Ring.BYTES - readable);
            reader.consume(Math.min(size, readable));
        }
    }

    private static void requireWithin(int value, int least, int most) {
        assertThat(value).isBetween(least, most);
    }
}
