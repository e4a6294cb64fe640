package org.ofi4j.spi;

import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A completion queue. A sink may change the entry that it is given, and keeps no reference to it. */
public interface ProviderQueue {
    /** The message for a wait or a signal on a queue that cannot be awaited. */
    String NO_WAIT_OBJECT = "this queue has no wait object: poll it, or open it with WaitObject.ANY";

    /**
     * The lock of this queue and of its endpoints, always the same; or null if {@link ProviderDomain#lock()} is.
     * Several queues may share one. A provider gives one for all its queues and counters or for none, and none unless
     * it was told {@link ProviderDomain#allowQueueLocks()}.
     */
    default @Nullable QueueLock ownLock() {
        return null;
    }

    /** Drives transfers, gives the sink up to {@code limit} entries, and returns how many. The limit may be 0. */
    int poll(Consumer<Entry> sink, int limit);

    /** Like {@link #poll}, but from within another call, such as a close, which must not fail. */
    default int drain(Consumer<Entry> sink, int limit) {
        return poll(sink, limit);
    }

    /**
     * Like {@link #poll}, but if there is no entry it sleeps, without the lock, for up to {@code nanos}. It may return
     * early with none, and does after {@link #wake()} and {@link #close()}. Any number of threads may wait.
     *
     * @return whether it took a {@link #signal()}, which it does only if it gave no entry
     * @throws org.ofi4j.FabricException with ENOSYS if the queue has no wait object
     */
    boolean await(Consumer<Entry> sink, int limit, long nanos) throws InterruptedException;

    /**
     * Ends one wait, now or the next that would sleep.
     *
     * @throws org.ofi4j.FabricException with EINVAL if the queue has no wait object
     */
    void signal();

    /** Makes all waits that are under way return. It is not remembered, and never fails. */
    void wake();

    /** Whether the target lets an event loop wait for this queue. */
    boolean hasDescriptor();

    /** Closes it. */
    void close();
}
