package org.ofi4j.emulation;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.Lock;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Access;
import org.ofi4j.AtomicOperation;
import org.ofi4j.AtomicType;
import org.ofi4j.Capabilities;
import org.ofi4j.DomainOptions;
import org.ofi4j.FabricException;
import org.ofi4j.OperationKind;
import org.ofi4j.WaitObject;
import org.ofi4j.emulation.device.Device;
import org.ofi4j.emulation.device.WorkPool;
import org.ofi4j.emulation.direct.DirectEndpoint;
import org.ofi4j.emulation.fabric.EmulatedCounter;
import org.ofi4j.emulation.fabric.EmulatedEndpoint;
import org.ofi4j.emulation.fabric.EmulatedQueue;
import org.ofi4j.emulation.fabric.EmulatedRegion;
import org.ofi4j.emulation.fabric.EndpointBindings;
import org.ofi4j.emulation.fabric.RawAddress;
import org.ofi4j.emulation.link.Link;
import org.ofi4j.emulation.rdm.AtomicArithmetic;
import org.ofi4j.emulation.rdm.RdmEndpoint;
import org.ofi4j.spi.DeviceControl;
import org.ofi4j.spi.EndpointSettings;
import org.ofi4j.spi.Memory;
import org.ofi4j.spi.ProviderCounter;
import org.ofi4j.spi.ProviderDomain;
import org.ofi4j.spi.ProviderEndpoint;
import org.ofi4j.spi.ProviderQueue;
import org.ofi4j.spi.ProviderRegion;

/** A domain of the Java provider: one device, and the fabric's objects on it. */
public final class EmulatedDomain implements ProviderDomain {
    private final Link link;
    private final Device device;
    private final EmulationSettings model;
    private final Capabilities capabilities;
    private final boolean resourceManagement;
    private final List<EmulatedEndpoint> endpoints = new ArrayList<>();
    /** A close can come between an allocation and its registration, and must then release that memory. */
    private final List<Memory> unregistered = new ArrayList<>();

    private boolean closed;

    /** Starts a device on a link, which it closes in the end. */
    public EmulatedDomain(Link link, EmulationSettings model, DomainOptions options) {
        this.link = link;
        this.model = model;
        device = new Device(link, model.generation(), model.reorder(), model.seed(), model.timeout());
        device.limitRegisteredBytes(model.memlock());
        capabilities = model.capabilities(link.description(), options);
        resourceManagement = options.resourceManagement();
    }

    @Override
    public Lock lock() {
        return link.lock();
    }

    @Override
    public Capabilities capabilities() {
        return capabilities;
    }

    /** Its device. */
    public Device device() {
        return device;
    }

    @Override
    public Memory allocate(long size) {
        Memory memory = link.allocate(size);
        locked(() -> {
            if (closed) {
                link.release(memory);
            } else {
                unregistered.add(memory);
            }
        });
        return memory;
    }

    @Override
    public ProviderRegion register(Memory memory, Set<Access> rights) {
        unregistered.remove(memory);
        try {
            return new EmulatedRegion(device, device.register(memory, rights), endpoints);
        } catch (FabricException e) {
            link.release(memory);
            throw e;
        }
    }

    @Override
    public EmulatedQueue openQueue(int size, WaitObject waitObject) {
        return new EmulatedQueue(device, size, waitObject != WaitObject.NONE);
    }

    @Override
    public ProviderCounter openCounter() {
        return new EmulatedCounter(device);
    }

    @Override
    public ProviderEndpoint openEndpoint(
            ProviderQueue transmits,
            ProviderQueue receives,
            Map<OperationKind, ProviderCounter> counters,
            EndpointSettings settings) {
        EndpointBindings bindings =
                new EndpointBindings(endpoints, (EmulatedQueue) transmits, (EmulatedQueue) receives, counters);
        EmulatedEndpoint endpoint = model.direct()
                ? new DirectEndpoint(device, bindings, settings)
                : new RdmEndpoint(device, bindings, settings, resourceManagement, model.partial());
        bindings.bind(endpoint);
        return endpoint;
    }

    @Override
    public int atomicLimit(AtomicOperation operation, AtomicType type) {
        return AtomicArithmetic.limit(operation, type);
    }

    @Override
    public String hostOf(byte[] address) {
        return RawAddress.hostOf(address);
    }

    @Override
    public <T> @Nullable T extension(Class<T> type) {
        if (type == WorkPool.class) {
            return type.cast(device.pool());
        }
        return type == DeviceControl.class ? type.cast(new Control()) : null;
    }

    @Override
    public void close() {
        locked(() -> {
            closed = true;
            unregistered.forEach(link::release);
            unregistered.clear();
            device.close();
        });
    }

    private void locked(Runnable action) {
        link.lock().lock();
        try {
            action.run();
        } finally {
            link.lock().unlock();
        }
    }

    private final class Control implements DeviceControl {
        @Override
        public void hold() {
            locked(() -> device.hold(true));
        }

        @Override
        public void release() {
            locked(() -> device.hold(false));
        }

        @Override
        public void kill() {
            locked(() -> device.stop(false));
        }

        @Override
        public boolean trySilence() {
            locked(() -> device.stop(true));
            return true;
        }

        @Override
        public void timeout(Duration timeout) {
            if (timeout.compareTo(Duration.ofMillis(1)) < 0 || timeout.compareTo(Duration.ofDays(365)) > 0) {
                throw new IllegalArgumentException("a device's timeout is from 1 ms to a year, not " + timeout);
            }
            locked(() -> device.timeout(timeout.toNanos()));
        }
    }
}
