package org.ofi4j.bridge;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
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

    /* The compiler always inlines these, but gave up on ByteBuffer's own methods this deep in a poll. */
    private static final VarHandle LONGS = MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.nativeOrder());
    private static final VarHandle INTS = MethodHandles.byteBufferViewVarHandle(int[].class, ByteOrder.nativeOrder());

    private final ByteBuffer bytes = ByteBuffer.allocateDirect(CAPACITY * SIZE).order(ByteOrder.nativeOrder());

    final long address = Shim.memoryAddress(bytes);

    Entry read(int index, Entry into) {
        int at = index * SIZE;
        into.token = (long) LONGS.get(bytes, at + TOKEN);
        into.length = (long) LONGS.get(bytes, at + LENGTH);
        into.offset = (long) LONGS.get(bytes, at + OFFSET);
        into.overflow = (long) LONGS.get(bytes, at + OVERFLOW);
        into.tag = (long) LONGS.get(bytes, at + TAG);
        into.flags = (int) INTS.get(bytes, at + FLAGS);
        into.data = (int) INTS.get(bytes, at + DATA);
        into.source = (int) INTS.get(bytes, at + SOURCE);
        int error = (int) INTS.get(bytes, at + ERROR);
        into.error = error == 0 ? ErrorCode.SUCCESS : ErrorCode.of(error);
        into.providerError = (int) INTS.get(bytes, at + PROVIDER_ERROR);
        return into;
    }
}
