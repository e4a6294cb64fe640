package org.ofi4j.sim;

import java.util.EnumMap;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.Lock;
import java.util.function.Consumer;
import java.util.function.ObjLongConsumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Access;
import org.ofi4j.AtomicOperation;
import org.ofi4j.AtomicType;
import org.ofi4j.Capabilities;
import org.ofi4j.DomainOptions;
import org.ofi4j.ErrorCode;
import org.ofi4j.Feature;
import org.ofi4j.Limit;
import org.ofi4j.OperationKind;
import org.ofi4j.Scheduler;
import org.ofi4j.WaitCause;
import org.ofi4j.WaitObject;
import org.ofi4j.emulation.EmulatedDomain;
import org.ofi4j.emulation.EmulationSettings;
import org.ofi4j.emulation.device.Device;
import org.ofi4j.emulation.fabric.EmulatedQueue;
import org.ofi4j.spi.EndpointSettings;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.Memory;
import org.ofi4j.spi.ProviderCounter;
import org.ofi4j.spi.ProviderDomain;
import org.ofi4j.spi.ProviderEndpoint;
import org.ofi4j.spi.ProviderQueue;
import org.ofi4j.spi.ProviderRegion;
import org.ofi4j.spi.Request;

/** The Java provider's domain, watched: for the trace, for early reuse of buffers, and for what a party waits for. */
final class SimDomain implements ProviderDomain {
    private static final int MAX_NAMED_OPERATIONS = 5;

    private final Simulation simulation;
    private final SimLink link;
    private final SimScheduler scheduler;
    private final EmulatedDomain inner;
    private final Map<Long, TrackedOperation> outstanding = new LinkedHashMap<>();
    private @Nullable String earlyReuse;

    SimDomain(Simulation simulation, SimLink link, EmulationSettings model, DomainOptions options) {
        this.simulation = simulation;
        this.link = link;
        scheduler = link.network.scheduler;
        inner = new EmulatedDomain(link, model.withSeed(link.randomLong()), options);
    }

    Device device() {
        return inner.device();
    }

    @Override
    public Lock lock() {
        return inner.lock();
    }

