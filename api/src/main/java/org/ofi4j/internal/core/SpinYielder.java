package org.ofi4j.internal.core;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Lets the JIT compiler have the core of a thread that polls in vain. On a host with few cores, the compiler would
 * otherwise get half of the time while the program is at its slowest. Where no other thread wants the core, a yield
 * costs about as much as ten polls. Threads: any; a race only miscounts the polls.
 */
public final class SpinYielder {
    private static final int POLLS_PER_YIELD = 256;

    /** All that a process gives away, so that on a host which stays busy its pollers still get their share. */
    private static final AtomicLong BUDGET_NANOS = new AtomicLong(TimeUnit.SECONDS.toNanos(3));

    private static final long MIN_COUNTED_NANOS = TimeUnit.MICROSECONDS.toNanos(100);

    private final boolean simulated;
    private int emptyPolls;

    SpinYielder(boolean simulated) {
        this.simulated = simulated;
    }

    /** Takes the number of completions that a poll has delivered. The caller holds no lock. */
    public void afterPoll(int completions) {
        emptyPolls = completions > 0 ? 0 : emptyPolls + 1;
        if (emptyPolls >= POLLS_PER_YIELD) {
            emptyPolls = 0;
            yieldWithinBudget();
        }
    }

    @SuppressWarnings("ThreadPriorityCheck")
    private void yieldWithinBudget() {
        if (!simulated && BUDGET_NANOS.get() > 0) {
            long startNanos = System.nanoTime();
            Thread.yield();
            long givenNanos = System.nanoTime() - startNanos;
            if (givenNanos >= MIN_COUNTED_NANOS) {
                BUDGET_NANOS.addAndGet(-givenNanos);
            }
        }
    }
}
