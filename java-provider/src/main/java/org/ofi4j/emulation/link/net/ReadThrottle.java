package org.ofi4j.emulation.link.net;

/**
 * Spaces out a poller's reads of a socket during a dense stream of short messages, as an adapter moderates interrupts.
 * Each read takes the socket's lock from the kernel's delivery, and each that finds bytes sends a TCP acknowledgement,
 * so reading at once slows the sender. A write ends the stream, so an exchange of requests and answers never waits.
 */
final class ReadThrottle {
    /** The most that it adds to a message's latency, in nanoseconds. */
    static final long PAUSE_NANOS = 10_000;

    /** A stream is so many reads in a row, each short and soon after the last. */
    private static final int STREAM_READS = 4;

    private static final int SHORT_BYTES = 4096;
    private static final long SOON_NANOS = 2 * PAUSE_NANOS;

    private int reads;
    private long lastReadNanos;

    void onRead(int bytes, long now) {
        reads = bytes < SHORT_BYTES && now - lastReadNanos < SOON_NANOS ? Math.min(reads + 1, STREAM_READS) : 0;
        lastReadNanos = now;
    }

    void onWrite() {
        reads = 0;
    }

    boolean isDue(long now) {
        return reads < STREAM_READS || now - lastReadNanos >= PAUSE_NANOS;
    }
}
