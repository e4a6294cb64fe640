package org.ofi4j.emulation.link.shm;

import java.nio.ByteBuffer;

/** The reader's end of a {@link Loan}. It gives up one that it cannot follow, and the writer then sends the rest. */
final class Borrower extends Loan {
    /** The most bytes of one copy, which is what a recall waits for. */
    private static final int LONGEST_COPY = 64 * 1024;

    final Borrowed files = new Borrowed();

    /* The record's next part, and its end. */
    private int next;
    private int end;
    private int taken;
    /* What is left of the current part. */
    private ByteBuffer source;
    private int index;
    private int left;

    Borrower(ByteBuffer memory) {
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
        source = memory; // A mapping must not outlive its loan here.
        if (end - next < Ring.WORD) {
            return false;
        }
        long word = memory.getLong(next);
        int length = (int) word;
        if (upper(word) == HERE) {
            index = next + Ring.WORD;
            left = length > 0 && length <= end - index ? length : 0;
            next = Ring.after(next, left);
        } else if (end - next >= LENT_PART) {
            long owner = memory.getLong(next + 2 * Ring.WORD);
            ByteBuffer file = files.find(memory.getLong(next + Ring.WORD), upper(owner), (int) owner);
            index = upper(word);
            if (file != null && index >= 0 && length > 0 && length <= file.capacity() - index) {
                source = file;
                left = length;
            }
            next += LENT_PART;
        }
        return left > 0 || giveUp();
    }

    private boolean giveUp() {
        next = end;
        left = 0;
        return false;
    }

    /** Takes up to {@code length} of the bytes that it has, and returns how many: 0 if they were recalled. */
    int read(ByteBuffer into, int offset, int length) {
        int count = Math.min(Math.min(left, length), LONGEST_COPY);
        long before = stateAfter(taken);
        if (change(before, before | COPYING)) {
            into.put(offset, source, index, count);
            if (change(before | COPYING, stateAfter(taken + count))) {
                taken += count;
                index += count;
                left -= count;
                return count;
            }
            // The writer lost patience, and its program may have put other things into that memory meanwhile.
            for (int i = 0; i < count; i++) {
                into.put(offset + i, (byte) 0);
            }
        }
        giveUp();
        return 0;
    }
}
