package org.ofi4j.emulation.device;

/**
 * Decides whether short posts that follow each other may share a write. The first to a peer after a poll never waits.
 * Later ones wait for a full batch or the next poll, but only in a program that has shown that it polls promptly: each
 * poll that ends a burst earns it some credit, and the time that a frame waited, or would have, spends it.
 */
final class Bursts {
    /** What a poll earns, in nanoseconds, and so the most that frames wait on average. */
    static final long ALLOWANCE = 20_000;

    /** One wait for the background thread spends about this much. */
    static final long ENOUGH = 50 * ALLOWANCE;

    private static final long MOST = ENOUGH + ENOUGH / 2;
    private static final long NONE = -1;

    private long serial = 1;
    private long credit;
    private long waitingSince = NONE;

    /** A number above 0 that all posts between two polls share. */
    long serial() {
        return serial;
    }

    boolean mayHold() {
        return credit >= ENOUGH;
    }

    /** Whether some frame waits, or would have. */
    boolean isWaiting() {
        return waitingSince != NONE;
    }

    /** A post begins a wait, and ends any earlier one. That earns nothing, since no poll need follow. */
    void waitFrom(long now) {
        if (isWaiting()) {
            settle(Math.min(0, ALLOWANCE - (now - waitingSince)));
        }
        waitingSince = now;
    }

    /** A poll, a wait or the background thread has come for what was waiting. */
    void onCollected(long now) {
        settle(ALLOWANCE - (now - waitingSince));
    }

    void onPoll() {
        serial++;
    }

    private void settle(long change) {
        credit = Math.max(0, Math.min(credit + change, MOST));
        waitingSince = NONE;
    }
}
