package org.ofi4j.internal.core;

import java.lang.ref.WeakReference;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The coarse clock of the endpoints whose transmits end in one queue. It spares posts and polls from reading a real
 * one.
 *
 * <p>Each tick asks for housekeeping: timing out transmits, and sending probes. The next poll or wait does that,
 * because only there can the provider's entries be taken first: a transmit that has succeeded must not time out for
 * being unread. Stalls are found in the tick itself, since a program that does not poll is among their causes.
 *
 * <p>A simulation tells a deadlock by its silence, so there the ticks stop whenever nothing needs them. Elsewhere they
 * go on while an endpoint is open, because a post would have to allocate to start them again.
 */
public final class Watchdog {
    /** In a simulation, probes end this long after the program's last call, so that a deadlock can show. */
    private static final long SIMULATED_PROBING_NANOS = TimeUnit.MINUTES.toNanos(10);

    /** The time of the last tick. */
    public long nowNanos;

    private final QueueCore queue;
    private final Runnable tickTask = weakly(new WeakReference<>(this));
    private @Nullable Runnable cancelAlarm;

    /* What a simulation needs to stop its probes, and to start them again. */
    private boolean called;
    private long calledAtNanos;
    private long postsSeen;
    private boolean probesWanted;

    Watchdog(QueueCore queue) {
        this.queue = queue;
    }

    /** The timer must not keep alive a domain that its program has dropped. */
    private static Runnable weakly(WeakReference<Watchdog> reference) {
        return () -> {
            Watchdog watchdog = reference.get();
            if (watchdog != null) {
                watchdog.tick();
            }
        };
    }

    /** Starts the ticks, unless they run. */
    void start() {
        if (cancelAlarm == null) {
            nowNanos = queue.domain.scheduler.nanoTime();
            setAlarm();
        }
    }

    private void setAlarm() {
        cancelAlarm = queue.domain.provider.alarm(queue.lock, queue.domain.timing.tickNanos, tickTask);
    }

    /** The program polls, waits or watches a peer. */
    void noteCall() {
        called = true;
        if (probesWanted) {
            start();
        }
    }

    private void tick() {
        Timing timing = queue.domain.timing;
        cancelAlarm = null;
        nowNanos = queue.domain.scheduler.nanoTime();
        boolean mayProbe = !timing.simulated || wasCalledLately();
        boolean needed = false;
        probesWanted = false;
        for (EndpointCore endpoint : queue.endpoints) {
            if (endpoint.watchdog == this) {
                endpoint.inFlight.receiveSlots.trim();
                needed |= !timing.simulated;
                needed |= endpoint.timeouts.tick();
                needed |= endpoint.keepAlive.tick(mayProbe);
                needed |= endpoint.observer.getAsBoolean();
                probesWanted |= timing.simulated && endpoint.keepAlive.isWanted();
            }
        }
        if (needed) {
            setAlarm();
        }
    }

    private boolean wasCalledLately() {
        long posts = queue.posts;
        if (called || posts != postsSeen) {
            called = false;
            postsSeen = posts;
            calledAtNanos = nowNanos;
        }
        return nowNanos - calledAtNanos - queue.domain.timing.probeIntervalNanos < SIMULATED_PROBING_NANOS;
    }

    void stop() {
        if (cancelAlarm != null) {
            cancelAlarm.run();
        }
    }
}
