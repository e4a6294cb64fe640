package org.ofi4j.sim;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.locks.Lock;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.ofi4j.DomainOptions;
import org.ofi4j.ErrorCode;
import org.ofi4j.OperationKind;
import org.ofi4j.Scheduler;
import org.ofi4j.WaitObject;
import org.ofi4j.emulation.EmulatedDomain;
import org.ofi4j.emulation.EmulationSettings;
import org.ofi4j.emulation.device.Device;
import org.ofi4j.emulation.fabric.EmulatedCounter;
import org.ofi4j.emulation.fabric.EmulatedQueue;
import org.ofi4j.internal.guard.ForwardingEndpoint;
import org.ofi4j.spi.EndpointSettings;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.ProviderCounter;
import org.ofi4j.spi.ProviderEndpoint;
import org.ofi4j.spi.ProviderQueue;
import org.ofi4j.spi.Request;

/** The Java provider's domain, which also traces, notices early reuse of buffers, and says what a thread waits for. */
final class SimDomain extends EmulatedDomain {
    private static final int MAX_NAMED_OPERATIONS = 5;

    private final Simulation simulation;
    private final SimLink link;
    private final SimScheduler scheduler;
    private final Map<Long, TrackedOperation> outstanding = new LinkedHashMap<>();
    private @Nullable String earlyReuse;

    SimDomain(Simulation simulation, SimLink link, EmulationSettings settings, DomainOptions options) {
        super(link, settings, options);
        this.simulation = simulation;
        this.link = link;
        scheduler = link.network.scheduler;
    }

    /** Runs an action on its one device. */
    void onDevice(Consumer<Device> action) {
        devices.forEach(action);
    }

    @Override
    public Scheduler scheduler() {
        return simulation;
    }

    @Override
    public Runnable alarm(Lock lock, long nanos, Runnable task) {
        return scheduler.alarm(nanos, task);
    }

    @Override
    public ProviderQueue openQueue(int size, WaitObject waitObject) {
        return new TracedQueue(size, waitObject);
    }

    @Override
    public ProviderCounter openCounter() {
        return new TracedCounter();
    }

    @Override
    public ProviderEndpoint openEndpoint(
            ProviderQueue transmits,
            ProviderQueue receives,
            Map<OperationKind, ProviderCounter> counters,
            EndpointSettings settings) {
        return new TracedEndpoint(super.openEndpoint(transmits, receives, counters, settings));
    }

    @Override
    public <T> @Nullable T extension(Class<T> type) {
        return type == Simulation.class ? type.cast(simulation) : super.extension(type);
    }

    @Override
    public void close() {
        super.close();
        link.host.domains.remove(this);
        simulation.onDomainClosed();
    }

    private void onEnd(long token) {
        scheduler.noteProgress();
        TrackedOperation operation = outstanding.get(token);
        if (operation != null && operation.hasChanged() && earlyReuse == null) {
            earlyReuse = "early buffer reuse on " + link.name + ", with seed " + simulation.seed() + ": the "
                    + operation + ", had its bytes changed before its completion";
        }
    }

    /** Throws what was noticed inside the provider, now that its state is whole again. */
    private <T> T checked(T result) {
        String found = earlyReuse;
        earlyReuse = null;
        if (found != null) {
            throw new EarlyBufferReuseException(found);
        }
        return result;
    }

    private String describeWait(String what) {
        String more = outstanding.size() > MAX_NAMED_OPERATIONS
                ? "\n    and " + (outstanding.size() - MAX_NAMED_OPERATIONS) + " more"
                : "";
        return what + " on " + link.name + (outstanding.isEmpty() ? ", where nothing is posted" : ", which has")
                + outstanding.values().stream()
                        .limit(MAX_NAMED_OPERATIONS)
                        .map(operation -> "\n    a " + operation)
                        .collect(Collectors.joining())
                + more;
    }

    final class TracedEndpoint extends ForwardingEndpoint {
        TracedEndpoint(ProviderEndpoint endpoint) {
            super(endpoint);
        }

        @Override
        public boolean post(Request request) {
            double full = request.kind == OperationKind.RECEIVE ? 0 : link.host.fullQueue;
            if (full > 0 && scheduler.random.nextDouble() < full) {
                return false;
            }
            TrackedOperation operation = new TrackedOperation(request, this);
            if (!next.post(request)) {
                return false;
            }
            outstanding.put(request.token, operation);
            scheduler.noteProgress();
            scheduler.trace(link.name, () -> "posts " + operation.what());
            return true;
        }

        @Override
        public void close() {
            next.close();
            outstanding.values().removeIf(operation -> operation.endpoint == this);
        }
    }

    private final class TracedQueue extends EmulatedQueue {
        TracedQueue(int size, WaitObject waitObject) {
            super(devices, size, waitObject != WaitObject.NONE);
        }

        @Override
        protected Entry add(long token) {
            onEnd(token);
            return super.add(token);
        }

        private Consumer<Entry> tracing(Consumer<Entry> sink) {
            return entry -> {
                TrackedOperation operation = outstanding.get(entry.token);
                if (operation != null && (!operation.multiReceive || entry.has(Entry.RELEASED))) {
                    outstanding.remove(entry.token);
                }
                scheduler.trace(
                        link.name,
                        () -> "reports " + (operation == null ? "a peer's write" : operation.what()) + ": "
                                + entry.error + "/" + entry.providerError + ", length " + entry.length);
                sink.accept(entry);
            };
        }

        @Override
        public int poll(Consumer<Entry> sink, int limit) {
            return checked(drain(sink, limit));
        }

        @Override
        public int drain(Consumer<Entry> sink, int limit) {
            return super.poll(tracing(sink), limit);
        }

        @Override
        public boolean await(Consumer<Entry> sink, int limit, long nanos) throws InterruptedException {
            scheduler.describeWait(nanos, () -> describeWait("a completion"));
            return checked(super.await(tracing(sink), limit, nanos));
        }
    }

    private final class TracedCounter extends EmulatedCounter {
        TracedCounter() {
            super(devices);
        }

        @Override
        public long read(boolean errors) {
            return checked(super.read(errors));
        }

        @Override
        public ErrorCode await(long threshold, long failures, long nanos) throws InterruptedException {
            scheduler.describeWait(nanos, () -> describeWait("a counter to reach " + threshold));
            return checked(super.await(threshold, failures, nanos));
        }
    }
}
