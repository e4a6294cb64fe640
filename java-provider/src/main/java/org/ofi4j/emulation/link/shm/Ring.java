package org.ofi4j.emulation.link.shm;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.ofi4j.emulation.link.OutOfLine;

/**
 * One end of one direction of a connection in shared memory.
 *
 * <p>The ring holds records: a word with a length, that many bytes, and padding to a whole word. The word after the
 * last record is 0, and {@link #WRAP} says that the next is at the start. The reader watches that word and no counter,
 * so a new record costs it one cache miss less. Each end keeps its own position and trusts nothing that it finds in the
 * file: a peer that scribbles there garbles only its own bytes.
 */
abstract class Ring {
    /** The bytes that it takes in the file. Pages that the writer has not needed yet take no memory. */
    static final int BYTES = 512 * 1024;

    /** The bytes that it uses until they are too few. */
    static final int FIRST_BYTES = 16 * 1024;

    /** Each flag has two cache lines to itself, because processors fetch lines in pairs. */
    private static final int LINE = 2 * Ring.CACHE_LINE;

    /** A position up to which the reader has read. */
    static final int READ = LINE;

    static final int READER_SLEEPS = 2 * LINE;
    /** 0, or 1 more than the slot of a {@link Doorbell} that the reader prefers to a wake-up. The rest name it. */
    static final int DOORBELL_SLOT = READER_SLEEPS + Long.BYTES;

    static final int DOORBELL_NUMBER = DOORBELL_SLOT + Long.BYTES;
    static final int DOORBELL_PROCESS = DOORBELL_NUMBER + Long.BYTES;
    static final int DOORBELL_DESCRIPTOR = DOORBELL_PROCESS + Integer.BYTES;
    static final int WRITER_SLEEPS = 3 * LINE;
    static final int ZERO_COPY_STATE = 4 * LINE;
    /** The serial number of the last {@link ZeroCopyRecord} that the reader has done with. */
    static final int ZERO_COPY_DONE = 5 * LINE;

    static final int START = 6 * LINE;
    static final int WORD = Long.BYTES;
    static final int CACHE_LINE = 64;
    static final long WRAP = -1;
    /** The bit in a record's word that makes it a {@link ZeroCopyRecord}. */
    static final long ZERO_COPY = 1L << 62;

    static final VarHandle WORDS = MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    final ByteBuffer memory;

    /** Where the next record's word is. */
    int position = START;

    private final Runnable wakePeer;

    Ring(ByteBuffer memory, Runnable wakePeer) {
        this.memory = memory.order(ByteOrder.LITTLE_ENDIAN);
        this.wakePeer = wakePeer;
    }

    public final ByteBuffer buffer() {
        return memory;
    }

    /** Where the record after one of so many bytes starts. */
    static int after(int record, int bytes) {
        return record + WORD + ((bytes + WORD - 1) & -WORD);
    }

    /** Where the cache line after that of an index starts. */
    static int nextLine(int index) {
        return (index | (CACHE_LINE - 1)) + 1;
    }

    /** Writes a word for the other end, and wakes that if its flag asks for it. */
    final void publish(int at, long value, int flag) {
        // Both ends write and then read, volatile: either the sleeper sees this word, or this end sees its flag.
        WORDS.setVolatile(memory, at, value);
        if ((long) WORDS.getVolatile(memory, flag) != 0 && (long) WORDS.getAndSet(memory, flag, 0L) != 0) {
            OutOfLine.call(Runnable::run, wakePeer);
        }
    }

    final void askToBeWoken(int flag) {
        WORDS.setVolatile(memory, flag, 1L);
    }
}
