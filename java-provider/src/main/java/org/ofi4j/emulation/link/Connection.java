package org.ofi4j.emulation.link;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * An ordered, reliable stream of bytes in both directions, which never blocks and never throws for a fault of the
 * network: a broken connection moves 0 bytes, and {@link LinkHandler#onLost} follows.
 *
 * <p>Buffers must be direct. They are addressed by absolute offsets below their limit; their position and limit are
 * never changed, and their bytes are not touched once a call has returned, but for those that a write leaves over.
 *
 * <p>Threads: whoever holds the link's lock.
 */
public interface Connection {
    /** Reads up to {@code length} bytes and returns how many, which is 0 if none are there. */
    int read(ByteBuffer into, int offset, int length);

    /**
     * Writes as many of the bytes as there is room for, and returns how many. If that is not all of them, {@link
     * LinkHandler#onWritable} follows. It leaves {@code pieces} unchanged. The peer may be reading what is left over,
     * so the next write must begin with just that, unless {@link #recall()} comes first.
     */
    int write(GatherList pieces);

    /** Keeps the peer from reading what the last write left over, and returns how much of it counts as written. */
    default int recall() {
        return 0;
    }

    /** Its bytes in place, if it is established and they are in shared memory. It is void once that has closed. */
    default @Nullable RingAccess rings() {
        return null;
    }

    /** Closes it; what was written is still delivered if possible. No event follows. It may be repeated. */
    void close();

    /** Keeps the handler's own state for this connection. */
    void attach(@Nullable Object attachment);

    /** What was last attached. */
    @Nullable
    Object attachment();
}
