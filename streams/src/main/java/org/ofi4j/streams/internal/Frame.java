package org.ofi4j.streams.internal;

import org.ofi4j.RemoteRegion;

/**
 * The layout of a frame, which is one untagged message. Numbers are little-endian. Frames may arrive in any order, so
 * each says where in its stream it belongs.
 */
final class Frame {
    /** An int: the ordinal of its {@link Type}. */
    static final int TYPE = 0;
    /** An int: the receiver's number for the stream. */
    static final int STREAM = 4;
    /** A long: the receiver's random secret for the stream, which stale and forged frames lack. */
    static final int TOKEN = 8;
    /** A long: a place in the sender's bytes, whose meaning depends on the type. */
    static final int OFFSET = 16;
    /** A long: how many of the receiver's bytes the sender's program has read. This grants credit. */
    static final int CONSUMED = 24;

    static final int HEADER_BYTES = 32;
    static final int MAX_PAYLOAD_BYTES = 8192 + 480;
    /** It fits one packet on both of EFA's fabrics. */
    static final int MAX_BYTES = HEADER_BYTES + MAX_PAYLOAD_BYTES;

    /** What a frame says. New ones go last. */
    enum Type {
        /** The payload belongs at the offset. Without one, the frame only grants credit. */
        DATA,
        /** RDMA has put bytes into the receiver's ring at the offset. The payload is their number, an int. */
        WRITTEN,
        /** Asks for a ring. */
        RING_REQUEST,
        /** Gives the ring back, once the receiver has read up to the offset. */
        RING_RETURN,
        /** Answers either of those. The payload is the ring's {@link RemoteRegion}, or empty if there is no ring. */
        RING,
        /** The sender's bytes end at the offset. */
        END,
        /** The same, and the sender reads no more. */
        CLOSE,
        /** The stream has failed. The bytes below the offset still arrive. */
        RESET;

        static final Type[] ALL = values();
    }

    private Frame() {}
}
