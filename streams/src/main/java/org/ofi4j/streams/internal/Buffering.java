package org.ofi4j.streams.internal;

/**
 * The most that one direction of a stream holds at one end. Both sizes are powers of two.
 *
 * @param heapBytes the limit while its bytes travel in frames
 * @param ringBytes the limit while it has a registered ring, which it never gets if this is too small to pay
 */
public record Buffering(int heapBytes, int ringBytes) {
    public static final Buffering DEFAULT = new Buffering(128 << 10, 1 << 20);

    static final int MIN_BYTES = 4096;
    static final int MAX_BYTES = 16 << 20;
    static final int MIN_RING_BYTES = 128 << 10;

    /** One limit for both cases. As with a socket, a size is rounded, and is moved into the range that is offered. */
    public static Buffering of(int bytes) {
        if (bytes < 1) {
            throw new IllegalArgumentException("a buffer's size must be positive, not " + bytes);
        }
        int size = roundUp(Math.min(bytes, MAX_BYTES));
        return new Buffering(size, size);
    }

    static int roundUp(int bytes) {
        return Integer.highestOneBit(2 * Math.max(bytes, MIN_BYTES) - 1);
    }

    boolean allowsRing() {
        return ringBytes >= MIN_RING_BYTES;
    }
}
