package org.ofi4j.emulation.link.shm;

import java.io.IOException;
import java.nio.ByteBuffer;
import org.ofi4j.emulation.link.GatherList;
import org.ofi4j.emulation.link.RingAccess;

/** The end of a ring that puts bytes in. */
public final class RingWriter extends Ring implements RingAccess.Writer {
    /** A long write is cut into records of this size, so that the reader copies while the writer does. */
    private static final int MAX_RECORD_BYTES = 32 * 1024;

    private static final int MAX_PREFETCH_BYTES = 512;

    /** Where the part that has pages ends. */
    private int end = FIRST_BYTES;

    private final ZeroCopyWriter zeroCopy;
    private boolean mayGrow = true;

    /** The reader's position when it was last looked at. */
    private int read = START;

    RingWriter(ByteBuffer memory, Runnable wakePeer) {
        super(memory, wakePeer);
        zeroCopy = new ZeroCopyWriter(memory);
    }

    /** Whether a write would take something. */
    public boolean hasRoom() {
        return zeroCopy.isPending() ? zeroCopy.isDone() : room(1) > 0;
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
        if (read <= position && read > START && knownRoom() < Math.min(wanted, RingAccess.MAX_CLAIM_BYTES)) {
            memory.putLong(START, 0);
            WORDS.setRelease(memory, position, WRAP);
            position = START;
        }
        return knownRoom();
    }

    @Override
    public int claim(int bytes) {
        return bytes <= RingAccess.MAX_CLAIM_BYTES && room(bytes) >= bytes ? position + WORD : RingAccess.FULL;
    }

    @Override
    public void commit(int bytes) {
        commit(bytes, 0);
        prefetchFor(bytes);
    }

    private void commit(int bytes, long kind) {
        int record = position;
        position = after(record, bytes);
        memory.putLong(position, 0);
        publish(record, kind | bytes, READER_SLEEPS);
    }

    /** Takes the cache lines of a next record like the last from the reader, while nobody is waiting for them. */
    private void prefetchFor(int bytes) {
        int last = position + WORD + Math.min(bytes + WORD, Math.min(MAX_PREFETCH_BYTES, knownRoom()));
        for (int at = nextLine(position); at < last; at += CACHE_LINE) {
            memory.put(at, (byte) 0);
        }
    }

    /** Puts in as many bytes as fit, and returns how many. Zero-copy ones count once they are found taken. */
    public int write(GatherList pieces) {
        if (zeroCopy.isPending()) {
            return zeroCopy.isDone() ? zeroCopy.finish() : 0;
        }
        int chosen = zeroCopy.choose(pieces);
        int at = chosen > 0 ? claim(RingAccess.MAX_CLAIM_BYTES) : RingAccess.FULL;
        if (at != RingAccess.FULL) {
            commit(zeroCopy.offer(pieces, chosen, at), ZERO_COPY);
            return 0;
        }
        int count = copy(pieces);
        zeroCopy.noteCopied(count);
        return count;
    }

    /** Takes back the pending zero-copy record, and returns how much of it was taken. */
    public int recall() {
        return zeroCopy.isPending() ? zeroCopy.recall() : 0;
    }

    private int copy(GatherList pieces) {
        int total = pieces.bytes();
        if (mayGrow && room(Math.min(total, RingAccess.MAX_CLAIM_BYTES)) < total && needsMorePages(total)) {
            grow();
        }
        int done = 0;
        int piece = 0;
        int within = 0;
        while (done < total) {
            int wanted = Math.min(total - done, MAX_RECORD_BYTES);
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
            commit(length, 0);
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
            SharedFiles.allocatePages(memory.slice(end, BYTES - end));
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
