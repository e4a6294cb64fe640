package org.ofi4j.spi;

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
import org.ofi4j.OperationKind;
import org.ofi4j.Scheduler;
import org.ofi4j.WaitObject;

/** One open device. */
public interface ProviderDomain {
    /** The reentrant lock of this domain, and of those objects that have none of their own. Called without it. */
    Lock lock();

    /** What it can do, and which guards the API must apply. Called once, without the lock. */
    Capabilities capabilities();

    /**
     * Says that the caller will take each {@link ProviderQueue#ownLock()}. Called at most once, before anything is
     * opened, and without the lock. A decorator that does not pass it on keeps the whole domain under one lock.
     */
    default void allowQueueLocks() {}

    /** The clock that timeouts are measured by, and where threads come from. Called once, without the lock. */
    default Scheduler scheduler() {
        return Scheduler.system();
    }

    /**
     * Runs a short task once, after some time on the {@link #scheduler()}'s clock, with the given lock held. The task
     * reads state and wakes waits, and drives no transfer.
     *
     * @return what calls it off, if it is not too late
     */
    default Runnable alarm(Lock lock, long nanos, Runnable task) {
        return Alarms.set(lock, nanos, task);
    }

    /** Zeroed memory that {@link #register} accepts, with a page discarder if possible. Called without the lock. */
    default Memory allocate(long size) {
        return Memory.allocate(size);
    }

    /**
     * Takes hold of device memory, so that {@link #register} accepts the {@linkplain Memory#onDevice result} and its
     * slices, also once the program has closed its descriptor. The result's page discarder lets go again. Called
     * without the lock, and only with {@link org.ofi4j.Feature#DEVICE_MEMORY}. A dmabuf is open and long enough. An
     * interface may be one that this domain lacks, so that the provider can say why.
     *
     * <p>Requests name such memory only where an EFA adapter would move all its bytes alone.
     */
    default Memory attach(DeviceMemory memory) {
        throw new FabricException(ErrorCode.EOPNOTSUPP, "this provider cannot register device memory");
    }

    /** Registers memory for local use and for these rights. It must keep the memory reachable until its close. */
    ProviderRegion register(Memory memory, Set<Access> rights);

    /** Opens a completion queue. */
    ProviderQueue openQueue(int size, WaitObject waitObject);

    /** Opens a counter. */
    ProviderCounter openCounter();

    /** Opens and enables an endpoint with an empty table of addresses. The two queues may be the same. */
    ProviderEndpoint openEndpoint(
            ProviderQueue transmits,
            ProviderQueue receives,
            Map<OperationKind, ProviderCounter> counters,
            EndpointSettings settings);

    /** The most elements in one atomic operation, or 0 if it is not offered. */
    default int atomicLimit(AtomicOperation operation, AtomicType type) {
        return 0;
    }

    /** The host in an address, for a person; or nothing. The bytes may be anything. Called with or without the lock. */
    default String hostOf(byte[] address) {
        return "";
    }

    /** An optional part, such as {@link DeviceControl}, or null. */
    default <T> @Nullable T extension(Class<T> type) {
        return null;
    }

    /** Closes it, after all that it made. */
    void close();
}
