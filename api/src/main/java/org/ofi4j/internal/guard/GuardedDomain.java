package org.ofi4j.internal.guard;

import java.util.Collections;
import java.util.EnumSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.Lock;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Access;
import org.ofi4j.AtomicOperation;
import org.ofi4j.AtomicType;
import org.ofi4j.Capabilities;
import org.ofi4j.DeviceMemory;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.Guard;
import org.ofi4j.OperationKind;
import org.ofi4j.Scheduler;
import org.ofi4j.WaitObject;
import org.ofi4j.spi.EndpointSettings;
import org.ofi4j.spi.Memory;
import org.ofi4j.spi.ProviderCounter;
import org.ofi4j.spi.ProviderDomain;
import org.ofi4j.spi.ProviderEndpoint;
import org.ofi4j.spi.ProviderQueue;
import org.ofi4j.spi.ProviderRegion;

/** A provider's domain behind the guards that its capabilities name. They keep it under one lock. */
public final class GuardedDomain implements ProviderDomain {
    /**
     * The other two need none here. The core counts each region's transmits anyway, and so does {@link
     * Guard#DEFER_LOCAL_CLOSE} at no cost. {@link Guard#REFUSE_SIBLING_PEERS} spans domains, and is the bridge's.
     */
    private static final Set<Guard> DECORATORS =
            EnumSet.complementOf(EnumSet.of(Guard.DEFER_LOCAL_CLOSE, Guard.REFUSE_SIBLING_PEERS));

    private final ProviderDomain next;
    private final Capabilities capabilities;
    private final OpenEndpoints endpoints = new OpenEndpoints();

    private GuardedDomain(ProviderDomain next, Capabilities capabilities) {
        this.next = next;
        this.capabilities = capabilities;
    }

    /** The domain with its guards, or the domain itself if it needs none. */
    public static ProviderDomain of(ProviderDomain domain, Capabilities capabilities) {
        return Collections.disjoint(capabilities.guards(), DECORATORS)
                ? domain
                : new GuardedDomain(domain, capabilities);
    }

    static FabricException refusal(Guard guard) {
        return new FabricException(
                ErrorCode.EOPNOTSUPP,
                guard.description() + " on this target, because libfabric would crash (guard " + guard + ")");
    }

    @Override
    public ProviderRegion register(Memory memory, Set<Access> rights) {
        ProviderRegion region = next.register(memory, rights);
        if (rights.isEmpty()) {
            return capabilities.has(Guard.FAIL_AFTER_LOSS) ? new HeldRegion(region) : region;
        }
        if (capabilities.has(Guard.DEFER_KEY_CLOSE)) { // It holds the memory as well.
            return new DeferKeyClose(region, endpoints);
        }
        return capabilities.has(Guard.HOLD_EXPORTED_MEMORY) ? new HoldExportedMemory(region, endpoints) : region;
    }

    @Override
    public ProviderEndpoint openEndpoint(
            ProviderQueue transmits,
            ProviderQueue receives,
            Map<OperationKind, ProviderCounter> counters,
            EndpointSettings settings) {
        GuardedQueue transmitQueue = (GuardedQueue) transmits;
        ProviderEndpoint endpoint =
                next.openEndpoint(transmitQueue.next, ((GuardedQueue) receives).next, counters, settings);
        if (capabilities.has(Guard.FAIL_AFTER_LOSS)) {
            endpoint = new FailAfterLoss(endpoint, capabilities, transmitQueue, counters);
        }
        if (capabilities.has(Guard.DEFER_ADDRESS_REMOVAL)) {
            endpoint = new DeferAddressRemoval(endpoint);
        }
        if (capabilities.has(Guard.REFUSE_MIXED_RECEIVES)) {
            endpoint = new RefuseMixedReceives(endpoint, (GuardedQueue) receives);
        }
        if (capabilities.has(Guard.REFUSE_DIRECTED_CANCEL)) {
            endpoint = new RefuseDirectedCancel(endpoint);
        }
        return endpoints.add(endpoint);
    }

    @Override
    public ProviderQueue openQueue(int size, WaitObject waitObject) {
        return new GuardedQueue(next.openQueue(size, waitObject));
    }

    @Override
    public Capabilities capabilities() {
        return capabilities;
    }

    @Override
    public Lock lock() {
        return next.lock();
    }

    @Override
    public Scheduler scheduler() {
        return next.scheduler();
    }

    @Override
    public Runnable alarm(Lock lock, long nanos, Runnable task) {
        return next.alarm(lock, nanos, task);
    }

    @Override
    public Memory allocate(long size) {
        return next.allocate(size);
    }

    @Override
    public Memory attach(DeviceMemory memory) {
        return next.attach(memory);
    }

    @Override
    public ProviderCounter openCounter() {
        return next.openCounter();
    }

    @Override
    public int atomicLimit(AtomicOperation operation, AtomicType type) {
        return next.atomicLimit(operation, type);
    }

    @Override
    public String hostOf(byte[] address) {
        return next.hostOf(address);
    }

    @Override
    public <T> @Nullable T extension(Class<T> type) {
        return next.extension(type);
    }

    @Override
    public void close() {
        next.close();
    }
}
