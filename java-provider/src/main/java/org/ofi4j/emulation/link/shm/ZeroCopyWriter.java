package org.ofi4j.emulation.link.shm;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;
import org.ofi4j.emulation.link.GatherList;
import org.ofi4j.emulation.link.RingAccess;

/** The writer's end of a {@link ZeroCopyRecord}. */
final class ZeroCopyWriter extends ZeroCopyRecord {
    /** For fewer bytes, a copy into the ring costs less than waiting for the reader. */
    private static final int MIN_BYTES = 32 * 1024;

    /** After a refusal, so many bytes go through the ring before the next try. */
    private static final long COPY_AFTER_REFUSAL_BYTES = 64L << 20;

    /** A piece up to this size, such as a header, goes in the record. */
    private static final int MAX_INLINE_PART_BYTES = 128;

    /** Where each chosen piece lies, or null for one that goes in the record. */
    private final @Nullable MappableMemory[] files = new MappableMemory[GatherList.CAPACITY];

    /** The bytes of the pending record, or 0. */
    private int offeredBytes;

    private long bytesToCopyFirst;

    ZeroCopyWriter(ByteBuffer memory) {
        super(memory);
    }

    boolean isPending() {
        return offeredBytes > 0;
    }

    /** Whether the reader has done with the pending record. */
    boolean isDone() {
        return (long) Ring.WORDS.getVolatile(memory, Ring.ZERO_COPY_DONE) == serial;
    }

    /** How many of the first pieces are worth a zero-copy record, or 0. That record fits a claim. */
    int choose(GatherList pieces) {
        if (pieces.bytes() < MIN_BYTES || bytesToCopyFirst > 0) {
            return 0;
        }
        int chosen = 0;
        int spared = 0;
        for (int i = 0, room = RingAccess.MAX_CLAIM_BYTES - Ring.WORD; i < pieces.count(); i++) {
            files[i] = pieces.length(i) > MAX_INLINE_PART_BYTES ? MappableMemory.behind(pieces.buffer(i)) : null;
            boolean mappable = files[i] != null;
            room -= mappable
                    ? REFERENCE_PART_BYTES
                    : Ring.after(0, Math.min(pieces.length(i), RingAccess.MAX_CLAIM_BYTES));
            if (room < 0) {
                break;
            }
            if (mappable) {
                chosen = i + 1;
                spared += pieces.length(i);
            }
        }
        return spared >= MIN_BYTES ? chosen : 0;
    }

    /** Writes the record for the chosen pieces, and returns its size. */
    int offer(GatherList pieces, int chosen, int record) {
        serial = serial % Integer.MAX_VALUE + 1;
        memory.putLong(record, serial);
        int at = record + Ring.WORD;
        for (int i = 0; i < chosen; i++) {
            int length = pieces.length(i);
            MappableMemory file = files[i];
            if (file == null) {
                memory.putLong(at, join(HERE, length));
                memory.put(at + Ring.WORD, pieces.buffer(i), pieces.offset(i), length);
                at = Ring.after(at, length);
            } else {
                memory.putLong(at, join(file.offsetOf(pieces.buffer(i)) + pieces.offset(i), length));
                memory.putLong(at + Ring.WORD, file.number);
                memory.putLong(at + 2 * Ring.WORD, join(MappableMemory.PROCESS, file.descriptor()));
                at += REFERENCE_PART_BYTES;
            }
            offeredBytes += length;
        }
        Ring.WORDS.setVolatile(memory, Ring.ZERO_COPY_STATE, join(serial, 0));
        return at - record;
    }

    /** Ends a record that the reader has done with, and returns how many bytes were taken. */
    int finish() {
        int offered = offeredBytes;
        int taken = recall();
        bytesToCopyFirst = taken < offered ? COPY_AFTER_REFUSAL_BYTES : 0;
        return taken;
    }

    void noteCopied(int bytes) {
        bytesToCopyFirst = Math.max(0, bytesToCopyFirst - bytes);
    }

    /** Ends the pending record, and returns how many bytes were taken. No other can reach the reader's program. */
    int recall() {
        long state = (long) Ring.WORDS.getAndSet(memory, Ring.ZERO_COPY_STATE, NONE);
        int taken = Math.max(0, Math.min((int) state, offeredBytes));
        offeredBytes = 0;
        return taken;
    }
}
