package org.ofi4j.emulation.link;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * An ordered, reliable stream of bytes in both directions, which never blocks and never throws for a fault of the
 * network: a broken connection moves 0 bytes, and {@link Listener#onLost} follows.
 *
 * <p>Buffers must be direct. They are addressed by absolute offsets below their limit; their position and limit are
 * never changed, and their bytes are not touched once a call has returned, but for those that a write leaves over.
 *
 * <p>Threads: whoever holds the link's lock.
 */
public abstract class Connection {
    private @Nullable Listener listener;

    /** Hears what happens to one connection. */
    public interface Listener {
        /** A dialled connection can now be written. */
        void onConnected();

        /**
         * There may be bytes to read. It is repeated for as long as any are left, so one read is enough. A poll may
         * call it when there are none, because reading is the cheapest way to find out.
         */
        void onReadable();

        /** There may be room again after a write that came up short. */
        void onWritable();

        /** Its last event: it has failed, or its peer has closed it and all bytes were read. It is closed already. */
        void onLost(DisconnectReason reason, String detailForUser);
    }

    public final void setListener(Listener value) {
        listener = value;
    }

    protected final Listener listener() {
        return requireNonNull(listener);
    }

    /** Reads up to {@code length} bytes and returns how many, which is 0 if none are there. */
    public abstract int read(ByteBuffer into, int offset, int length);

    /**
     * Writes as many of the bytes as there is room for, and returns how many. If that is not all of them, {@link
     * Listener#onWritable} follows. It leaves {@code pieces} unchanged. The peer may be reading what is left over,
     * so the next write must begin with just that, unless {@link #recall()} comes first.
     */
    public abstract int write(GatherList pieces);

    /** Keeps the peer from reading what the last write left over, and returns how much of it counts as written. */
    public int recall() {
        return 0;
    }

    /** Its bytes in place, if it is established and they are in shared memory. It is void once that has closed. */
    public @Nullable RingAccess rings() {
        return null;
    }

    /** Closes it; what was written is still delivered if possible. No event follows. It may be repeated. */
    public abstract void close();
}
