package org.ofi4j.emulation.link.shm;

import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** The {@link Doorbell} that a ring's reader has named, as that ring's writer sees it. Its words may be anything. */
final class PeerDoorbell {
    private final ByteBuffer ring;
    /** The number of the last doorbell that was named, whether or not it could be mapped. */
    private long number;

    private @Nullable FileMapping mapping;

    PeerDoorbell(ByteBuffer ring) {
        this.ring = ring;
    }

    /** Sets this ring's bit and returns true, unless the reader wants none or its doorbell cannot be mapped. */
    boolean tryRing() {
        long slot = (long) Ring.WORDS.getVolatile(ring, Ring.DOORBELL_SLOT) - 1;
        if (slot < 0 || slot >= Doorbell.SLOTS) {
            return false;
        }
        long named = ring.getLong(Ring.DOORBELL_NUMBER);
        if (named != number) {
            map(named);
        }
        if (mapping == null) {
            return false;
        }
        Ring.WORDS.getAndBitwiseOr(mapping.bytes(), Doorbell.wordOf((int) slot), 1L << slot);
        Ring.WORDS.setVolatile(mapping.bytes(), Doorbell.ANY, 1L);
        return true;
    }

    private void map(long named) {
        unmap();
        number = named;
        Path link =
                Path.of("/proc/" + ring.getInt(Ring.DOORBELL_PROCESS) + "/fd/" + ring.getInt(Ring.DOORBELL_DESCRIPTOR));
        // Mappable memory is larger, so a peer cannot make this side write into a program's bytes.
        FileMapping found = MappableMemory.leadsTo(link, named)
                ? SharedFiles.mapIfPrivate(link, FileChannel.MapMode.READ_WRITE, size -> size == Doorbell.BYTES)
                : null;
        if (found != null && found.keepIf((long) Ring.WORDS.getVolatile(found.bytes(), 0) == named)) {
            mapping = found;
        }
    }

    void unmap() {
        if (mapping != null) {
            mapping.unmap();
            mapping = null;
        }
    }
}
