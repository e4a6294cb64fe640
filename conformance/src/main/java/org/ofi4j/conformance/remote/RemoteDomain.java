package org.ofi4j.conformance.remote;

import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Access;
import org.ofi4j.AtomicOperation;
import org.ofi4j.AtomicType;
import org.ofi4j.Capabilities;
import org.ofi4j.DomainOptions;
import org.ofi4j.OperationKind;
import org.ofi4j.WaitObject;
import org.ofi4j.spi.DeviceControl;
import org.ofi4j.spi.EndpointSettings;
import org.ofi4j.spi.Memory;
import org.ofi4j.spi.ProviderCounter;
import org.ofi4j.spi.ProviderDomain;
import org.ofi4j.spi.ProviderEndpoint;
import org.ofi4j.spi.ProviderQueue;
import org.ofi4j.spi.ProviderRegion;
import org.ofi4j.spi.Target;

/** A domain that lives at the agent. */
final class RemoteDomain implements ProviderDomain {
    private final ReentrantLock lock = new ReentrantLock();
    private final AgentClient client;
    private final MemoryMirror mirror;
    private final AgentCalls.DomainCalls calls;
    private final @Nullable DeviceControl control;
    private final Capabilities capabilities;

    RemoteDomain(AgentClient client, MemoryMirror mirror, Target target, DomainOptions options) {
        this.client = client;
        this.mirror = mirror;
        calls = client.withLock(lock)
                .open(
                        target.toString(),
                        options.ordered(),
                        options.resourceManagement(),
                        options.unsafeAtomics(),
                        options.required());
        control = calls.control();
        capabilities = calls.offer().capabilities();
    }

    @Override
    public Lock lock() {
        return lock;
    }

    @Override
    public Capabilities capabilities() {
        return capabilities;
    }

    @Override
    public Memory allocate(long size) {
        AgentSession.requireServable(size);
        Memory memory = Memory.allocate(size);
        mirror.add(this, memory);
        return memory;
    }

    @Override
    public ProviderRegion register(Memory memory, Set<Access> rights) {
        MemoryMirror.Place place = mirror.adopt(this, memory);
        return calls.register(place.memory(), place.offset(), memory.size(), memory.isReadOnly(), rights);
    }

    @Override
    public ProviderQueue openQueue(int size, WaitObject waitObject) {
        return new RemoteQueue(client, calls.openQueue(size, waitObject));
    }

    @Override
    public ProviderCounter openCounter() {
        return calls.openCounter();
    }

    @Override
    public ProviderEndpoint openEndpoint(
            ProviderQueue transmits,
            ProviderQueue receives,
            Map<OperationKind, ProviderCounter> counters,
            EndpointSettings settings) {
        return calls.openEndpoint(((RemoteQueue) transmits).calls, ((RemoteQueue) receives).calls, counters, settings);
    }

    @Override
    public int atomicLimit(AtomicOperation operation, AtomicType type) {
        return calls.atomicLimit(operation, type);
    }

    @Override
    public <T> @Nullable T extension(Class<T> type) {
        return type == DeviceControl.class ? type.cast(control) : null;
    }

    @Override
    public void close() {
        calls.close();
        mirror.free(this);
    }
}
