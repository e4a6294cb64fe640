package org.ofi4j.conformance.faulty;

import java.util.EnumMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.Lock;
import org.ofi4j.Access;
import org.ofi4j.AtomicOperation;
import org.ofi4j.AtomicType;
import org.ofi4j.Capabilities;
import org.ofi4j.DeviceMemory;
import org.ofi4j.ErrorCode;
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

/** A domain whose objects pass their calls through a fault. */
record FaultyDomain(ProviderDomain real, Fault fault) implements ProviderDomain {
    @Override
    public Lock lock() {
        return real.lock();
    }

    @Override
    public Capabilities capabilities() {
        return fault.capabilities(real.capabilities());
    }

    @Override
    public Scheduler scheduler() {
        return real.scheduler();
    }

    @Override
    public Runnable alarm(Lock lock, long nanos, Runnable task) {
        return real.alarm(lock, nanos, task);
    }

    @Override
    public Memory allocate(long size) {
        return real.allocate(size);
    }

    @Override
    public Memory attach(DeviceMemory memory) {
        return fault.attach(real, memory);
    }

    @Override
    public ProviderRegion register(Memory memory, Set<Access> rights) {
        return new FaultyRegion(fault.register(real, memory, rights), memory, rights, fault);
    }

    @Override
    public ProviderQueue openQueue(int size, WaitObject waitObject) {
        fault.beforeOpenQueue(size);
        return new FaultyQueue(real.openQueue(size, waitObject), fault);
    }

    @Override
    public ProviderCounter openCounter() {
        return new FaultyCounter(real.openCounter(), fault);
    }

    @Override
    public ProviderEndpoint openEndpoint(
            ProviderQueue transmits,
            ProviderQueue receives,
            Map<OperationKind, ProviderCounter> counters,
            EndpointSettings settings) {
        FaultyQueue out = (FaultyQueue) transmits;
        FaultyQueue in = (FaultyQueue) receives;
        Map<OperationKind, ProviderCounter> bare = new EnumMap<>(OperationKind.class);
        counters.forEach((kind, counter) -> bare.put(kind, ((FaultyCounter) counter).real));
        fault.settings(settings);
        return new FaultyEndpoint(real.openEndpoint(out.real, in.real, bare, settings), out, in, fault);
    }

    @Override
    public int atomicLimit(AtomicOperation operation, AtomicType type) {
        return real.atomicLimit(operation, type);
    }

    @Override
    public <T> T extension(Class<T> type) {
        return real.extension(type);
    }

    @Override
    public void close() {
        real.close();
    }

    private record FaultyCounter(ProviderCounter real, Fault fault) implements ProviderCounter {
        @Override
        public long read(boolean errors) {
            return fault.read(real, errors);
        }

        @Override
        public void add(boolean errors, long amount) {
            real.add(errors, amount);
        }

        @Override
        public void set(boolean errors, long value) {
            real.set(errors, value);
        }

        @Override
        public ErrorCode await(long threshold, long failures, long nanos) throws InterruptedException {
            return fault.awaitCount(real, threshold, failures, nanos);
        }

        @Override
        public void close() {
            real.close();
        }
    }
}
