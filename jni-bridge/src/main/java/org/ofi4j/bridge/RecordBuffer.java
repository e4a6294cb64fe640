package org.ofi4j.bridge;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.LongBuffer;
import org.ofi4j.ErrorCode;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.Memory;

/** Room for one batch of {@code struct ofi4j_record}. */
final class RecordBuffer {
    /** {@code OFI4J_BATCH}. */
    static final int CAPACITY = 64;

    /* The words of a record. The last three hold two fields each, the first in the lower half. */
    private static final int TOKEN = 0;
    private static final int LENGTH = 1;
    private static final int OFFSET = 2;
    private static final int OVERFLOW = 3;
    private static final int TAG = 4;
    private static final int FLAGS_DATA = 5;
    private static final int SOURCE_ERROR = 6;
    private static final int PROVIDER_ERROR = 7;
    private static final int WORDS = 8;

    final long address;
    private final LongBuffer written;
    private final long[] words = new long[CAPACITY * WORDS];

    RecordBuffer() {
        ByteBuffer bytes = ByteBuffer.allocateDirect(words.length * Long.BYTES);
        address = Memory.of(bytes).address();
        written = bytes.order(ByteOrder.LITTLE_ENDIAN).asLongBuffer();
    }

    /** Takes in what the shim has written. One copy costs less than the checks of a buffer's getter for each field. */
    void load(int count) {
        if (count > 0) {
            written.get(0, words, 0, count * WORDS);
        }
    }

    /** Fills an entry from a record that was loaded. */
    Entry read(int index, Entry into) {
        int at = index * WORDS;
        into.token = words[at + TOKEN];
        into.length = words[at + LENGTH];
        into.offset = words[at + OFFSET];
        into.overflow = words[at + OVERFLOW];
        into.tag = words[at + TAG];
        into.flags = (int) words[at + FLAGS_DATA];
        into.data = (int) (words[at + FLAGS_DATA] >>> Integer.SIZE);
        into.source = (int) words[at + SOURCE_ERROR];
        into.providerError = (int) words[at + PROVIDER_ERROR];
        int number = (int) (words[at + SOURCE_ERROR] >>> Integer.SIZE);
        ErrorCode error = number == 0 ? ErrorCode.SUCCESS : ErrorCode.of(number);
        if (into.error != error) { // Each store of a reference pays the collector's barrier.
            into.error = error;
        }
        return into;
    }
}
