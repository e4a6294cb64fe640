package org.ofi4j.emulation.link.shm;

import java.nio.ByteBuffer;

/**
 * One end of a ring's zero-copy records. Such a record says where bytes lie in {@link MappableMemory}, so that the
 * writer copies nothing. The bytes count as unwritten until the reader has taken them, and the writer can recall the
 * rest at any time.
 *
 * <p>The record is a serial number and then parts. A part begins with a word that has its length in the lower half. If
 * the upper half is {@link #HERE}, the bytes follow, padded to a word. Otherwise it is their offset in a file, and two
 * words follow: the file's number, and its process above its descriptor.
 *
 * <p>A ring has one such record pending at a time. The word {@link Ring#ZERO_COPY_STATE} has its serial number above
 * the count of bytes taken. Both ends change that word atomically, so they agree on the count.
 */
abstract class ZeroCopyRecord {
    static final int HERE = -1;
    static final int REFERENCE_PART_BYTES = 3 * Ring.WORD;
    /** The state while no record is pending. */
    static final long NONE = 0;

    final ByteBuffer memory;
    int serial;

    ZeroCopyRecord(ByteBuffer memory) {
        this.memory = memory;
    }

    static long join(int upper, int lower) {
        return (long) upper << Integer.SIZE | Integer.toUnsignedLong(lower);
    }

    static int upper(long word) {
        return (int) (word >>> Integer.SIZE);
    }
}
