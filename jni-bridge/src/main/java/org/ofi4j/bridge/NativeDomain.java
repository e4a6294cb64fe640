package org.ofi4j.bridge;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.Lock;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Access;
import org.ofi4j.AtomicOperation;
import org.ofi4j.AtomicType;
import org.ofi4j.Capabilities;
import org.ofi4j.DeviceMemory;
import org.ofi4j.FabricException;
import org.ofi4j.Feature;
import org.ofi4j.Guard;
import org.ofi4j.Limit;
import org.ofi4j.OperationKind;
import org.ofi4j.WaitObject;
import org.ofi4j.internal.Log;
import org.ofi4j.spi.DeviceControl;
import org.ofi4j.spi.EndpointSettings;
import org.ofi4j.spi.Memory;
import org.ofi4j.spi.ProviderCounter;
import org.ofi4j.spi.ProviderDomain;
import org.ofi4j.spi.ProviderEndpoint;
import org.ofi4j.spi.ProviderQueue;
import org.ofi4j.spi.ProviderRegion;
import org.ofi4j.spi.QueueLock;

/** A libfabric domain, with its fabric and its event queue. */
final class NativeDomain implements ProviderDomain {
    final long handle;
    final TargetSettings settings;
    final Libfabric library;
    final QueueLock lock = new QueueLock();
    /** It is replaced at each change, so that threads under different locks can walk it without allocating. */
    volatile NativeQueue[] queues = {};

    final List<NativeCounter> counters = new CopyOnWriteArrayList<>();

    final PollLists pollLists = new PollLists();
    final Subdomains subdomains;

    /** Null unless peers' writes can fill the device's queues. */
    final @Nullable QueueDrainer drainer;

    /** How many multi-receives run as chains. */
    int chains;

    private final Set<Quirk> quirks;
    private final Capabilities capabilities;
    private final boolean virtualAddresses;
    private final @Nullable SoftControl control;
    /** The region of {@link FillEmptyTransfers}, once an endpoint has needed it. */
    private @Nullable NativeRegion spare;

    private boolean locksByQueue;

    NativeDomain(long handle, TargetSettings settings, Libfabric library, Subdomains subdomains) {
        this.handle = handle;
        this.subdomains = subdomains;
        this.settings = settings;
        this.library = library;
        control = settings.soft() ? new SoftControl(handle, settings) : null;
        quirks = library.quirks(settings.fabric());
        capabilities = CapabilityMapper.capabilities(handle, settings, library);
        virtualAddresses = CapabilityMapper.hasVirtualAddresses(handle);
        boolean exposed = settings.fabric() == Fabric.EFA_DIRECT && capabilities.has(Feature.UNSOLICITED_WRITES);
        drainer = exposed && settings.guarded() ? new QueueDrainer(this) : null;
    }

    boolean has(Quirk quirk) {
        return quirks.contains(quirk);
    }

    @Override
    public Lock lock() {
        return lock;
    }

    @Override
    public Capabilities capabilities() {
        return capabilities;
    }

    /**
     * Only on efa-direct do libfabric's queues work apart. On efa a read of any queue drives all endpoints of the
     * domain, under its {@code srx_lock}; tcp has one progress engine; and shm is opened for one thread.
     */
    @Override
    public void allowQueueLocks() {
        locksByQueue = settings.fabric() == Fabric.EFA_DIRECT && settings.guarded();
    }

    @Override
    public Memory allocate(long size) {
        return NativeMemory.allocate(size);
    }

    @Override
    public Memory attach(DeviceMemory memory) {
        return NativeDeviceMemory.attach(memory);
    }

    @Override
    public ProviderRegion register(Memory memory, Set<Access> rights) {
        NativeRegion region = new NativeRegion(this, memory, rights, virtualAddresses);
        if (!rights.isEmpty()) {
            try {
                subdomains.expose(region);
            } catch (FabricException e) {
                region.tryClose();
                throw e;
            }
        }
        return region;
    }

    @Override
    public ProviderQueue openQueue(int size, WaitObject waitObject) {
        return new QueueGroup(this, size, waitObject);
    }

