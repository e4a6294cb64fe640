package org.ofi4j.bridge;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.ofi4j.ErrorCode;
import org.ofi4j.spi.Entry;

/** Room for one batch of {@code struct ofi4j_record}. */
final class Records {
    /** {@code OFI4J_BATCH}. */
    static final int CAPACITY = 64;

    private static final int TOKEN = 0;
    private static final int LENGTH = 8;
    private static final int OFFSET = 16;
    private static final int OVERFLOW = 24;
    private static final int TAG = 32;
    private static final int FLAGS = 40;
    private static final int DATA = 44;
    private static final int SOURCE = 48;
    private static final int ERROR = 52;
    private static final int PROVIDER_ERROR = 56;
    private static final int SIZE = 64;

    private final ByteBuffer bytes = ByteBuffer.allocateDirect(CAPACITY * SIZE).order(ByteOrder.nativeOrder());

    final long address = Shim.memoryAddress(bytes);

    Entry read(int index, Entry into) {
        int at = index * SIZE;
        into.token = bytes.getLong(at + TOKEN);
        into.length = bytes.getLong(at + LENGTH);
        into.offset = bytes.getLong(at + OFFSET);
        into.overflow = bytes.getLong(at + OVERFLOW);
        into.tag = bytes.getLong(at + TAG);
        into.flags = bytes.getInt(at + FLAGS);
        into.data = bytes.getInt(at + DATA);
        into.source = bytes.getInt(at + SOURCE);
        int error = bytes.getInt(at + ERROR);
        into.error = error == 0 ? ErrorCode.SUCCESS : ErrorCode.of(error);
        into.providerError = bytes.getInt(at + PROVIDER_ERROR);
        return into;
    }
}
