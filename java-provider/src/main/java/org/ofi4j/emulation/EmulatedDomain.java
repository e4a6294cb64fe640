package org.ofi4j.emulation;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.Lock;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Access;
import org.ofi4j.AtomicOperation;
import org.ofi4j.AtomicType;
import org.ofi4j.Capabilities;
import org.ofi4j.DeviceMemory;
import org.ofi4j.DomainOptions;
import org.ofi4j.FabricException;
import org.ofi4j.OperationKind;
import org.ofi4j.WaitObject;
import org.ofi4j.emulation.device.Device;
import org.ofi4j.emulation.device.ProtectionDomain;
import org.ofi4j.emulation.device.ReorderStage;
import org.ofi4j.emulation.direct.DirectEndpoint;
import org.ofi4j.emulation.fabric.DeviceSet;
import org.ofi4j.emulation.fabric.EmulatedCounter;
import org.ofi4j.emulation.fabric.EmulatedEndpoint;
import org.ofi4j.emulation.fabric.EmulatedQueue;
import org.ofi4j.emulation.fabric.EmulatedRegion;
import org.ofi4j.emulation.fabric.EndpointBindings;
import org.ofi4j.emulation.fabric.RawAddress;
import org.ofi4j.emulation.link.LinkFactory;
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

/** A domain of the Java provider: its memory keys, its devices, and the fabric's objects on them. */
public class EmulatedDomain implements ProviderDomain {
    protected final DeviceSet devices;

    private final LinkFactory links;
    private final ProtectionDomain protectionDomain;
    private final EmulationSettings settings;
    private final Capabilities capabilities;
    private final boolean resourceManagement;
    /** A close can come between an allocation and its registration, and must then release that memory. */
    private final List<Memory> unregistered = new ArrayList<>();

    private boolean closed;

    public EmulatedDomain(LinkFactory links, EmulationSettings settings, DomainOptions options) {
        this.links = links;
        this.settings = settings;
        capabilities = settings.capabilities(links.description(), options);
        resourceManagement = options.resourceManagement();
        protectionDomain = new ProtectionDomain(links, settings.memlockBytes());
        long seed = settings.simulated() ? links.randomLong() : settings.seed();
        devices = new DeviceSet(links, capabilities.guards().isEmpty(), (link, index) -> {
            ReorderStage reorder = new ReorderStage(settings.reorder(), seed + index, settings.simulated());
            return new Device(protectionDomain, index, link, settings.generation(), reorder);
        });
        devices.configure(
                "timeout", device -> device.setTimeout(settings.timeout().toNanos()));
    }

    @Override
    public Lock lock() {
        return devices.lock;
    }

    @Override
    public Capabilities capabilities() {
        return capabilities;
    }

    @Override
    public Memory allocate(long size) {
        Memory memory = links.allocate(size);
        devices.locked(() -> {
            if (closed) {
                links.release(memory);
            } else {
                unregistered.add(memory);
            }
        });
        return memory;
    }

    @Override
    public Memory attach(DeviceMemory memory) {
        return EmulatedDeviceMemory.attach(memory);
    }

    @Override
    public ProviderRegion register(Memory given, Set<Access> rights) {
        Memory memory = EmulatedDeviceMemory.bytesOf(given);
        unregistered.remove(memory);
        try {
            return new EmulatedRegion(protectionDomain.register(memory, rights), protectionDomain, devices);
        } catch (FabricException e) {
            links.release(memory);
            throw e;
        }
    }

    @Override
    public ProviderQueue openQueue(int size, WaitObject waitObject) {
        return new EmulatedQueue(devices, size, waitObject != WaitObject.NONE);
    }

    @Override
    public ProviderCounter openCounter() {
        return new EmulatedCounter(devices);
    }

    @Override
    public ProviderEndpoint openEndpoint(
            ProviderQueue transmits,
            ProviderQueue receives,
            Map<OperationKind, ProviderCounter> counters,
            EndpointSettings endpointSettings) {
        EndpointBindings bindings =
                new EndpointBindings(devices, (EmulatedQueue) transmits, (EmulatedQueue) receives, counters);
        EmulatedEndpoint endpoint = settings.direct()
                ? new DirectEndpoint(bindings, endpointSettings)
                : new RdmEndpoint(bindings, endpointSettings, resourceManagement, settings.partial());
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
        return type == DeviceControl.class ? type.cast(new Control()) : null;
    }

    @Override
    public void close() {
        devices.locked(() -> {
            closed = true;
            unregistered.forEach(links::release);
            unregistered.clear();
            devices.forEach(Device::close);
        });
    }

    private final class Control implements DeviceControl {
        private void configure(String name, Consumer<Device> setting) {
            devices.locked(() -> devices.configure(name, setting));
        }

        @Override
        public void hold() {
            configure("hold", device -> device.hold(true));
        }

        @Override
        public void release() {
            configure("hold", device -> device.hold(false));
        }

        @Override
        public void kill() {
            configure("stop", device -> device.stop(false));
        }

        @Override
        public boolean trySilence() {
            configure("stop", device -> device.stop(true));
            return true;
        }

        @Override
        public void timeout(Duration timeout) {
            if (timeout.compareTo(Duration.ofMillis(1)) < 0 || timeout.compareTo(Duration.ofDays(365)) > 0) {
                throw new IllegalArgumentException("a device's timeout is from 1 ms to a year, not " + timeout);
            }
            configure("timeout", device -> device.setTimeout(timeout.toNanos()));
        }
    }
}
