package org.ofi4j.emulation.link;

import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A reusable list of pieces of direct buffers, for one gathering write. Threads: one at a time. */
public final class GatherList {
    public static final int CAPACITY = 64;

    private final @Nullable ByteBuffer[] buffers = new ByteBuffer[CAPACITY];
    private final int[] offsets = new int[CAPACITY];
    private final int[] lengths = new int[CAPACITY];
    private int count;
    private int bytes;

    /** Appends a piece. An empty one is dropped, and one that continues the last is joined to it. */
    @SuppressWarnings("ReferenceEquality") // The same buffer, not equal contents.
    public GatherList add(ByteBuffer buffer, int offset, int length) {
        Objects.checkFromIndexSize(offset, length, buffer.limit());
        if (length == 0) {
            return this;
        }
        int total = Math.addExact(bytes, length);
        int last = count - 1;
        if (last >= 0 && buffers[last] == buffer && offsets[last] + lengths[last] == offset) {
            lengths[last] += length;
        } else if (count == CAPACITY) {
            throw new IllegalStateException("one write takes at most " + CAPACITY + " pieces");
        } else {
            buffers[count] = buffer;
            offsets[count] = offset;
            lengths[count++] = length;
        }
        bytes = total;
        return this;
    }

    /** Empties the list and lets go of its buffers. */
    public GatherList clear() {
        while (count > 0) {
            buffers[--count] = null;
        }
        bytes = 0;
        return this;
    }

    /** Drops so many bytes from the front, because they were written. */
    public void consume(int written) {
        bytes -= written;
        int gone = 0;
        while (gone < count && written >= lengths[gone]) {
            written -= lengths[gone++];
        }
        int left = count - gone;
        if (left > 0) {
            offsets[gone] += written;
            lengths[gone] -= written;
            System.arraycopy(buffers, gone, buffers, 0, left);
            System.arraycopy(offsets, gone, offsets, 0, left);
            System.arraycopy(lengths, gone, lengths, 0, left);
        }
        while (count > left) {
            buffers[--count] = null;
        }
    }

    /** Copies the first bytes, as many as fit, to the start of a buffer, and returns how many. */
    public int copyTo(ByteBuffer into) {
        int at = 0;
        for (int piece = 0; piece < count && at < into.limit(); piece++) {
            int length = Math.min(lengths[piece], into.limit() - at);
            into.put(at, buffer(piece), offsets[piece], length);
            at += length;
        }
        return at;
    }

    public int count() {
        return count;
    }

    /** The sum of the pieces' lengths. */
    public int bytes() {
        return bytes;
    }

    public ByteBuffer buffer(int piece) {
        return Objects.requireNonNull(buffers[piece]);
    }

    public int offset(int piece) {
        return offsets[piece];
    }

    public int length(int piece) {
        return lengths[piece];
    }
}