    @Override
    public Capabilities capabilities() {
        Capabilities plain = inner.capabilities();
        Set<Feature> features = EnumSet.of(Feature.SIMULATED);
        features.addAll(plain.features());
        Map<Limit, Long> limits = Stream.of(Limit.values()).collect(Collectors.toMap(limit -> limit, plain::limit));
        return new Capabilities(plain.fabric(), plain.version(), plain.ioPath(), features, limits, plain.guards());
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
    public ProviderRegion register(Memory memory, Set<Access> rights) {
        return inner.register(memory, rights);
    }

    @Override
    public ProviderQueue openQueue(int size, WaitObject waitObject) {
        EmulatedQueue queue = inner.openQueue(size, waitObject);
        queue.observe(this::onEnd);
        return new WatchedQueue(queue);
    }

    @Override
    public ProviderCounter openCounter() {
        return new WatchedCounter(inner.openCounter());
    }

    @Override
    public ProviderEndpoint openEndpoint(
            ProviderQueue transmits,
            ProviderQueue receives,
            Map<OperationKind, ProviderCounter> counters,
            EndpointSettings settings) {
        Map<OperationKind, ProviderCounter> plain = new EnumMap<>(OperationKind.class);
        counters.forEach((kind, counter) -> plain.put(kind, ((WatchedCounter) counter).counter));
        return new WatchedEndpoint(
                inner.openEndpoint(((WatchedQueue) transmits).queue, ((WatchedQueue) receives).queue, plain, settings));
    }

    @Override
    public int atomicLimit(AtomicOperation operation, AtomicType type) {
        return inner.atomicLimit(operation, type);
    }

    @Override
    public String hostOf(byte[] address) {
        return inner.hostOf(address);
    }

    @Override
    public <T> @Nullable T extension(Class<T> type) {
        return type == Simulation.class ? type.cast(simulation) : inner.extension(type);
    }

    @Override
    public void close() {
        inner.close();
        link.host.domains.remove(this);
        simulation.onDomainClosed();
    }

    private void onEnd(long token) {
        scheduler.noteProgress();
        TrackedOperation posted = outstanding.get(token);
        if (posted != null && posted.hasChanged() && earlyReuse == null) {
            earlyReuse = "early buffer reuse on " + link.name + ", with seed " + simulation.seed() + ": the " + posted
                    + ", had its bytes changed before its completion";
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
                        .map(posted -> "\n    a " + posted)
                        .collect(Collectors.joining())
                + more;
    }

    final class WatchedEndpoint implements ProviderEndpoint {
        private final ProviderEndpoint endpoint;

        WatchedEndpoint(ProviderEndpoint endpoint) {
            this.endpoint = endpoint;
        }

        @Override
        public boolean post(Request request) {
            double full = request.kind == OperationKind.RECEIVE ? 0 : link.host.fullQueue;
            if (full > 0 && scheduler.random.nextDouble() < full) {
                return false;
            }
            TrackedOperation posted = new TrackedOperation(request, this);
            if (!endpoint.post(request)) {
                return false;
            }
            outstanding.put(request.token, posted);
            scheduler.noteProgress();
            scheduler.trace(link.name, () -> "posts " + posted.what());
            return true;
        }

        @Override
        public byte[] address() {
            return endpoint.address();
        }

        @Override
        public int insert(byte[] address) {
            return endpoint.insert(address);
        }

        @Override
        public void remove(int index) {
            endpoint.remove(index);
        }

        @Override
        public void flush() {
            endpoint.flush();
        }

        @Override
        public void cancel(long token) {
            endpoint.cancel(token);
        }

        @Override
        public void explain(ObjLongConsumer<WaitCause> causes) {
            endpoint.explain(causes);
        }

        @Override
        public void close() {
            endpoint.close();
            outstanding.values().removeIf(posted -> posted.endpoint == this);
        }
    }

    private final class WatchedQueue implements ProviderQueue {
        final EmulatedQueue queue;

        WatchedQueue(EmulatedQueue queue) {
            this.queue = queue;
        }

        private Consumer<Entry> watching(Consumer<Entry> sink) {
            return entry -> {
                TrackedOperation posted = outstanding.get(entry.token);
                if (posted != null && (!posted.multiReceive || entry.has(Entry.RELEASED))) {
                    outstanding.remove(entry.token);
                }
                scheduler.trace(
                        link.name,
                        () -> "reports " + (posted == null ? "a peer's write" : posted.what()) + ": " + entry.error
                                + "/" + entry.providerError + ", length " + entry.length);
                sink.accept(entry);
            };
        }

        @Override
        public int poll(Consumer<Entry> sink, int limit) {
            return checked(drain(sink, limit));
        }

        @Override
        public int drain(Consumer<Entry> sink, int limit) {
            return queue.poll(watching(sink), limit);
        }

        @Override
        public boolean await(Consumer<Entry> sink, int limit, long nanos) throws InterruptedException {
            scheduler.describeWait(nanos, () -> describeWait("a completion"));
            return checked(queue.await(watching(sink), limit, nanos));
        }

        @Override
        public void signal() {
            queue.signal();
        }

        @Override
        public void wake() {
            queue.wake();
        }

        @Override
        public boolean hasDescriptor() {
            return queue.hasDescriptor();
        }

        @Override
        public void close() {
            queue.close();
        }
    }

    private final class WatchedCounter implements ProviderCounter {
        final ProviderCounter counter;

        WatchedCounter(ProviderCounter counter) {
            this.counter = counter;
        }

        @Override
        public long read(boolean errors) {
            return checked(counter.read(errors));
        }

        @Override
        public void add(boolean errors, long amount) {
            counter.add(errors, amount);
        }

        @Override
        public void set(boolean errors, long value) {
            counter.set(errors, value);
        }

        @Override
        public ErrorCode await(long threshold, long failures, long nanos) throws InterruptedException {
            scheduler.describeWait(nanos, () -> describeWait("a counter to reach " + threshold));
            return checked(counter.await(threshold, failures, nanos));
        }

        @Override
        public void wake() {
            counter.wake();
        }

        @Override
        public void close() {
            counter.close();
        }
    }
}
