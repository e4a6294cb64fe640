package org.ofi4j.conformance.remote;

import java.time.Duration;
import java.util.List;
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
final class RemoteDomain implements ProviderDomain, DeviceControl {
    private final ReentrantLock lock = new ReentrantLock();
    private final AgentClient client;
    private final MemoryMirror mirror;
    private final long handle;
    private final boolean controllable;
    private final Capabilities capabilities;

    RemoteDomain(AgentClient client, MemoryMirror mirror, Target target, DomainOptions options) {
        this.client = client;
        this.mirror = mirror;
        AgentMessage reply =
                client.call(SpiCodec.put(AgentCall.OPEN_DOMAIN.request().putText(target.toString()), options));
        handle = reply.getLong();
        controllable = reply.getFlag();
        capabilities = SpiCodec.capabilities(reply);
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
        AgentMessage reply = client.call(AgentCall.REGISTER
                .on(handle)
                .putLong(place.handle())
                .putLong(place.offset())
                .putLong(memory.size())
                .putFlag(memory.isReadOnly())
                .putEnums(rights));
        return new RemoteRegistration(client, reply.getLong(), reply.getLong(), reply.getLong());
    }

    @Override
    public ProviderQueue openQueue(int size, WaitObject waitObject) {
        AgentMessage reply =
                client.call(AgentCall.OPEN_QUEUE.on(handle).putInt(size).putEnum(waitObject));
        return new RemoteQueue(client, lock, reply.getLong(), reply.getFlag());
    }

    @Override
    public ProviderCounter openCounter() {
        return new RemoteCounter(
                client, lock, client.call(AgentCall.OPEN_COUNTER.on(handle)).getLong());
    }

    @Override
    public ProviderEndpoint openEndpoint(
            ProviderQueue transmits,
            ProviderQueue receives,
            Map<OperationKind, ProviderCounter> counters,
            EndpointSettings settings) {
        List<RemoteQueue> queues = List.of((RemoteQueue) transmits, (RemoteQueue) receives);
        AgentMessage request = AgentCall.OPEN_ENDPOINT.on(handle).putInt(counters.size());
        counters.forEach((kind, counter) -> request.putEnum(kind).putLong(((RemoteCounter) counter).handle()));
        queues.forEach(queue -> request.putLong(queue.handle));
        AgentMessage reply = client.call(SpiCodec.put(request, settings));
        return new RemoteEndpoint(client, reply.getLong(), reply.getBytes(), queues);
    }

    @Override
    public int atomicLimit(AtomicOperation operation, AtomicType type) {
        return client.call(AgentCall.ATOMIC_LIMIT.on(handle).putEnum(operation).putEnum(type))
                .getInt();
    }

    @Override
    public <T> @Nullable T extension(Class<T> type) {
        return controllable && type == DeviceControl.class ? type.cast(this) : null;
    }

    @Override
    public void hold() {
        client.call(AgentCall.HOLD.on(handle));
    }

    @Override
    public void release() {
        client.callIfAlive(AgentCall.RELEASE.on(handle));
    }

    @Override
    public void kill() {
        client.call(AgentCall.KILL.on(handle));
    }

    @Override
    public boolean trySilence() {
        return client.call(AgentCall.SILENCE.on(handle)).getFlag();
    }

    @Override
    public void timeout(Duration timeout) {
        client.call(AgentCall.TIMEOUT.on(handle).putLong(timeout.getSeconds()).putInt(timeout.getNano()));
    }

    @Override
    public void close() {
        client.callIfAlive(AgentCall.CLOSE.on(handle));
        mirror.free(this);
    }
}
