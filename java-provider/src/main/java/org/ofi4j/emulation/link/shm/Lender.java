package org.ofi4j.emulation.link.shm;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;
import org.ofi4j.emulation.link.Gather;
import org.ofi4j.emulation.link.Lane;

/** The writer's end of a {@link Loan}. */
final class Lender extends Loan {
    /** For fewer bytes, a copy into the ring costs less than waiting for the reader. */
    private static final int LEAST = 32 * 1024;

    /** After a refusal, so many bytes go through the ring before the next try. */
    private static final long AFTER_REFUSAL = 64L << 20;

    /** A piece up to this size, such as a header, goes in the record. */
    private static final int LONGEST_COPIED = 128;

    /** Where each chosen piece lies, or null for one that goes in the record. */
    private final @Nullable Lendable[] files = new Lendable[Gather.CAPACITY];

    /** The bytes of the loan that is out, or 0. */
    private int lent;

    private long plainBytesDue;

    Lender(ByteBuffer memory) {
        super(memory);
    }

    boolean isOut() {
        return lent > 0;
    }

    /** Whether the reader has done with the loan that is out. */
    boolean isReturned() {
        return (long) Ring.WORDS.getVolatile(memory, Ring.LOAN_RETURNED) == serial;
    }

    /** How many of the first pieces are worth a loan, or 0. Their record fits a claim. */
    int choose(Gather pieces) {
        if (pieces.bytes() < LEAST || plainBytesDue > 0) {
            return 0;
        }
        int chosen = 0;
        int spared = 0;
        for (int i = 0, room = Lane.LARGEST_CLAIM - Ring.WORD; i < pieces.count(); i++) {
            files[i] = pieces.length(i) > LONGEST_COPIED ? Lendable.behind(pieces.buffer(i)) : null;
            boolean lendable = files[i] != null;
            room -= lendable ? LENT_PART : Ring.after(0, Math.min(pieces.length(i), Lane.LARGEST_CLAIM));
            if (room < 0) {
                break;
            }
            if (lendable) {
                chosen = i + 1;
                spared += pieces.length(i);
            }
        }
        return spared >= LEAST ? chosen : 0;
    }

    /** Writes the record for the chosen pieces, and returns its size. */
    int lend(Gather pieces, int chosen, int record) {
        serial = serial % Integer.MAX_VALUE + 1;
        memory.putLong(record, serial);
        int at = record + Ring.WORD;
        for (int i = 0; i < chosen; i++) {
            int length = pieces.length(i);
            Lendable file = files[i];
            if (file == null) {
                memory.putLong(at, join(HERE, length));
                memory.put(at + Ring.WORD, pieces.buffer(i), pieces.offset(i), length);
                at = Ring.after(at, length);
            } else {
                memory.putLong(at, join(file.offsetOf(pieces.buffer(i)) + pieces.offset(i), length));
                memory.putLong(at + Ring.WORD, file.number);
                memory.putLong(at + 2 * Ring.WORD, join(Lendable.PROCESS, file.descriptor()));
                at += LENT_PART;
            }
            lent += length;
        }
        Ring.WORDS.setVolatile(memory, Ring.LOAN_STATE, join(serial, 0));
        return at - record;
    }

    /** Ends a loan that was returned, and returns how many bytes were taken. */
    int settle() {
        int offered = lent;
        int taken = recall();
        plainBytesDue = taken < offered ? AFTER_REFUSAL : 0;
        return taken;
    }

    void notePlain(int bytes) {
        plainBytesDue = Math.max(0, plainBytesDue - bytes);
    }

    /** Ends the loan that is out, and returns how many bytes were taken. No other can reach the reader's program. */
    int recall() {
        long state = (long) Ring.WORDS.getAndSet(memory, Ring.LOAN_STATE, NONE);
        int taken = Math.max(0, Math.min((int) state, lent));
        lent = 0;
        return taken;
    }
}
