package org.ofi4j.emulation.link.shm;

import java.io.IOException;
import java.nio.ByteBuffer;
import org.ofi4j.emulation.link.Gather;
import org.ofi4j.emulation.link.Lane;

/** The end of a ring that puts bytes in. */
public final class RingWriter extends Ring {
    /** A long write is cut into records of this size, so that the reader copies while the writer does. */
    private static final int LONGEST_RECORD = 32 * 1024;

    private static final int MOST_PREPARED = 512;

    /** Where the part that has pages ends. */
    private int end = FIRST_BYTES;

    private final Lender lender;
    private boolean mayGrow = true;

    /** The reader's position when it was last looked at. */
    private int read = START;

    RingWriter(ByteBuffer memory, Runnable wakePeer) {
        super(memory, wakePeer);
        lender = new Lender(memory);
    }

    /** Whether a write would take something. */
    public boolean hasRoom() {
        return lender.isOut() ? lender.isReturned() : room(1) > 0;
    }

    /** The bytes that a record at the position can hold. It tries to make them at least {@code wanted}. */
    private int room(int wanted) {
        int room = knownRoom();
        return room >= wanted ? room : findRoom(wanted);
    }

    private int knownRoom() {
        return (read > position ? read : end) - position - 2 * WORD;
    }

    private int findRoom(int wanted) {
        long told = (long) WORDS.getVolatile(memory, READ);
        read = (int) Math.max(START, Math.min(told, end)) & -WORD;
        if (read <= position && read > START && knownRoom() < Math.min(wanted, Lane.LARGEST_CLAIM)) {
            memory.putLong(START, 0);
            WORDS.setRelease(memory, position, WRAP);
            position = START;
        }
        return knownRoom();
    }

    int claim(int bytes) {
        return bytes <= Lane.LARGEST_CLAIM && room(bytes) >= bytes ? position + WORD : Lane.FULL;
    }

    void commit(int bytes) {
        commit(bytes, 0);
    }

    private void commit(int bytes, long kind) {
        int record = position;
        position = after(record, bytes);
        memory.putLong(position, 0);
        publish(record, kind | bytes, READER_SLEEPS);
    }

    /** Takes the cache lines of a next record like the last from the reader, while nobody is waiting for them. */
    void prepareFor(int bytes) {
        int last = position + WORD + Math.min(bytes + WORD, Math.min(MOST_PREPARED, knownRoom()));
        for (int at = nextLine(position); at < last; at += CACHE_LINE) {
            memory.put(at, (byte) 0);
        }
    }

    /** Puts in as many bytes as fit, and returns how many. Lent ones count once a later call finds them taken. */
    public int write(Gather pieces) {
        if (lender.isOut()) {
            return lender.isReturned() ? lender.settle() : 0;
        }
        int chosen = lender.choose(pieces);
        int at = chosen > 0 ? claim(Lane.LARGEST_CLAIM) : Lane.FULL;
        if (at != Lane.FULL) {
            commit(lender.lend(pieces, chosen, at), LOAN);
            return 0;
        }
        int count = copy(pieces);
        lender.notePlain(count);
        return count;
    }

    /** Takes back what is lent, and returns how much of it was taken. */
    public int recall() {
        return lender.isOut() ? lender.recall() : 0;
    }

    private int copy(Gather pieces) {
        int total = pieces.bytes();
        if (mayGrow && room(Math.min(total, Lane.LARGEST_CLAIM)) < total && needsMorePages(total)) {
            grow();
        }
        int done = 0;
        int piece = 0;
        int within = 0;
        while (done < total) {
            int wanted = Math.min(total - done, LONGEST_RECORD);
            int length = Math.min(wanted, room(wanted));
            if (length <= 0) {
                break;
            }
            for (int filled = 0; filled < length; ) {
                int count = Math.min(length - filled, pieces.length(piece) - within);
                memory.put(position + WORD + filled, pieces.buffer(piece), pieces.offset(piece) + within, count);
                filled += count;
                within += count;
                if (within == pieces.length(piece)) {
                    piece++;
                    within = 0;
                }
            }
            commit(length);
            done += length;
        }
        return done;
    }

    private boolean needsMorePages(int bytes) {
        int unread = read > position ? end - read + position - START : position - read;
        return unread + bytes > end - START - 4 * WORD;
    }

    /** On a full file system it stays small, which is slower but works. */
    private void grow() {
        mayGrow = false;
        try {
            Pages.allocate(memory.slice(end, BYTES - end));
            end = BYTES;
        } catch (IOException e) {
            SharedFiles.log("a ring in shared memory cannot grow", e);
        }
    }

    /** Asks to be woken for room, and returns whether there still is none. */
    boolean prepareToSleep() {
        askToBeWoken(WRITER_SLEEPS);
        return !hasRoom();
    }
}
