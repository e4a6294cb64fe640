package org.ofi4j.bench.runner;

import java.util.concurrent.TimeUnit;

/** Ends a loop that spins in vain. It reads the clock so seldom that a trial does not feel it. */
public final class StallDetector {
    private static final int SPINS_PER_CLOCK_READ = 1 << 14;
    private static final int MIN_TIMEOUT_SECONDS = 30;
    private static final long MIN_BYTES_PER_SECOND = 50_000_000;

    private final Runnable checkAlive;
    private long timeoutSeconds = MIN_TIMEOUT_SECONDS;
    private long spins;
    private long idleSinceNanos;

    public StallDetector(Runnable checkAlive) {
        this.checkAlive = checkAlive;
    }

    /** Waits longer, since this many bytes may have to move between two completions. */
    public void allowFor(long bytes) {
        timeoutSeconds = MIN_TIMEOUT_SECONDS + bytes / MIN_BYTES_PER_SECOND;
    }

    /** Takes the number of completions that one poll found. */
    public void afterPoll(int completions) {
        if (completions > 0) {
            spins = 0;
        } else if (++spins % SPINS_PER_CLOCK_READ == 0) {
            check();
        }
    }

    /** Takes the number that one wait found. A wait in vain has slept, so the clock is read each time. */
    public void afterWait(int completions) {
        spins += SPINS_PER_CLOCK_READ - 1 - spins % SPINS_PER_CLOCK_READ;
        afterPoll(completions);
    }

    private void check() {
        checkAlive.run();
        if (spins == SPINS_PER_CLOCK_READ) {
            idleSinceNanos = System.nanoTime();
        } else if (System.nanoTime() - idleSinceNanos > TimeUnit.SECONDS.toNanos(timeoutSeconds)) {
            throw new IllegalStateException("the other party has not answered for " + timeoutSeconds + " seconds");
        }
    }
}
