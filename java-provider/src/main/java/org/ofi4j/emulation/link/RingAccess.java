package org.ofi4j.emulation.link;

import java.nio.ByteBuffer;

/**
 * A connection's bytes where they lie in shared memory, which spares small frames two copies. It is the same stream as
 * {@link Connection#read} and {@link Connection#write} move, and the two ways can be mixed.
 *
 * <p>Threads: whoever holds the link's lock.
 */
public interface RingAccess {
    int MAX_CLAIM_BYTES = 4096;

    /** What {@link #claim} returns if there is no room. */
    int FULL = -1;

    /** What {@link #readable()} returns if only {@link Connection#read} can take the next bytes. */
    int NOT_IN_RING = -1;

    /** The little-endian buffer that bytes arrive in. The peer can change them at any time, so read each only once. */
    ByteBuffer incoming();

    /** How many of the next bytes lie in one piece, from {@link #readIndex()}; or {@link #NOT_IN_RING}. */
    int readable();

    /** Where the bytes that {@link #readable()} has just counted start. */
    int readIndex();

    /** Passes over so many of the readable bytes. */
    void consume(int bytes);

    /** The little-endian buffer that bytes leave in. */
    ByteBuffer outgoing();

    /** Where so many bytes can be put, or {@link #FULL}. It reserves nothing, so commit before any other write. */
    int claim(int bytes);

    /** Sends the bytes that were claimed last. */
    void commit(int bytes);
}
