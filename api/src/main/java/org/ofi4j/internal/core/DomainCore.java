package org.ofi4j.internal.core;

import java.io.Closeable;
import java.util.BitSet;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.Lock;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Access;
import org.ofi4j.Capabilities;
import org.ofi4j.DeviceMemory;
import org.ofi4j.DomainOptions;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.Feature;
import org.ofi4j.Scheduler;
import org.ofi4j.Statistic;
import org.ofi4j.WaitObject;
import org.ofi4j.internal.Checks;
import org.ofi4j.internal.Locks;
import org.ofi4j.internal.NodeList;
import org.ofi4j.internal.guard.GuardedDomain;
import org.ofi4j.internal.memory.Allocation;
import org.ofi4j.internal.memory.Dmabufs;
import org.ofi4j.spi.EndpointSettings;
import org.ofi4j.spi.Memory;
import org.ofi4j.spi.ProviderDomain;

/**
 * An open device, and the owner of its regions, queues, counters and endpoints.
 *
 * <p>The domain's {@link #lock} guards those lists and the regions' lifetimes. No post or poll needs it, unless the
 * provider makes it the lock of its queues too. It is taken last: whoever holds it must not wait for a queue's lock.
 */
public final class DomainCore {
    public final String target;
    public final Capabilities capabilities;
    public final Scheduler scheduler;
    public final ProviderDomain provider;
    public final Lock lock;
    public final Timing timing;

    final DomainObserver observer;
    final ExceptionFactory exceptions;
    final LeakTracker leaks;
    final FutureCompleter futures = new FutureCompleter(this);
    final Set<EndpointCore> endpoints = new LinkedHashSet<>();
    final Set<QueueCore> queues = new LinkedHashSet<>();
    final Set<CounterCore> counters = new LinkedHashSet<>();
    /** The regions that are not released. */
    final NodeList<RegionCore> regions = new NodeList<>();
    /** Those of them that are closed. */
    final NodeList<RegionCore> closedRegions = new NodeList<>();
    /** The chunks of slot numbers that the queues' tables have taken. */
    final BitSet slotChunks = new BitSet();
    /** Their slots, by number. */
    @Nullable
    OperationSlot[] slots = {};
    /** What the queues that have closed had counted. */
    final long[] pastEvents = new long[Statistic.values().length];

    private final boolean recordOrigins;
    private volatile boolean closed;

    /** Makes the exception for a failed operation or peer. Only the public API can, since it names a public peer. */
    public interface ExceptionFactory {
        FabricException create(ErrorCode code, int providerError, long context, @Nullable PeerHandle peer, String text);
    }

    /** Takes over a provider's open domain. */
    public DomainCore(
            String target,
            ProviderDomain unguarded,
            DomainOptions options,
            Function<DomainCore, DomainObserver> observers,
            ExceptionFactory exceptions) {
        this.target = target;
        this.exceptions = exceptions;
        recordOrigins = options.recordOrigins();
        capabilities = unguarded.capabilities();
        provider = GuardedDomain.of(unguarded, capabilities);
        provider.allowQueueLocks();
        lock = provider.lock();
        scheduler = provider.scheduler();
        timing = new Timing(options, capabilities);
        leaks = new LeakTracker(provider, "a domain on " + target + LeakTracker.caller());
        if (!timing.simulated) { // A simulation holds nothing, and admits no other thread.
            leaks.watch(this);
        }
        observer = observers.apply(this);
    }

    /** Has something closed when the domain closes or is found leaked. It must not refer to the domain. */
    public void closeWithDomain(Closeable resource) {
        Locks.run(lock, () -> leaks.add(resource, lock, ""));
    }

    /** Registers memory. The region takes over the caller's use of the allocation, which a failure ends. */
    public RegionCore register(Memory memory, @Nullable Allocation allocation, Access... access) {
        try {
            Set<Access> rights = Set.copyOf(List.of(access));
            if (memory.isReadOnly() && rights.contains(Access.REMOTE_WRITE)) {
                throw new IllegalArgumentException("a read-only buffer cannot be registered for REMOTE_WRITE");
            }
            if (memory.kind() == Memory.Kind.DEVICE) {
                CapabilityChecks.require(capabilities, Feature.DEVICE_MEMORY);
            }
            return whileOpen(() -> new RegionCore(this, memory, allocation, rights));
        } catch (RuntimeException e) {
            if (allocation != null) {
                allocation.release();
            }
            throw e;
        }
    }

