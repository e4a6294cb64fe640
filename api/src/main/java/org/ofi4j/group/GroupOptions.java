package org.ofi4j.group;

import java.time.Duration;

/** Choices for {@link DomainGroup#open(String, GroupOptions)}. Threads: one at a time. */
public final class GroupOptions {
    /** A batch may need to wait out a stalled adapter, and then to find a pair that still reach each other. */
    private static final int ADAPTER_TIMEOUTS_IN_A_TIMEOUT = 5;

    private Duration timeout = Duration.ofSeconds(10);
    private Duration adapterTimeout = Duration.ofSeconds(2);

    /** The defaults. */
    public GroupOptions() {}

    /** How long the batches to a peer may make no progress before they fail with ETIMEDOUT. The default is 10 s. */
    public GroupOptions timeout(Duration time) {
        timeout = checked("a group's timeout", time);
        return this;
    }

    /**
     * How long an adapter may complete nothing before its share goes to the others. The default is 2 s, and at most a
     * fifth of the {@link #timeout} counts. An adapter that was only slow is used again as soon as it answers.
     */
    public GroupOptions adapterTimeout(Duration time) {
        adapterTimeout = checked("an adapter's timeout", time);
        return this;
    }

    long timeoutNanos() {
        return timeout.toNanos();
    }

    long adapterTimeoutNanos() {
        return Math.min(adapterTimeout.toNanos(), timeoutNanos() / ADAPTER_TIMEOUTS_IN_A_TIMEOUT);
    }

    private static Duration checked(String what, Duration time) {
        if (time.compareTo(Duration.ofMillis(1)) < 0 || time.compareTo(Duration.ofDays(1)) > 0) {
            throw new IllegalArgumentException(what + " must be from 1 ms to a day, not " + time);
        }
        return time;
    }
}
