package org.ofi4j.bridge;

import java.util.concurrent.TimeUnit;

/** The lengths of the sleeps of one wait. They grow, so that a short wait ends promptly and a long one costs little. */
final class BackoffSchedule {
    private static final long MIN_SLEEP_NANOS = TimeUnit.MICROSECONDS.toNanos(20);
    private static final long MAX_SLEEP_NANOS = TimeUnit.MILLISECONDS.toNanos(4);
    private static final long MILLISECOND_NANOS = TimeUnit.MILLISECONDS.toNanos(1);
    private static final long MAX_SLICE_NANOS = 16 * MILLISECOND_NANOS;

    private BackoffSchedule() {}

    /** Nanoseconds to sleep between two polls: it delays an entry by an eighth of the time waited so far. */
    static long between(long waitedNanos, long leftNanos) {
        return Math.min(leftNanos, Math.max(MIN_SLEEP_NANOS, Math.min(waitedNanos / 8, MAX_SLEEP_NANOS)));
    }

    /** Milliseconds for one blocking read: 1, 1, 2, 4 and so on up to 16. */
    static int slice(long waitedNanos, long leftNanos) {
        long nanos = Math.min(leftNanos, Math.min(waitedNanos, MAX_SLICE_NANOS));
        return (int) Math.max(1, nanos / MILLISECOND_NANOS);
    }
}
