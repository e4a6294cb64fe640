package org.ofi4j.bench;

import java.util.concurrent.TimeUnit;

/** Ends a loop that spins in vain. It reads the clock so seldom that a trial does not feel it. */
final class Patience {
    private static final int SPINS_BETWEEN_CLOCK_READS = 1 << 14;
    private static final int SECONDS = 30;
    private static final long SLOWEST_BYTES_PER_SECOND = 50_000_000;

    private final Runnable checkAlive;
    private long seconds = SECONDS;
    private long spins;
    private long idleSince;

    Patience(Runnable checkAlive) {
        this.checkAlive = checkAlive;
    }

    /** Waits longer, since this many bytes may have to move between two signs of life. */
    void allowFor(long bytes) {
        seconds = SECONDS + bytes / SLOWEST_BYTES_PER_SECOND;
    }

    /** Takes the amount of work that one pass found. */
    void after(int work) {
        if (work > 0) {
            spins = 0;
        } else if (++spins % SPINS_BETWEEN_CLOCK_READS == 0) {
            check();
        }
    }

    /** Takes a pass that slept and found nothing. */
    void afterSleep() {
        spins += SPINS_BETWEEN_CLOCK_READS - spins % SPINS_BETWEEN_CLOCK_READS;
        check();
    }

    private void check() {
        checkAlive.run();
        if (spins == SPINS_BETWEEN_CLOCK_READS) {
            idleSince = System.nanoTime();
        } else if (System.nanoTime() - idleSince > TimeUnit.SECONDS.toNanos(seconds)) {
            throw new IllegalStateException("the other party has not answered for " + seconds + " seconds");
        }
    }
}
