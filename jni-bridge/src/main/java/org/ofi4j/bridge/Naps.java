package org.ofi4j.bridge;

import java.util.concurrent.TimeUnit;

/** The lengths of the sleeps of one wait. They grow, so that a short wait ends promptly and a long one costs little. */
final class Naps {
    private static final long SHORTEST = TimeUnit.MICROSECONDS.toNanos(20);
    private static final long LONGEST = TimeUnit.MILLISECONDS.toNanos(4);
    private static final long MILLISECOND = TimeUnit.MILLISECONDS.toNanos(1);
    private static final long LONGEST_SLICE = 16 * MILLISECOND;

    private Naps() {}

    /** Nanoseconds to sleep between two polls: it delays an entry by an eighth of the time waited so far. */
    static long between(long waited, long left) {
        return Math.min(left, Math.max(SHORTEST, Math.min(waited / 8, LONGEST)));
    }

    /** Milliseconds for one blocking read: 1, 1, 2, 4 and so on up to 16. */
    static int slice(long waited, long left) {
        long nanos = Math.min(left, Math.min(waited, LONGEST_SLICE));
        return (int) Math.max(1, nanos / MILLISECOND);
    }
}
