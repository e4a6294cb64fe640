package org.ofi4j.emulation.link.shm;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.ofi4j.emulation.link.Gather;

/**
 * One direction of a connection in shared memory, for one writer and one reader. Each side keeps its own position and
 * trusts nothing that it finds in the file: a peer that scribbles there garbles only its own bytes.
 */
public final class Ring {
    /** The bytes that it holds. */
    static final int CAPACITY = 256 * 1024;
    /** Each word has two cache lines to itself, because processors fetch lines in pairs. */
    private static final int LINE = 128;

    private static final int WRITTEN = 0;
    private static final int READ = LINE;
    private static final int READER_SLEEPS = 2 * LINE;
    private static final int WRITER_SLEEPS = 3 * LINE;
    private static final int DATA = 4 * LINE;
    static final int BYTES = DATA + CAPACITY;

    /** A long write shows its progress this often, so that the reader copies while the writer does. */
    private static final int PUBLISH_EVERY = 32 * 1024;

    private static final VarHandle WORD = MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.nativeOrder());

    private final ByteBuffer memory;
    private long position;
    /** The other side's position when it was last looked at. */
    private long other;

    Ring(ByteBuffer memory) {
        this.memory = memory;
    }

    /** For the reader: whether there is something to read. */
    public boolean hasBytes() {
        return available(1) > 0;
    }

    private int available(int wanted) {
        if (other - position < wanted) {
            other = (long) WORD.getVolatile(memory, WRITTEN);
        }
        return (int) Math.max(0, Math.min(other - position, CAPACITY));
    }

    /** For the reader: takes up to {@code length} bytes, and returns how many. */
    public int read(ByteBuffer into, int offset, int length) {
        int count = Math.min(length, available(length));
        if (count > 0) {
            int at = (int) position & (CAPACITY - 1);
            int first = Math.min(count, CAPACITY - at);
            into.put(offset, memory, DATA + at, first);
            if (first < count) {
                into.put(offset + first, memory, DATA, count - first);
            }
            position += count;
            WORD.setVolatile(memory, READ, position);
        }
        return count;
    }

    /** For the writer: whether there is room. */
    public boolean hasRoom() {
        return room(1) > 0;
    }

    private int room(int wanted) {
        if (CAPACITY - (position - other) < wanted) {
            other = (long) WORD.getVolatile(memory, READ);
        }
        return (int) Math.max(0, Math.min(CAPACITY - (position - other), CAPACITY));
    }

    /** For the writer: puts in as many bytes as fit, and returns how many. */
    public int write(Gather pieces) {
        int total = Math.min(pieces.bytes(), room(pieces.bytes()));
        long published = position;
        int left = total;
        for (int piece = 0; left > 0; piece++) {
            int offset = pieces.offset(piece);
            int end = offset + Math.min(left, pieces.length(piece));
            while (offset < end) {
                int at = (int) position & (CAPACITY - 1);
                int count = Math.min(Math.min(end - offset, CAPACITY - at), PUBLISH_EVERY);
                memory.put(DATA + at, pieces.buffer(piece), offset, count);
                offset += count;
                position += count;
                left -= count;
                if (position - published >= PUBLISH_EVERY) {
                    published = position;
                    WORD.setRelease(memory, WRITTEN, position);
                }
            }
        }
        // Volatile, like the flags: either a reader that goes to sleep sees these bytes, or the writer sees its flag.
        WORD.setVolatile(memory, WRITTEN, position);
        return total;
    }

    /** For the writer: whether the reader asked to be woken, which it then has to do. */
    public boolean takeSleepingReader() {
        return take(READER_SLEEPS);
    }

    /** For the reader: whether the writer asked to be woken, which it then has to do. */
    public boolean takeSleepingWriter() {
        return take(WRITER_SLEEPS);
    }

    private boolean take(int flag) {
        return (long) WORD.getVolatile(memory, flag) != 0 && (long) WORD.getAndSet(memory, flag, 0L) != 0;
    }

    /** Asks to be woken for bytes, and returns whether there still are none. */
    boolean sleepAsReader() {
        WORD.setVolatile(memory, READER_SLEEPS, 1L);
        return !hasBytes();
    }

    /** Asks to be woken for room, and returns whether there still is none. */
    boolean sleepAsWriter() {
        WORD.setVolatile(memory, WRITER_SLEEPS, 1L);
        return !hasRoom();
    }
}
