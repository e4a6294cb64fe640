package org.ofi4j.stress.misuse;

import java.nio.ByteBuffer;
import org.ofi4j.Access;
import org.ofi4j.Domain;
import org.ofi4j.Region;

/** A region between two margins. Nothing may change the margins, nor the bytes once it is released. Threads: any. */
final class Block {
    static final int LARGEST = 300_000;
    private static final int MARGIN = 64;
    private static final ByteBuffer PAINT = ByteBuffer.allocate(LARGEST + 2 * MARGIN);

    static {
        for (int i = 0; i < PAINT.capacity(); i++) {
            PAINT.put(i, (byte) (1 + i % 251));
        }
    }

    final Region region;
    private final ByteBuffer bytes;
    private boolean sealed;

    Block(Domain domain, int size, Access... rights) {
        bytes = ByteBuffer.allocateDirect(size + 2 * MARGIN);
        bytes.put(0, PAINT, 0, MARGIN).put(MARGIN + size, PAINT, MARGIN + size, MARGIN);
        region = domain.register(bytes.slice(MARGIN, size), rights);
    }

    /** Paints it over if it is released, as a program that reuses the memory would. */
    synchronized void sealIfReleased() {
        if (!sealed && region.isReleased()) {
            sealed = true;
            bytes.put(MARGIN, PAINT, MARGIN, (int) region.size());
        }
    }

    synchronized void check() {
        int size = (int) region.size();
        if (!isPainted(0, MARGIN) || !isPainted(MARGIN + size, MARGIN)) {
            throw new AssertionError("bytes beside a " + region + " changed");
        } else if (sealed && !isPainted(MARGIN, size)) {
            throw new AssertionError("a " + region + " changed after its release");
        }
    }

    private boolean isPainted(int from, int length) {
        return bytes.slice(from, length).equals(PAINT.slice(from, length));
    }
}
