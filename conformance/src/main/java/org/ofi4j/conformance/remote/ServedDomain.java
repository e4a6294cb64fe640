package org.ofi4j.conformance.remote;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.locks.Lock;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Access;
import org.ofi4j.AtomicOperation;
import org.ofi4j.AtomicType;
import org.ofi4j.OperationKind;
import org.ofi4j.WaitObject;
import org.ofi4j.conformance.remote.AgentCalls.MemoryCalls;
import org.ofi4j.conformance.remote.AgentCalls.QueueCalls;
import org.ofi4j.spi.DeviceControl;
import org.ofi4j.spi.EndpointSettings;
import org.ofi4j.spi.Memory;
import org.ofi4j.spi.ProviderCounter;
import org.ofi4j.spi.ProviderDomain;
import org.ofi4j.spi.ProviderEndpoint;
import org.ofi4j.spi.ProviderRegion;
import org.ofi4j.spi.Request;

/** A provider's domain at the agent. The session calls it, and all that it opens, under its lock. */
final class ServedDomain implements AgentCalls.DomainCalls {
    final Lock lock;

    private final AgentSession session;
    private final ProviderDomain provider;
    private final Map<ProviderRegion, Long> regionSizes = new WeakHashMap<>();

    ServedDomain(AgentSession session, ProviderDomain provider) {
        this.session = session;
        this.provider = provider;
        lock = provider.lock();
    }

    /** A provider trusts a request's ranges, so each is checked against its region. */
    void checkRanges(Request request) {
        for (int i = 0; i < request.segments; i++) {
            long size = requireNonNull(regionSizes.get(request.regions[i]), "a segment's region");
            Objects.checkFromIndexSize(request.offsets[i], request.lengths[i], size);
        }
    }

    @Override
    public AgentCalls.Offer offer() {
        return AgentCalls.Offer.of(provider.capabilities());
    }

    @Override
    public @Nullable DeviceControl control() {
        return provider.extension(DeviceControl.class);
    }

    @Override
    public ProviderRegion register(MemoryCalls memory, long offset, long length, boolean readOnly, Set<Access> rights) {
        ByteBuffer bytes = ((AgentSession.ServedMemory) memory).range(offset, length);
        ProviderRegion region = provider.register(Memory.of(readOnly ? bytes.asReadOnlyBuffer() : bytes), rights);
        regionSizes.put(region, length);
        return region;
    }

    @Override
    public QueueCalls openQueue(int size, WaitObject waitObject) {
        return new ServedQueue(provider.openQueue(size, waitObject));
    }

    @Override
    public ProviderCounter openCounter() {
        return provider.openCounter();
    }

    @Override
    public ProviderEndpoint openEndpoint(
            QueueCalls transmits,
            QueueCalls receives,
            Map<OperationKind, ProviderCounter> counters,
            EndpointSettings settings) {
        return provider.openEndpoint(
                ((ServedQueue) transmits).provider, ((ServedQueue) receives).provider, counters, settings);
    }

    @Override
    public int atomicLimit(AtomicOperation operation, AtomicType type) {
        return provider.atomicLimit(operation, type);
    }

    /** Closes the domain and all that is left in it, in the order that the SPI promises. */
    @Override
    public void close() {
        lock.lock();
        try {
            if (session.domains.remove(this)) {
                session.remove(this, DeviceControl.class);
                session.remove(this, ProviderEndpoint.class).forEach(ProviderEndpoint::close);
                session.remove(this, ProviderRegion.class).forEach(ProviderRegion::tryClose);
                session.remove(this, QueueCalls.class).forEach(QueueCalls::close);
                session.remove(this, ProviderCounter.class).forEach(ProviderCounter::close);
                session.remove(this, AgentCalls.DomainCalls.class);
                provider.close();
            }
        } finally {
            lock.unlock();
        }
    }
}
