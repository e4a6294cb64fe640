package org.ofi4j.sim;

/** One of a host's adapters, which all domains on it share: its rate, and whether it has failed. */
final class SimAdapter {
    /** That of an adapter of a P5 instance. */
    static final double DEFAULT_GIGABITS = 100;

    /** For each second, in each direction. It is 0 if only each connection has a rate. */
    double gigabits;

    boolean down;
    /** How many open domains are on it. */
    int domains;

    /* When the bytes that it has been given will have left, and have come in. */
    private long sentAtNanos;
    private long receivedAtNanos;

    static double checkedRate(double gigabits) {
        if (!(gigabits >= 0.001 && gigabits <= 10_000)) {
            throw new IllegalArgumentException("an adapter's rate is from 0.001 to 10000 Gbit/s, not " + gigabits);
        }
        return gigabits;
    }

    boolean hasRate() {
        return gigabits > 0;
    }

    /** Queues bytes for sending, and returns when they will have left. */
    long send(long nowNanos, int bytes) {
        sentAtNanos = Math.max(sentAtNanos, nowNanos) + nanosFor(bytes);
        return sentAtNanos;
    }

    /** Queues bytes for receiving, and returns when there will have been time for them. */
    long receive(long nowNanos, int bytes) {
        receivedAtNanos = Math.max(receivedAtNanos, nowNanos) + nanosFor(bytes);
        return receivedAtNanos;
    }

    private long nanosFor(int bytes) {
        return hasRate() ? Math.round((double) bytes * Byte.SIZE / gigabits) : 0;
    }
}
