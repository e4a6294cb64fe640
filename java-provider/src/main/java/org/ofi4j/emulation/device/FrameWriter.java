package org.ofi4j.emulation.device;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import org.agrona.collections.IntArrayList;
import org.jspecify.annotations.Nullable;
import org.ofi4j.emulation.link.Connection;
import org.ofi4j.emulation.link.GatherList;
import org.ofi4j.emulation.link.RingAccess;
import org.ofi4j.spi.Memory;

/** Collects frames for one write. Headers and small payloads are copied; large ones go straight from their region. */
final class FrameWriter {
    private static final int MAX_COPIED_BYTES = 1024;
    /** The longest frame that is staged whole. */
    static final int MAX_STAGED_BYTES = FrameHeader.BYTES + MAX_COPIED_BYTES;

    private static final int STAGING_BYTES = 16 * 1024;
    private static final int MAX_BATCH_BYTES = 1024 * 1024;
    /** A header, a packet's segments, and what is staged after them. */
    private static final int PIECES_PER_FRAME = 7;

    /** The header that {@link #begin} writes. */
    final FrameHeader frame = new FrameHeader();

    final ByteBuffer staging = ByteBuffer.allocateDirect(STAGING_BYTES).order(ByteOrder.LITTLE_ENDIAN);
    private final GatherList pieces = new GatherList();
    private final List<MemoryRegion> regions = new ArrayList<>();
    /** For each lender, how many bytes of the batch there are up to the end of its piece. */
    private final IntArrayList regionEnds = new IntArrayList();

    private int written;
    private int staged;
    /** How many of the staged bytes are among the pieces. */
    private int gathered;

    boolean hasRoom() {
        return staged <= STAGING_BYTES - MAX_STAGED_BYTES - Long.BYTES
                && pieces.count() <= GatherList.CAPACITY - PIECES_PER_FRAME
                && pieces.bytes() < MAX_BATCH_BYTES;
    }

    boolean isEmpty() {
        return pieces.bytes() == 0 && gathered == staged;
    }

    void begin() {
        frame.write(staging, staged);
        staged += FrameHeader.BYTES;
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
        if (frame.length <= MAX_COPIED_BYTES) {
            memory.get(offset, staging, staged, length);
            staged += length;
        } else {
            gatherStaged();
            pieces.add(memory.window(offset), memory.index(offset), length);
            regions.add(region);
            regionEnds.addInt(written + pieces.bytes());
        }
    }

    private void gatherStaged() {
        pieces.add(staging, gathered, staged - gathered);
        gathered = staged;
    }

    /** Writes what it can, and returns whether that was all. */
    boolean flush(Connection connection, @Nullable RingAccess rings) {
        int at = rings != null && gathered == 0 && written == 0 && pieces.count() == 0 && staged > 0
                ? rings.out().claim(staged)
                : RingAccess.FULL;
        if (rings != null && at != RingAccess.FULL) {
            rings.out().buffer().put(at, staging, 0, staged);
            rings.out().commit(staged);
            staged = 0;
            return true;
        }
        if (!isEmpty()) {
            gatherStaged();
            consume(connection.write(pieces));
        }
        if (isEmpty()) {
            staged = 0;
            gathered = 0;
            written = 0;
            forgetRegions();
        }
        return isEmpty();
    }

    private void consume(int bytes) {
        pieces.consume(bytes);
        written += bytes;
    }

    private void forgetRegions() {
        regions.clear();
        regionEnds.clear();
    }

    /** Whether some of what is unwritten lies in a region, or with null in any. */
    private boolean refersTo(@Nullable MemoryRegion region) {
        int last = region == null ? regions.size() - 1 : regions.lastIndexOf(region);
        return last >= 0 && regionEnds.getInt(last) > written;
    }

    /**
     * Copies what is unwritten if some of it lies in a region, or with null in any. Its frames can then be finished
     * although their memory goes away.
     */
    void detachFrom(Connection connection, @Nullable MemoryRegion region) {
        if (refersTo(region)) {
            consume(connection.recall());
        }
        if (refersTo(region)) {
            gatherStaged();
            ByteBuffer copy = ByteBuffer.allocateDirect(pieces.bytes());
            pieces.copyTo(copy);
            pieces.clear().add(copy, 0, copy.capacity());
            forgetRegions();
        }
    }
}
