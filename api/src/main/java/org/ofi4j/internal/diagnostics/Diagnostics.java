package org.ofi4j.internal.diagnostics;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import jdk.jfr.FlightRecorder;
import org.ofi4j.internal.Locks;
import org.ofi4j.internal.core.CompletionRecord;
import org.ofi4j.internal.core.DomainCore;
import org.ofi4j.internal.core.DomainObserver;
import org.ofi4j.internal.core.EndpointCore;
import org.ofi4j.spi.ProviderRegion;

/**
 * A domain's observer: it puts the domain into JMX, looks for stalls, and writes the {@link FlightEvents}. Until the
 * JVM's Flight Recorder has been started no event class is loaded, so it also works without the module {@code jdk.jfr}.
 */
public final class Diagnostics implements DomainObserver {
    private static final AtomicLong IDS = new AtomicLong();
    private static final boolean HAS_JMX =
            !"false".equals(System.getProperty("ofi4j.jmx")) && hasModule("java.management");
    private static final boolean HAS_RECORDER = hasModule("jdk.jfr");
    private static final long SAMPLE_PERIOD_NANOS = TimeUnit.SECONDS.toNanos(1);

    final DomainCore domain;
    /** Tells the domain from the process's others, in JMX and in recordings. */
    final long id = IDS.incrementAndGet();

    private volatile long sampledAtNanos;

    /** Begins to observe a domain that is being opened. */
    public Diagnostics(DomainCore domain) {
        this.domain = domain;
        if (HAS_JMX && !domain.timing.simulated) { // JMX's threads are no parties of a simulation.
            domain.closeWithDomain(DomainBean.register(domain, id));
        }
    }

    private static boolean hasModule(String name) {
        return ModuleLayer.boot().findModule(name).isPresent();
    }

    private static boolean isRecording() {
        return HAS_RECORDER && FlightRecorder.isInitialized();
    }

    @Override
    public BooleanSupplier watch(EndpointCore endpoint) {
        StallDetector stalls = new StallDetector(endpoint, this::onStall);
        return () -> {
            boolean wantsTick = domain.timing.logsStalls && stalls.check();
            if (isRecording() && Math.abs(endpoint.watchdog.nowNanos - sampledAtNanos) >= SAMPLE_PERIOD_NANOS) {
                sampledAtNanos = endpoint.watchdog.nowNanos;
                sample();
            }
            return wantsTick;
        };
    }

    private void sample() {
        if (domain.timing.simulated) { // There a tick runs between two parties' turns, and must take no lock.
            FlightEvents.statistics(this);
        } else {
            Locks.run(domain.lock, () -> FlightEvents.statistics(this));
        }
    }

    private void onStall(String text) {
        if (isRecording()) {
            FlightEvents.stall(this, text);
        }
    }

    @Override
    public void onFailure(CompletionRecord completion) {
        if (isRecording()) {
            FlightEvents.failure(this, completion);
        }
    }

    @Override
    public ProviderRegion register(long sizeBytes, boolean forPeers, Supplier<ProviderRegion> registration) {
        return isRecording() ? FlightEvents.register(this, sizeBytes, forPeers, registration) : registration.get();
    }
}
