package org.ofi4j;

import static java.util.Objects.requireNonNull;

import java.nio.channels.SelectableChannel;
import java.time.Duration;
import org.ofi4j.internal.Checks;
import org.ofi4j.internal.core.CompletionBatch;
import org.ofi4j.internal.core.CompletionRecord;
import org.ofi4j.internal.core.Descriptors;
import org.ofi4j.internal.core.QueueCore;

/**
 * Where operations end. Polling or waiting also drives the transfers of the endpoints that use it.
 *
 * <p>Threads: any; each entry goes to one of them.
 */
public final class CompletionQueue implements AutoCloseable {
    final QueueCore core;

    CompletionQueue(QueueCore core) {
        this.core = core;
    }

    /**
     * Delivers up to {@code limit} entries, and never more than 1024, without waiting. A limit of 0 only drives
     * transfers.
     *
     * @return how many it delivered, errors included
     */
    public int poll(CompletionListener listener, int limit) {
        requireNonNull(listener, "listener");
        Checks.inRange("the limit", limit, 0, Integer.MAX_VALUE);
        int delivered;
        try (CompletionBatch batch = core.poll(limit)) {
            delivered = deliver(batch, listener);
        }
        core.yielder.afterPoll(delivered);
        return delivered;
    }

    private static int deliver(CompletionBatch batch, CompletionListener listener) {
        int calls = 0;
        for (CompletionRecord record = batch.next(); record != null; record = batch.next()) {
            if (record.error == ErrorCode.SUCCESS) {
                listener.onCompletion(Completion.of(record));
            } else {
                listener.onError(Completion.of(record));
            }
            calls++;
        }
        return calls;
    }

    /**
     * Like {@link #poll}, but sleeps until there is an entry. A negative timeout never ends.
     *
     * @return how many it delivered: 0 after the timeout, a {@link #signal()} or a close
     * @throws FabricException with ENOSYS if the queue has {@link WaitObject#NONE}
     */
    public int await(CompletionListener listener, int limit, Duration timeout) throws InterruptedException {
        return await(listener, limit, 1, timeout);
    }

    /**
     * Like {@link #await(CompletionListener, int, Duration)}, but sleeps until there are {@code threshold} entries, or
     * {@code limit} if that is less. A timeout, a signal or an error entry ends it with those that it has.
     */
    public int await(CompletionListener listener, int limit, int threshold, Duration timeout)
            throws InterruptedException {
        requireNonNull(listener, "listener");
        Checks.inRange("the limit of a wait", limit, 1, Integer.MAX_VALUE);
        Checks.inRange("the threshold", threshold, 1, Integer.MAX_VALUE);
        long deadlineNanos = core.domain.scheduler.nanoTime() + Checks.nanos(timeout);
        while (true) {
            try (CompletionBatch batch = core.await(limit, threshold, deadlineNanos)) {
                int delivered = deliver(batch, listener);
                if (delivered > 0 || batch.cutShort) { // Otherwise all its entries were those of closed endpoints.
                    return delivered;
                }
            }
        }
    }

    /**
     * Ends one wait, which returns as on a timeout. If nobody waits, it ends the next wait that would sleep.
     *
     * @throws FabricException with EINVAL if the queue has {@link WaitObject#NONE}
     */
    public void signal() {
        core.signal();
    }

    /**
     * A non-blocking channel for a selector. It becomes readable as {@link #tryWait()} describes. The queue reads and
     * closes it.
     *
     * @throws FabricException with ENODATA if the queue has no descriptor
     */
    public SelectableChannel descriptor() {
        return core.descriptor();
    }

    /**
     * The operating system's number for the {@link #descriptor()}, for epoll or io_uring. Only wait on it: the queue
     * reads it, and closes it when the queue closes.
     *
     * @throws FabricException with ENODATA if the queue has no descriptor, or with EOPNOTSUPP if the JVM hides it
     */
    public int rawDescriptor() {
        return Descriptors.numberOf(descriptor());
    }

    /**
     * Tells whether it is safe to sleep on the {@link #descriptor()}; false means that entries wait, so poll. After
     * true, transfers go on in the background, and the descriptor becomes readable when there is an entry or a signal,
     * or when a refused post may pass.
     *
     * @throws FabricException with EINVAL if the queue has {@link WaitObject#NONE}
     */
    public boolean tryWait() {
        return tryWait(() -> {});
    }

    /**
     * Like {@link #tryWait()}, and after true also calls {@code onReady} once, on a thread of the queue's. It replaces
     * a callback that has not run yet, and should only hand the news to an event loop.
     */
    public boolean tryWait(Runnable onReady) {
        return core.tryWait(requireNonNull(onReady, "onReady"));
    }

    /**
     * Closes it and ends all waits on it. It may be repeated.
     *
     * @throws FabricException with EBUSY if an open endpoint uses it; it then stays usable
     */
    @Override
    public void close() {
        core.close();
    }
}
