package org.ofi4j.emulation.link.shm;

import java.nio.ByteBuffer;
import org.ofi4j.emulation.link.RingAccess;

/** The end of a ring that takes bytes out. */
public final class RingReader extends Ring implements RingAccess.Reader {
    /**
     * The writer is told of room in steps of this size. It wraps only near the end, so when it is short of room, more
     * than this is unread or untold.
     */
    private static final int PUBLISH_EVERY_BYTES = FIRST_BYTES / 4;

    private static final int MAX_PREFETCH_BYTES = 2048;

    /** What is left of the record at the position, and where that starts. */
    private int left;

    private int index;
    private int unpublishedBytes;

    @SuppressWarnings("UnusedVariable") // It keeps the compiler from dropping the reads.
    private int prefetched;

    private final ZeroCopyReader zeroCopy;
    /** Whether the record at the position is a zero-copy one that has begun. */
    private boolean inZeroCopyRecord;

    RingReader(ByteBuffer memory, Runnable wakePeer) {
        super(memory, wakePeer);
        zeroCopy = new ZeroCopyReader(memory);
    }

    public boolean hasBytes() {
        return readable() != 0;
    }

    @Override
    public int readable() {
        if (left == 0) {
            long word = (long) WORDS.getVolatile(memory, position);
            if (word == WRAP) {
                position = START;
                word = (long) WORDS.getVolatile(memory, position);
            }
            if (word > 0) {
                index = position + WORD;
                left = (int) Math.max(0, Math.min(word & ~ZERO_COPY, BYTES - WORD - index));
                inZeroCopyRecord = (word & ZERO_COPY) != 0 && left > 0;
                if (inZeroCopyRecord) {
                    zeroCopy.begin(index, left);
                }
                prefetch();
            }
        }
        return inZeroCopyRecord ? RingAccess.NOT_IN_RING : left;
    }

    /** Asks for a short record's cache lines all at once. Parsing it would wait for one after the other. */
    private void prefetch() {
        int sum = 0;
        for (int at = nextLine(position); left <= MAX_PREFETCH_BYTES && at < index + left; at += CACHE_LINE) {
            sum += memory.get(at);
        }
        prefetched = sum;
    }

    @Override
    public int index() {
        return index;
    }

    @Override
    public void consume(int bytes) {
        index += bytes;
        left -= bytes;
        if (left == 0) {
            int next = after(position, index - position - WORD);
            unpublishedBytes += next - position;
            position = next;
            if (unpublishedBytes >= PUBLISH_EVERY_BYTES) {
                unpublishedBytes = 0;
                publish(READ, position, WRITER_SLEEPS);
            }
        }
    }

    /** Takes up to {@code length} bytes, and returns how many. */
    public int read(ByteBuffer into, int offset, int length) {
        int done = 0;
        while (done < length && readable() != 0) {
            if (inZeroCopyRecord) {
                int count = readZeroCopy(into, offset + done, length - done);
                if (count == 0) {
                    break; // Or a peer's empty records could keep this thread here.
                }
                done += count;
            } else {
                int count = Math.min(left, length - done);
                into.put(offset + done, memory, index, count);
                consume(count);
                done += count;
            }
        }
        return done;
    }

    private int readZeroCopy(ByteBuffer into, int offset, int length) {
        int count = zeroCopy.hasBytes() ? zeroCopy.read(into, offset, length) : 0;
        if (!zeroCopy.hasBytes()) {
            inZeroCopyRecord = false;
            consume(left);
            publish(ZERO_COPY_DONE, zeroCopy.serial, WRITER_SLEEPS);
        }
        return count;
    }

    /** Whether it has mapped some of the peer's memory. */
    public boolean hasPeerMappings() {
        return !zeroCopy.files.isEmpty();
    }

    /** Lets go of the memory that the peer has withdrawn. */
    public void dropWithdrawn() {
        // The zero-copy reader may be in the middle of one of the files.
        if (!inZeroCopyRecord) {
            zeroCopy.files.drop(false);
        }
    }

    void unmapPeerMemory() {
        zeroCopy.files.drop(true);
    }

    /** Takes back the request to be woken, which would cost the writer a system call. */
    public void cancelWakeUp() {
        WORDS.setVolatile(memory, READER_SLEEPS, 0L);
    }

    /** Asks for a doorbell's bit, or else a wake-up, when there are bytes, and returns whether there still are none. */
    public boolean prepareToPark(Doorbell doorbell, int slot) {
        memory.putLong(DOORBELL_NUMBER, doorbell.number);
        memory.putInt(DOORBELL_PROCESS, MappableMemory.PROCESS).putInt(DOORBELL_DESCRIPTOR, doorbell.descriptor);
        WORDS.setRelease(memory, DOORBELL_SLOT, slot + 1L);
        askToBeWoken(READER_SLEEPS);
        return !hasBytes();
    }

    /** Asks to be woken for bytes, and returns whether there still are none. */
    boolean prepareToSleep() {
        WORDS.setVolatile(memory, DOORBELL_SLOT, 0L);
        askToBeWoken(READER_SLEEPS);
        return !hasBytes();
    }
}
