package org.ofi4j.streams.internal;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.ofi4j.Scheduler;

/** Coarse timers. All entries are visited whenever one is due, and none is while none has a deadline. */
final class Timers {
    static final long NEVER = Long.MAX_VALUE;

    private static final long MIN_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

    /** Something that has deadlines. */
    abstract static class Entry {
        private boolean armed;

        /** Does what is due, and returns its next deadline or {@link #NEVER}. */
        abstract long onTimer(long nowNanos);
    }

    private final Scheduler clock;
    private final long originNanos;
    private final Runnable onEarlier;
    private List<Entry> entries = new ArrayList<>();
    private volatile long nextNanos = NEVER;
    private boolean running = true;

    Timers(Scheduler clock, Runnable onEarlier) {
        this.clock = clock;
        this.onEarlier = onEarlier;
        originNanos = clock.nanoTime();
    }

    long now() {
        return clock.nanoTime() - originNanos;
    }

    long nextNanos() {
        return nextNanos;
    }

    boolean isRunning() {
        return running;
    }

    /** Has the entry visited after a delay, and returns when that is. */
    long arm(Entry entry, long delayNanos) {
        long dueNanos = now() + delayNanos;
        if (running && add(entry, dueNanos)) {
            onEarlier.run();
        }
        return dueNanos;
    }

    private boolean add(Entry entry, long dueNanos) {
        if (!entry.armed) {
            entry.armed = true;
            entries.add(entry);
        }
        boolean earlier = dueNanos < nextNanos;
        nextNanos = Math.min(nextNanos, dueNanos);
        return earlier;
    }

    void visit(long nowNanos) {
        List<Entry> visited = entries;
        entries = new ArrayList<>();
        nextNanos = NEVER;
        for (Entry entry : visited) {
            entry.armed = false;
            long dueNanos = entry.onTimer(nowNanos);
            if (dueNanos != NEVER) {
                add(entry, Math.max(dueNanos, nowNanos + MIN_PAUSE_NANOS));
            }
        }
    }

    void stop() {
        running = false;
        entries.clear();
        nextNanos = NEVER;
    }
}
