package org.ofi4j.emulation.device;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import org.agrona.collections.IntArrayList;
import org.jspecify.annotations.Nullable;
import org.ofi4j.emulation.link.Connection;
import org.ofi4j.emulation.link.Gather;
import org.ofi4j.spi.Memory;

/** Collects frames for one write. Headers and small payloads are copied; large ones go straight from their region. */
final class FrameWriter {
    static final int COPY_UP_TO = 1024;

    private static final int STAGING = 16 * 1024;
    private static final int LARGEST_BATCH = 1024 * 1024;
    /** A header, a packet's segments, and what is staged after them. */
    private static final int PIECES_PER_FRAME = 7;

    /** The header that {@link #begin} writes. */
    final Frame frame = new Frame();

    final ByteBuffer staging = ByteBuffer.allocateDirect(STAGING).order(ByteOrder.LITTLE_ENDIAN);
    private final Gather pieces = new Gather();
    private final List<MemoryRegion> lenders = new ArrayList<>();
    /** For each lender, how many bytes of the batch there are up to the end of its piece. */
    private final IntArrayList lentUpTo = new IntArrayList();

    private int written;
    private int staged;
    /** How many of the staged bytes are among the pieces. */
    private int gathered;

    boolean hasRoom() {
        return staged <= STAGING - Frame.BYTES - COPY_UP_TO - Long.BYTES
                && pieces.count() <= Gather.CAPACITY - PIECES_PER_FRAME
                && pieces.bytes() < LARGEST_BATCH;
    }

    boolean isEmpty() {
        return pieces.bytes() == 0 && gathered == staged;
    }

    void begin() {
        frame.write(staging, staged);
        staged += Frame.BYTES;
    }

    /** Where the next frame goes in {@link #staging}. */
    int staged() {
        return staged;
    }

    /** Adds a whole frame that the caller has put there. */
    void addStaged(int bytes) {
        staged += bytes;
    }

    void add(Gid gid) {
        gid.write(staging, staged);
        staged += Gid.BYTES;
    }

    /** Adds part of the payload of the frame that was begun last. */
    void add(MemoryRegion region, long offset, int length) {
        Memory memory = region.memory();
        if (frame.length <= COPY_UP_TO) {
            memory.get(offset, staging, staged, length);
            staged += length;
        } else {
            gatherStaged();
            pieces.add(memory.window(offset), memory.index(offset), length);
            lenders.add(region);
            lentUpTo.addInt(written + pieces.bytes());
        }
    }

    private void gatherStaged() {
        pieces.add(staging, gathered, staged - gathered);
        gathered = staged;
    }

    /** Writes what it can, and returns whether that was all. */
    boolean flush(Connection connection) {
        if (!isEmpty()) {
            gatherStaged();
            consume(connection.write(pieces));
        }
        if (isEmpty()) {
            staged = 0;
            gathered = 0;
            written = 0;
            forgetLenders();
        }
        return isEmpty();
    }

    private void consume(int bytes) {
        pieces.consume(bytes);
        written += bytes;
    }

    private void forgetLenders() {
        lenders.clear();
        lentUpTo.clear();
    }

    /** Whether some of what is unwritten lies in a region, or with null in any. */
    private boolean borrowsFrom(@Nullable MemoryRegion region) {
        int last = region == null ? lenders.size() - 1 : lenders.lastIndexOf(region);
        return last >= 0 && lentUpTo.getInt(last) > written;
    }

    /**
     * Copies what is unwritten if some of it lies in a region, or with null in any. Its frames can then be finished
     * although their memory goes away.
     */
    void stopBorrowing(Connection connection, @Nullable MemoryRegion region) {
        if (borrowsFrom(region)) {
            consume(connection.recall());
        }
        if (borrowsFrom(region)) {
            gatherStaged();
            ByteBuffer copy = ByteBuffer.allocateDirect(pieces.bytes());
            pieces.copyTo(copy);
            pieces.clear().add(copy, 0, copy.capacity());
            forgetLenders();
        }
    }
}
