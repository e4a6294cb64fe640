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
 * Stalls are found in the tick itself, since a program that does not poll is among their causes.
 */
final class Watchdog {
    private static final long LONGEST_TICK = TimeUnit.MILLISECONDS.toNanos(250);
    private static final long SHORTEST_TICK = TimeUnit.MILLISECONDS.toNanos(1);
    private static final long SAMPLE_PERIOD = TimeUnit.SECONDS.toNanos(1);
    private static final int TICKS_IN_A_TIMEOUT = 16;

    /** The transmit timeout in nanoseconds; a century if there is none. */
    final long timeout;
    /** The age by this clock at which something has surely waited for the stall threshold. */
    final long stallAge;
    /** The time of the last tick. */
    long now;

    private final Domain domain;
    private final boolean timesOut;
    private final boolean logsStalls;
    private final long tick;
    /** A simulation tells a deadlock by its silence. Elsewhere a post would allocate to start the ticks again. */
    private final boolean mayRest;

    private final List<Timeouts> watched = new ArrayList<>();
    private final Runnable ring = ringer(new WeakReference<>(this));
    private @Nullable Runnable callOff;
    private long sampledAt;
    private boolean closed;

    Watchdog(Domain domain, DomainOptions options) {
        this.domain = domain;
        timeout = Checks.nanos(options.transmitTimeout());
        timesOut = !options.transmitTimeout().isNegative();
        long threshold = Checks.nanos(options.stallThreshold());
        logsStalls = !options.stallThreshold().isNegative();
        tick = Math.max(SHORTEST_TICK, Math.min(LONGEST_TICK, Math.min(timeout, threshold) / TICKS_IN_A_TIMEOUT));
        stallAge = threshold + tick;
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

    /** Lets go of a closed endpoint at once, so that its memory does not wait for the next tick. */
    void forget(Timeouts endpoint) {
        watched.remove(endpoint);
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
                boolean answered = endpoint.askForSweep();
                needed |= timesOut && answered;
            }
        }
        watched.subList(kept, watched.size()).clear();
        if (logsStalls) {
            for (Endpoint endpoint : domain.endpoints) {
                needed |= endpoint.outstanding.timeouts.stalls.check();
            }
        }
        if (Math.abs(now - sampledAt) >= SAMPLE_PERIOD) {
            sampledAt = now;
            Recorder.statistics(domain);
        }
        if (needed) {
            callOff = domain.provider.alarm(domain.lock, tick, ring);
        }
    }

    /** Ends the overdue transmits that a queue or a counter reports. */
    void sweep(Object reader) {
        if (timesOut) {
            start();
        }
        for (int i = 0; i < watched.size(); i++) {
            watched.get(i).sweepFor(reader);
        }
    }

    /** How long a request for a sweep must stay unanswered to show that the program does not poll. */
    long patience() {
        return 3 * tick;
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