    /** Registers memory that may be a view of an allocation. */
    public RegionCore registerBorrowed(Memory memory, Access... access) {
        return register(memory, Allocation.retainAt(memory.address()), access);
    }

    /** Registers new memory of the provider's. */
    public RegionCore allocate(long sizeBytes, Access... access) {
        requireOpen();
        Memory memory = provider.allocate(sizeBytes);
        return register(memory, Allocation.of(memory), access);
    }

    public RegionCore registerOnDevice(DeviceMemory wanted, Access... access) {
        requireOpen();
        CapabilityChecks.require(capabilities, Feature.DEVICE_MEMORY);
        if (wanted instanceof DeviceMemory.Dmabuf dmabuf) {
            Dmabufs.check(dmabuf);
        }
        Memory memory = provider.attach(wanted);
        return register(memory, Allocation.of(memory), access);
    }

    public QueueCore openQueue(int entries, WaitObject waitObject) {
        return whileOpen(() -> keep(queues, new QueueCore(this, provider.openQueue(entries, waitObject), waitObject)));
    }

    public CounterCore openCounter() {
        return whileOpen(() -> keep(counters, new CounterCore(this, provider.openCounter())));
    }

    /** Opens an endpoint, whose queues and counters share one lock from now on. */
    public EndpointCore openEndpoint(Object facade, EndpointCore.Bindings bindings, EndpointSettings settings) {
        requireOpen();
        QueueCore queue = bindings.transmitQueue();
        bindings.pollables().forEach(each -> requireOwn(each.domain, each.noun()));
        bindings.pollables().forEach(queue::joinLocks);
        return Locks.call(
                queue.lock, () -> whileOpen(() -> keep(endpoints, new EndpointCore(facade, bindings, settings))));
    }

    /** The open endpoints, oldest first. */
    public List<EndpointCore> endpoints() {
        return Locks.call(lock, () -> List.copyOf(endpoints));
    }

    /**
     * A statistic, for a caller that holds the domain's lock. It waits for no queue's own lock, so a call that is in
     * progress there may count in part.
     */
    public long statistic(Statistic statistic) {
        return switch (statistic) {
            case OUTSTANDING_OPERATIONS -> sum(endpoints, endpoint -> endpoint.inFlight.count());
            case ENDPOINTS -> endpoints.size();
            case REGIONS -> regions.toList().size();
            case REGION_BYTES -> sum(regions.toList(), region -> region.sizeBytes);
            default -> pastEvents[statistic.ordinal()] + sum(queues, queue -> queue.counted(statistic));
        };
    }

    private static <T> long sum(Collection<T> items, ToLongFunction<T> value) {
        return items.stream().mapToLong(value).sum();
    }

    /** A line for each endpoint and each region that is open. */
    public List<String> unclosed() {
        return Locks.call(lock, leaks::unclosed);
    }

    /** Closes endpoints, regions, queues and counters, in that order, and then the device. It may be repeated. */
    public void close() {
        Locks.run(lock, () -> closed = true);
        endpoints().forEach(EndpointCore::close);
        Locks.call(lock, regions::toList).forEach(RegionCore::close);
        Locks.call(lock, () -> List.copyOf(queues)).forEach(QueueCore::close);
        Locks.call(lock, () -> List.copyOf(counters)).forEach(CounterCore::close);
        Locks.run(lock, leaks::close);
        futures.finish();
    }

    public boolean isOpen() {
        return !closed;
    }

    /** Runs an action under the domain's lock, unless the domain is closed. */
    public <T> T whileOpen(Supplier<T> action) {
        return Locks.call(lock, () -> {
            requireOpen();
            return action.get();
        });
    }

    private void requireOpen() {
        if (closed) {
            throw Checks.closed("domain");
        }
    }

    void requireOwn(DomainCore owner, String what) {
        if (owner != this) {
            throw new IllegalArgumentException("the " + what + " belongs to another domain");
        }
    }

    /** Where the program called from, to append to an object's name; or nothing, if that is not recorded. */
    String origin() {
        return recordOrigins ? LeakTracker.caller() : "";
    }

    /** An address for a person, with its host if the provider can tell that. */
    public String locate(FabricAddress address) {
        String host = provider.hostOf(address.raw());
        return host.isEmpty() ? address.toString() : address + " at " + host;
    }

    private static <T> T keep(Set<T> children, T child) {
        children.add(child);
        return child;
    }

    @Override
    public String toString() {
        return target;
    }
}
