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
 * The {@link KeepAlive} works in the same way. Stalls are found in the tick itself, since a program that does not poll
 * is among their causes.
 */
final class Watchdog {
    private static final long LONGEST_TICK = TimeUnit.MILLISECONDS.toNanos(250);
    private static final long SHORTEST_TICK = TimeUnit.MILLISECONDS.toNanos(1);
    private static final long SAMPLE_PERIOD = TimeUnit.SECONDS.toNanos(1);
    private static final int TICKS_IN_A_TIMEOUT = 16;
    private static final int TICKS_IN_A_PROBE_INTERVAL = 4;
    /** In a simulation, probes end this long after the program's last call, so that a deadlock can show. */
    private static final long SIMULATED_PROBING = TimeUnit.MINUTES.toNanos(10);

    /** The transmit timeout in nanoseconds; a century if there is none. */
    final long timeout;
    /** The age by this clock at which something has surely waited for the stall threshold. */
    final long stallAge;
    /** Whether the domain sends probes, and the least time between two to one peer, in nanoseconds. */
    final boolean probes;

    final long probeInterval;
    /** The time of the last tick. */
    long now;

    private final Domain domain;
    private final boolean timesOut;
    private final boolean logsStalls;
    private final long tick;
    /** A simulation tells a deadlock by its silence. Elsewhere a post would allocate to start the ticks again. */
    private final boolean mayRest;

    private final List<Timeouts> watched = new ArrayList<>();
    private final List<KeepAlive> awaitingSweep = new ArrayList<>();
    private final Runnable ring = ringer(new WeakReference<>(this));
    private @Nullable Runnable callOff;
    private long sampledAt;
    private boolean closed;

    /* What a simulation needs to stop its probes, and to start them again. */
    private boolean called;
    private long calledAt;
    private long postsSeen;
    private boolean probesWanted;

    Watchdog(Domain domain, DomainOptions options) {
        this.domain = domain;
        timeout = Checks.nanos(options.transmitTimeout());
        timesOut = !options.transmitTimeout().isNegative();
        long threshold = Checks.nanos(options.stallThreshold());
        logsStalls = !options.stallThreshold().isNegative();
        probes = !options.keepAlive().isNegative() && domain.capabilities().has(Feature.KEEP_ALIVE);
        probeInterval = Checks.nanos(options.keepAlive());
        long wanted =
                Math.min(Math.min(timeout, threshold) / TICKS_IN_A_TIMEOUT, probeInterval / TICKS_IN_A_PROBE_INTERVAL);
        tick = Math.max(SHORTEST_TICK, Math.min(LONGEST_TICK, wanted));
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

    /** Has the next sweep call a keep-alive. */
    void expectSweep(KeepAlive keepAlive) {
        awaitingSweep.add(keepAlive);
    }

    /** The program polls, waits or watches a peer. */
    void noteCall() {
        if (mayRest) {
            called = true;
            if (probesWanted) {
                start();
            }
        }
    }

    /** Lets go of a closed endpoint at once, so that its memory does not wait for the next tick. */
    void forget(Endpoint endpoint) {
        watched.remove(endpoint.outstanding.timeouts);
        awaitingSweep.remove(endpoint.keepAlive);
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
        needed |= tickKeepAlives();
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

    private boolean tickKeepAlives() {
        long posts = domain.read(Statistic.POSTS);
        if (called || posts != postsSeen) {
            called = false;
            postsSeen = posts;
            calledAt = now;
        }
        boolean mayProbe = !mayRest || now - calledAt - probeInterval < SIMULATED_PROBING;
        boolean needed = false;
        probesWanted = false;
        for (Endpoint endpoint : domain.endpoints) {
            needed |= endpoint.keepAlive.tick(mayProbe);
            probesWanted |= mayRest && endpoint.keepAlive.isWanted();
        }
        return needed;
    }

    /** Ends overdue transmits and sends probes, for the endpoints that a queue or a counter serves. */
    void sweep(Object reader) {
        if (timesOut || !awaitingSweep.isEmpty()) {
            start();
        }
        for (int i = 0; i < watched.size(); i++) {
            watched.get(i).sweepFor(reader);
        }
        // Backwards, since a sweep may add others.
        for (int i = awaitingSweep.size() - 1; i >= 0; i--) {
            if (awaitingSweep.get(i).sweepFor(reader)) {
                awaitingSweep.remove(i);
            }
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
