package org.ofi4j.emulation.fabric;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.ObjLongConsumer;
import org.jspecify.annotations.Nullable;
import org.ofi4j.OperationKind;
import org.ofi4j.WaitCause;
import org.ofi4j.spi.EfaStatus;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.ProviderCounter;

/** The queues and counters that an endpoint reports to, and that drive it in turn. */
public final class EndpointBindings {
    private final List<EmulatedEndpoint> ofDomain;
    private final EmulatedQueue transmits;
    private final EmulatedQueue receives;
    private final ProgressEngine transmitDriver;
    private final ProgressEngine receiveDriver;
    private final boolean counts;
    private final @Nullable EmulatedCounter[] counters = new EmulatedCounter[OperationKind.values().length];
    private final Set<ProgressEngine> drivers = new LinkedHashSet<>();
    private ProgressEngine.Seat[] seats = {};

    /** Bindings for one of a domain's endpoints. */
    public EndpointBindings(
            List<EmulatedEndpoint> ofDomain,
            EmulatedQueue transmits,
            EmulatedQueue receives,
            Map<OperationKind, ProviderCounter> counted) {
        this.ofDomain = ofDomain;
        this.transmits = transmits;
        this.receives = receives;
        transmitDriver = transmits.driver;
        receiveDriver = receives.driver;
        counts = !counted.isEmpty();
        drivers.add(transmitDriver);
        drivers.add(receiveDriver);
        counted.forEach((kind, counter) -> {
            counters[kind.ordinal()] = (EmulatedCounter) counter;
            drivers.add(((EmulatedCounter) counter).driver);
        });
    }

    /** Makes the queues and counters drive an endpoint. */
    public void bind(EmulatedEndpoint endpoint) {
        ofDomain.add(endpoint);
        seats = drivers.stream().map(driver -> driver.seat(endpoint)).toArray(ProgressEngine.Seat[]::new);
        askForProgress();
        // A thread that already waits there has to give the endpoint its first progress.
        drivers.forEach(ProgressEngine::wake);
    }

    /** Makes the next read of any of the queues and counters drive the endpoint. */
    public void askForProgress() {
        for (ProgressEngine.Seat seat : seats) {
            seat.ask();
        }
    }

    void unbind(EmulatedEndpoint endpoint) {
        ofDomain.remove(endpoint);
        for (ProgressEngine.Seat seat : seats) {
            seat.leave();
        }
    }

    /** Whether one of the queues is being read, which drives the endpoint. */
    public boolean isDriven() {
        return receiveDriver.isPolling() || transmitDriver.isPolling();
    }

    /** How many more entries the receive queue has room for. */
    public int receiveRoom() {
        return receives.room();
    }

    /** Reports and counts the end of a send, write or read, with one of {@link EfaStatus}. */
    public void transmitted(OperationKind kind, long token, int status) {
        count(kind, status != EfaStatus.OK);
        withStatus(transmits.add(token), status);
    }

    /** Reports the end of a probe, which no counter sees. */
    public void probed(long token, int status) {
        withStatus(transmits.add(token), status);
    }

    /** Names the operations that have ended, and whose entries are not read yet. */
    public void explain(ObjLongConsumer<WaitCause> causes) {
        transmits.explain(causes);
        receives.explain(causes);
    }

    /** Counts an operation, if its kind has a counter. */
    public void count(OperationKind kind, boolean failed) {
        EmulatedCounter counter = counts ? counters[kind.ordinal()] : null;
        if (counter != null) {
            counter.add(failed, 1);
        }
    }

    /** Appends an entry to the receive queue, for the caller to fill in and count. */
    public Entry received(long token, int status) {
        return withStatus(receives.add(token), status);
    }

    private static Entry withStatus(Entry entry, int status) {
        if (status != EfaStatus.OK) {
            entry.error = EfaStatus.errorCode(status);
            entry.providerError = status;
        }
        return entry;
    }
}
