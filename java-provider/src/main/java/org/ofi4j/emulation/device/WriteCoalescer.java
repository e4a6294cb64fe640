package org.ofi4j.emulation.device;

/**
 * Decides whether short posts that follow each other may share a write. The first to a peer after a poll never waits.
 * Later ones wait for a full batch or the next poll, but only in a program that has shown that it polls promptly: each
 * poll that ends a burst earns it some credit, and the time that a frame waited, or would have, spends it.
 */
final class WriteCoalescer {
    /** What a poll earns, in nanoseconds, and so the most that frames wait on average. */
    static final long CREDIT_PER_POLL_NANOS = 20_000;

    /** One wait for the background thread spends about this much. */
    static final long MIN_CREDIT_NANOS = 50 * CREDIT_PER_POLL_NANOS;

    private static final long MAX_CREDIT_NANOS = MIN_CREDIT_NANOS + MIN_CREDIT_NANOS / 2;
    private static final long NONE = -1;

    private long serial = 1;
    private long creditNanos;
    private long waitingSinceNanos = NONE;

    /** A number above 0 that all posts between two polls share. */
    long serial() {
        return serial;
    }

    boolean mayHold() {
        return creditNanos >= MIN_CREDIT_NANOS;
    }

    /** Whether some frame waits, or would have. */
    boolean isWaiting() {
        return waitingSinceNanos != NONE;
    }

    /** A post begins a wait, and ends any earlier one. That earns nothing, since no poll need follow. */
    void waitFrom(long now) {
        if (isWaiting()) {
            finish(Math.min(0, CREDIT_PER_POLL_NANOS - (now - waitingSinceNanos)));
        }
        waitingSinceNanos = now;
    }

    /** The time since the wait began was a system call's, which says nothing about the program. */
    void skipTo(long now) {
        waitingSinceNanos = now;
    }

    /** A poll, a wait or the background thread has come for what was waiting. */
    void onCollected(long now) {
        finish(CREDIT_PER_POLL_NANOS - (now - waitingSinceNanos));
    }

    void onPoll() {
        serial++;
    }

    private void finish(long change) {
        creditNanos = Math.max(0, Math.min(creditNanos + change, MAX_CREDIT_NANOS));
        waitingSinceNanos = NONE;
    }
}
