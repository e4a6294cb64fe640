package org.ofi4j.group;

import org.ofi4j.Scheduler;

/**
 * The time by which a group judges its adapters and peers. It leaves out most of a pause of the group's own thread,
 * such as a garbage collection, since nobody else is to blame for that.
 */
final class GroupClock {
    static final long NEVER = Long.MAX_VALUE / 2;

    /** As of the last update. It starts at 0. */
    long nowNanos;

    private final Scheduler scheduler;
    private final long maxPauseNanos;
    private long lastReadingNanos;
    private long plannedSleepNanos;

    GroupClock(Scheduler scheduler, long maxPauseNanos) {
        this.scheduler = scheduler;
        this.maxPauseNanos = maxPauseNanos;
        lastReadingNanos = scheduler.nanoTime();
    }

    long update() {
        long readingNanos = scheduler.nanoTime();
        nowNanos += Math.min(readingNanos - lastReadingNanos, plannedSleepNanos + maxPauseNanos);
        lastReadingNanos = readingNanos;
        plannedSleepNanos = 0;
        return nowNanos;
    }

    void beforeSleep(long nanos) {
        plannedSleepNanos = nanos;
    }

    void updateAfterSleep() {
        if (plannedSleepNanos > 0) {
            update();
        }
    }
}
