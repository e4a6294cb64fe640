package org.ofi4j;

import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A domain's coarse clock, which spares posts and polls from reading a real one.
 *
 * <p>Each tick asks the queues that have transmits outstanding for a sweep. The next poll or wait does it, because only
 * there can the provider's entries be taken first: a transmit that has succeeded must not time out for being unread.
 */
final class Watchdog {
    private static final long LONGEST_TICK = TimeUnit.MILLISECONDS.toNanos(250);
    private static final long SHORTEST_TICK = TimeUnit.MILLISECONDS.toNanos(1);
    private static final int TICKS_IN_A_TIMEOUT = 16;

    /** The transmit timeout in nanoseconds; a century if there is none. */
    final long timeout;
    /** The time of the last tick. */
    long now;

    private final Domain domain;
    private final boolean timesOut;
    private final long tick;
    /** A simulation tells a deadlock by its silence. Elsewhere a post would allocate to start the ticks again. */
    private final boolean mayRest;

    private final List<Timeouts> watched = new ArrayList<>();
    private final Runnable ring = ringer(new WeakReference<>(this));
    private @Nullable Runnable callOff;
    private boolean closed;

    Watchdog(Domain domain, DomainOptions options) {
        this.domain = domain;
        timeout = Checks.nanos(options.transmitTimeout());
        timesOut = !options.transmitTimeout().isNegative();
        tick = Math.max(SHORTEST_TICK, Math.min(LONGEST_TICK, timeout / TICKS_IN_A_TIMEOUT));
        mayRest = domain.capabilities().has(Feature.SIMULATED);
    }

    /** The timer must not keep alive a domain that its program has dropped. */
    private static Runnable ringer(WeakReference<Watchdog> reference) {
        return () -> {
            Watchdog watchdog = reference.get();
            if (watchdog != null) {
                watchdog.tick();
            }
        };
    }

    /** Starts the ticks, unless they run. */
    void start() {
        if (callOff == null && !closed) {
            now = domain.scheduler().nanoTime();
            callOff = domain.provider.alarm(domain.lock, tick, ring);
        }
    }

    /** Looks after an endpoint until it has nothing that could time out. */
    void watch(Timeouts endpoint) {
        watched.add(endpoint);
        start();
    }

    private void tick() {
        callOff = null;
        if (closed) {
            return;
        }
        now = domain.scheduler().nanoTime();
        boolean needed = !mayRest;
        int kept = 0;
        for (int i = 0; i < watched.size(); i++) {
            Timeouts endpoint = watched.get(i);
            if (endpoint.staysWatched()) {
                watched.set(kept++, endpoint);
                needed |= timesOut && endpoint.askForSweep();
            }
        }
        watched.subList(kept, watched.size()).clear();
        if (needed) {
            callOff = domain.provider.alarm(domain.lock, tick, ring);
        }
    }

    /** Ends the overdue transmits that a queue or a counter reports. */
    void sweep(Object reader) {
        start();
        for (int i = 0; i < watched.size(); i++) {
            watched.get(i).sweepFor(reader);
        }
    }

    /** The most that the time between two sweeps counts for. */
    long longestStep() {
        return Math.max(2 * tick, timeout / 8);
    }

    void close() {
        closed = true;
        watched.clear();
        if (callOff != null) {
            callOff.run();
        }
    }
}
