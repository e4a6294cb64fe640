package org.ofi4j.emulation.link.shm;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** The reader's end of a {@link ZeroCopyRecord}. If it cannot follow one, it gives up and the writer copies. */
final class ZeroCopyReader extends ZeroCopyRecord {
    /** It stays in the first cache, beside the bytes that stream through that. */
    private static final int PIECE_BYTES = 4096;

    final PeerMappings files = new PeerMappings();

    private @Nullable ByteBuffer piece;
    /* The record's next part, and its end. */
    private int next;
    private int end;
    private int taken;
    /* What is left of the current part. */
    private ByteBuffer source;
    private int index;
    private int left;

    ZeroCopyReader(ByteBuffer memory) {
        super(memory);
        source = memory;
    }

    void begin(int record, int length) {
        serial = (int) memory.getLong(record);
        next = record + Ring.WORD;
        end = record + length;
        taken = 0;
        left = 0;
    }

    /** Whether there is more to take, unless it has been recalled. */
    boolean hasBytes() {
        return left > 0 || nextPart();
    }

    private boolean nextPart() {
        source = memory; // A mapping must not outlive its record here.
        if (end - next < Ring.WORD) {
            return false;
        }
        long word = memory.getLong(next);
        int length = (int) word;
        if (upper(word) == HERE) {
            index = next + Ring.WORD;
            left = length > 0 && length <= end - index ? length : 0;
            next = Ring.after(next, left);
        } else if (end - next >= REFERENCE_PART_BYTES) {
            long owner = memory.getLong(next + 2 * Ring.WORD);
            ByteBuffer file = files.find(memory.getLong(next + Ring.WORD), upper(owner), (int) owner);
            index = upper(word);
            if (file != null && index >= 0 && length > 0 && length <= file.capacity() - index) {
                source = file;
                left = length;
            }
            next += REFERENCE_PART_BYTES;
        }
        return left > 0 || giveUp();
    }

    private boolean giveUp() {
        next = end;
        left = 0;
        return false;
    }

    /**
     * Takes up to {@code length} of the bytes that it has, and returns how many: 0 if they were recalled. Once they
     * are, the writer's program may put other things there. So each piece waits in this core's cache until the state
     * shows that it was read in time, and a recall need not wait for anybody.
     */
    int read(ByteBuffer into, int offset, int length) {
        if (piece == null) {
            piece = ByteBuffer.allocateDirect(PIECE_BYTES + Ring.CACHE_LINE - 1).alignedSlice(Ring.CACHE_LINE);
        }
        int count = Math.min(Math.min(left, length), PIECE_BYTES);
        piece.put(0, source, index, count);
        if (!Ring.WORDS.compareAndSet(memory, Ring.ZERO_COPY_STATE, join(serial, taken), join(serial, taken + count))) {
            giveUp();
            return 0;
        }
        into.put(offset, piece, 0, count);
        taken += count;
        index += count;
        left -= count;
        return count;
    }
}
