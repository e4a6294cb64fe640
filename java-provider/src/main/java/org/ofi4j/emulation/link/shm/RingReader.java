package org.ofi4j.emulation.link.shm;

import java.nio.ByteBuffer;

/** The end of a ring that takes bytes out. */
public final class RingReader extends Ring {
    /**
     * The writer is told of room in steps of this size. It wraps only near the end, so when it is short of room, more
     * than this is unread or untold.
     */
    private static final int TELL_EVERY = FIRST_BYTES / 4;

    private static final int MOST_FETCHED = 2048;

    /** What is left of the record at the position, and where that starts. */
    private int left;

    private int index;
    private int untold;

    @SuppressWarnings("UnusedVariable") // It keeps the compiler from dropping the reads.
    private int fetched;

    RingReader(ByteBuffer memory, Runnable wakePeer) {
        super(memory, wakePeer);
    }

    /** Whether there is something to read. */
    public boolean hasBytes() {
        return readable() > 0;
    }

    int readable() {
        if (left == 0) {
            long length = (long) WORDS.getVolatile(memory, position);
            if (length == WRAP) {
                position = START;
                length = (long) WORDS.getVolatile(memory, position);
            }
            if (length > 0) {
                index = position + WORD;
                left = (int) Math.max(0, Math.min(length, BYTES - WORD - index));
                fetch();
            }
        }
        return left;
    }

    /** Asks for a short record's cache lines all at once. Parsing it would wait for one after the other. */
    private void fetch() {
        int sum = 0;
        for (int at = nextLine(position); left <= MOST_FETCHED && at < index + left; at += CACHE_LINE) {
            sum += memory.get(at);
        }
        fetched = sum;
    }

    int index() {
        return index;
    }

    void consume(int bytes) {
        index += bytes;
        left -= bytes;
        if (left == 0) {
            int next = after(position, index - position - WORD);
            untold += next - position;
            position = next;
            if (untold >= TELL_EVERY) {
                untold = 0;
                publish(READ, position, WRITER_SLEEPS);
            }
        }
    }

    /** Takes up to {@code length} bytes, and returns how many. */
    public int read(ByteBuffer into, int offset, int length) {
        int done = 0;
        while (done < length && readable() > 0) {
            int count = Math.min(left, length - done);
            into.put(offset + done, memory, index, count);
            consume(count);
            done += count;
        }
        return done;
    }

    /** Asks to be woken for bytes, and returns whether there still are none. */
    boolean prepareToSleep() {
        askToBeWoken(READER_SLEEPS);
        return !hasBytes();
    }
}