    @Override
    public ProviderCounter openCounter() {
        NativeCounter counter = new NativeCounter(this);
        counters.add(counter);
        return counter;
    }

    @Override
    public ProviderEndpoint openEndpoint(
            ProviderQueue transmits,
            ProviderQueue receives,
            Map<OperationKind, ProviderCounter> counted,
            EndpointSettings chosen) {
        quiesce();
        if (spare == null && has(Quirk.EMPTY_TRANSFER_NEEDS_REGION)) {
            spare = new NativeRegion(this, Memory.allocate(1), Set.of(), virtualAddresses);
        }
        Subdomain subdomain = subdomains.take();
        ProviderEndpoint endpoint;
        try {
            endpoint =
                    new NativeEndpoint(this, subdomain, (QueueGroup) transmits, (QueueGroup) receives, counted, chosen);
        } catch (FabricException e) {
            subdomains.giveBack(subdomain);
            throw e;
        }
        if (spare != null) {
            endpoint = new FillEmptyTransfers(endpoint, spare);
        }
        if (has(Quirk.REMOVAL_HITS_NEWER_PEER) && settings.fabric() == Fabric.EFA_DIRECT && settings.guarded()) {
            endpoint = new RemoveNewestFirst(endpoint);
        }
        if (has(Quirk.NO_HIGH_PPS)) {
            endpoint = new DropHighPps(endpoint);
        }
        if (has(Quirk.EARLY_SHM)) {
            endpoint = new RefusePeek(endpoint);
        }
        if (capabilities.has(Guard.REFUSE_SIBLING_PEERS)) {
            endpoint = new RefuseSiblingPeers(endpoint, settings.fabric(), library.ownAddresses);
        }
        return endpoint;
    }

    @Override
    public int atomicLimit(AtomicOperation operation, AtomicType type) {
        int limit = Shim.domainAtomicLimit(handle, operation.ordinal(), type.ordinal());
        if (!settings.usesSameHostPeer()) {
            return limit;
        }
        // efa reports the device's limit, which overruns the buffer of its same-host peer. That holds one inject.
        long bytes = capabilities.limit(Limit.INJECT_SIZE) / (operation.compares() ? 2 : 1);
        return (int) Math.min(limit, bytes / type.size());
    }

    @Override
    public String hostOf(byte[] address) {
        return settings.fabric().hostOf(address, settings.soft());
    }

    @Override
    public <T> @Nullable T extension(Class<T> type) {
        return type == DeviceControl.class ? type.cast(control) : null;
    }

    @Override
    public void close() {
        logEvents();
        if (spare != null) {
            spare.tryClose();
        }
        if (control != null) {
            control.detach();
        }
        ShimResults.warnIfFailed(Shim.domainClose(handle), "close a domain");
        LibraryLoader.giveBack(settings, library);
    }

    /** The lock for a new queue or counter. */
    QueueLock newLock() {
        return locksByQueue ? new QueueLock() : lock;
    }

    /** Ends the open batches of all queues that share the caller's lock. */
    void flushBatches() {
        for (NativeQueue queue : queues) {
            queue.flushBatchesIfHeld();
        }
    }

    /** A chain goes on only when its entries are read, so whatever drives transfers must read those queues too. */
    void driveChains(@Nullable NativeQueue except) {
        if (chains > 0) {
            for (NativeQueue queue : queues) {
                if (queue != except) {
                    queue.driveChains();
                }
            }
        }
    }

    /**
     * Returns once no other thread is inside libfabric for the queues that share the caller's lock. That lasts until
     * the lock is released.
     */
    void quiesce() {
        flushBatches();
        Stream.of(queues).filter(queue -> queue.lock.isHeldByCurrentThread()).forEach(NativeQueue::evictReader);
        counters.forEach(NativeCounter::outwaitSleepers);
    }

    /** Takes the errors that belong to no operation, such as a peer's emulated write with a bad key. */
    void logEvents() {
        if (lock.tryLock()) {
            try {
                for (String event = Shim.domainEvent(handle); event != null; event = Shim.domainEvent(handle)) {
                    Log.BRIDGE.warn(settings.name() + " reports, outside any operation: " + event);
                }
            } finally {
                lock.unlock();
            }
        }
    }
}
