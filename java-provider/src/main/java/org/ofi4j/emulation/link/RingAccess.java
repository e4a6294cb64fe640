package org.ofi4j.emulation.link;

import java.nio.ByteBuffer;

/**
 * A connection's bytes where they lie in shared memory, which spares small frames two copies. It is the same stream as
 * {@link Connection#read} and {@link Connection#write} move, and the two ways can be mixed.
 *
 * <p>Threads: whoever holds the link's lock.
 */
public record RingAccess(Reader in, Writer out) {
    public static final int MAX_CLAIM_BYTES = 4096;

    /** What {@link Writer#claim} returns if there is no room. */
    public static final int FULL = -1;

    /** What {@link Reader#readable()} returns if only {@link Connection#read} can take the next bytes. */
    public static final int NOT_IN_RING = -1;

    public interface Reader {
        /** The ring, which is little-endian. The peer can change its bytes at any time, so read each only once. */
        ByteBuffer buffer();

        /** How many of the next bytes lie in one piece, from {@link #index()}; or {@link #NOT_IN_RING}. */
        int readable();

        int index();

        void consume(int bytes);
    }

    public interface Writer {
        ByteBuffer buffer();

        /** Where so many bytes can be put, or {@link #FULL}. It reserves nothing, so commit before any other write. */
        int claim(int bytes);

        /** Sends the bytes that were claimed last. */
        void commit(int bytes);
    }
}
