package org.ofi4j.internal.core;

import java.util.concurrent.TimeUnit;
import org.ofi4j.Capabilities;
import org.ofi4j.DomainOptions;
import org.ofi4j.Feature;
import org.ofi4j.internal.Checks;

/** A domain's intervals, worked out from its options. One that is switched off lasts a century. */
public final class Timing {
    private static final long MAX_TICK_NANOS = TimeUnit.MILLISECONDS.toNanos(250);
    private static final long MIN_TICK_NANOS = TimeUnit.MILLISECONDS.toNanos(1);
    private static final int TICKS_IN_A_TIMEOUT = 16;
    private static final int TICKS_IN_A_PROBE_INTERVAL = 4;

    public final boolean simulated;
    public final boolean logsStalls;
    /** The age, by the {@link Watchdog}'s clock, at which something has surely waited for the stall threshold. */
    public final long stallAgeNanos;

    final boolean timesOut;
    final long timeoutNanos;
    final boolean probes;
    /** The least time between two probes to one peer. */
    final long probeIntervalNanos;

    final long tickNanos;

    Timing(DomainOptions options, Capabilities capabilities) {
        simulated = capabilities.has(Feature.SIMULATED);
        timesOut = !options.transmitTimeout().isNegative();
        timeoutNanos = Checks.nanos(options.transmitTimeout());
        logsStalls = !options.stallThreshold().isNegative();
        probes = !options.keepAlive().isNegative() && capabilities.has(Feature.KEEP_ALIVE);
        probeIntervalNanos = Checks.nanos(options.keepAlive());
        long thresholdNanos = Checks.nanos(options.stallThreshold());
        long wantedNanos = Math.min(
                Math.min(timeoutNanos, thresholdNanos) / TICKS_IN_A_TIMEOUT,
                probeIntervalNanos / TICKS_IN_A_PROBE_INTERVAL);
        tickNanos = Math.max(MIN_TICK_NANOS, Math.min(MAX_TICK_NANOS, wantedNanos));
        stallAgeNanos = thresholdNanos + tickNanos;
    }
}
