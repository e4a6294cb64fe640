package org.ofi4j.internal;

import java.time.Duration;

/** The argument checks that several classes share. */
public final class Checks {
    private static final Duration MAX_TIMEOUT = Duration.ofDays(36_500);

    /** What {@link #nanos} makes of a timeout that never ends. */
    public static final long ENDLESS_NANOS = MAX_TIMEOUT.toNanos();

    private Checks() {}

    public static int inRange(String what, int value, int min, int max) {
        if (value < min || value > max) {
            String range = max == Integer.MAX_VALUE ? "at least " + min : "from " + min + " to " + max;
            throw new IllegalArgumentException(what + " must be " + range + ", not " + value);
        }
        return value;
    }

    public static Duration notZero(String what, Duration time) {
        if (time.isZero()) {
            throw new IllegalArgumentException(what + " must be positive, or negative for none, not 0");
        }
        return time;
    }

    public static void within(String what, long offset, long length, long size) {
        if ((offset | length) < 0 || length > size - offset) {
            throw new IndexOutOfBoundsException(
                    length + " bytes at offset " + offset + " lie outside the " + what + " of " + size + " bytes");
        }
    }

    public static IllegalStateException closed(String what) {
        return new IllegalStateException("the " + what + " is closed");
    }

    /** A timeout in nanoseconds, small enough to add to a clock. A negative one is a century. */
    public static long nanos(Duration timeout) {
        return (timeout.isNegative() || timeout.compareTo(MAX_TIMEOUT) > 0 ? MAX_TIMEOUT : timeout).toNanos();
    }
}
