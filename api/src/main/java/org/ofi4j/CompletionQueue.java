package org.ofi4j;

import static java.util.Objects.requireNonNull;

import java.nio.channels.SelectableChannel;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.ofi4j.spi.ProviderQueue;

/**
 * Where operations end. Polling or waiting also drives the transfers of the endpoints that use it.
 *
 * <p>Threads: any; each entry goes to one of them.
 */
public final class CompletionQueue implements AutoCloseable {
    /** A drain stops here, so that peers that keep writing cannot prolong it. */
    private static final int MOST_DRAINED = 1 << 22;

    /** Entries that have left the provider but are not delivered yet. */
    final ArrayDeque<Completion> backlog = new ArrayDeque<>();

    final List<Endpoint> receivers = new ArrayList<>();
    int users;

    private final Domain domain;
    private final ProviderQueue provider;
    private final WaitObject waitObject;
    private final List<Batch> batches = new ArrayList<>();
    /** Endpoints whose post was refused since the watcher last woke the event loop. */
    private final List<Endpoint> refused = new ArrayList<>();

    private @Nullable Watcher watcher;
    /** The watcher took a signal that is meant for the next wait. */
    private boolean signalled;

    private boolean sweepDue;
    private boolean closed;

    CompletionQueue(Domain domain, int size, WaitObject waitObject) {
        this.domain = domain;
        this.waitObject = waitObject;
        provider = domain.remains.add(domain.provider.openQueue(size, waitObject), "");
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
        Batch batch = null;
        try {
            domain.lock.lock();
            try {
                requireOpen();
                domain.watchdog.noteCall();
                batch = beginBatch(limit);
                fill(batch);
            } finally {
                domain.lock.unlock();
            }
            return batch.deliver(listener);
        } finally {
            if (batch != null) {
                batch.end();
            }
        }
    }

    private void fill(Batch batch) {
        sweepIfDue();
        batch.takeBacklog();
        int asked;
        do {
            // The provider's count includes entries that no listener sees, such as those of silent operations.
            asked = batch.room();
        } while (provider.poll(batch, asked) == asked && batch.room() > 0);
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
        long deadline = domain.scheduler().nanoTime() + Checks.nanos(timeout);
        while (true) {
            Batch batch = null;
            try {
                boolean filled;
                domain.lock.lockInterruptibly();
                try {
                    requireOpen();
                    domain.watchdog.noteCall();
                    batch = beginBatch(limit);
                    filled = fillBy(deadline, batch, Math.min(threshold, batch.room()));
                } finally {
                    domain.lock.unlock();
                }
                int delivered = batch.deliver(listener);
                if (delivered > 0 || !filled) { // Otherwise all its entries were those of closed endpoints.
                    return delivered;
                }
            } finally {
                if (batch != null) {
                    batch.end();
                }
            }
        }
    }

    /** Waits for entries. It returns false if a timeout, a signal or a close ended the wait. */
    private boolean fillBy(long deadline, Batch batch, int threshold) throws InterruptedException {
        for (boolean late = false; !closed; ) {
            sweepIfDue();
            batch.takeBacklog();
            if (batch.count >= threshold || batch.hasError) {
                return true;
            }
            if (late) {
                return false;
            }
            if (signalled) {
                fill(batch);
                signalled = batch.count >= threshold;
                return signalled;
            }
            long left = deadline - domain.scheduler().nanoTime();
            late = left <= 0;
            if (provider.await(batch, batch.room(), Math.max(left, 0))) {
                return false;
            }
        }
        return false;
    }

    /**
     * Ends one wait, which returns as on a timeout. If nobody waits, it ends the next wait that would sleep.
     *
     * @throws FabricException with EINVAL if the queue has {@link WaitObject#NONE}
     */
    public void signal() {
        domain.locked(() -> {
            requireOpen();
            provider.signal();
        });
    }

    /**
     * A non-blocking channel for a selector. It becomes readable as {@link #tryWait()} describes. The queue reads and
     * closes it.
     *
     * @throws FabricException with ENODATA if the queue has no descriptor
     */
    public SelectableChannel descriptor() {
        return domain.locked(() -> {
            requireOpen();
            if (waitObject == WaitObject.NONE || !provider.hasDescriptor()) {
                throw new FabricException(
                        ErrorCode.ENODATA, "this queue has no descriptor: open it with WaitObject.DESCRIPTOR");
            }
            return watcher().descriptor();
        });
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
        requireNonNull(onReady, "onReady");
        domain.lock.lock();
        try {
            requireOpen();
            if (waitObject == WaitObject.NONE) {
                throw new FabricException(ErrorCode.EINVAL, ProviderQueue.NO_WAIT_OBJECT);
            }
            domain.watchdog.noteCall();
            if (backlog.isEmpty()) {
                drain(1);
            }
            if (backlog.isEmpty()) {
                watcher().arm(onReady);
            }
            return backlog.isEmpty();
        } finally {
            domain.lock.unlock();
        }
    }

    /**
     * Closes it and ends all waits on it. It may be repeated.
     *
     * @throws FabricException with EBUSY if an open endpoint uses it; it then stays usable
     */
    @Override
    public void close() {
        domain.locked(() -> {
            if (closed) {
                return;
            }
            if (users > 0) {
                throw new FabricException(ErrorCode.EBUSY, "an open endpoint uses this queue: close that first");
            }
            closed = true;
            provider.close();
            domain.remains.remove(provider);
            backlog.clear();
            domain.queues.remove(this);
            if (watcher != null) {
                watcher.close();
            }
        });
    }

    /** The watcher's wait. It returns, with its entry in the backlog, when the event loop has a reason to wake. */
    void awaitNews() throws InterruptedException {
        Batch batch = beginBatch(0);
        try {
            boolean retry = false;
            sweepIfDue();
            while (!closed && backlog.isEmpty() && !retry) {
                // A provider can refuse a post for a reason that ends without an entry, such as a handshake.
                retry = !refused.isEmpty();
                refused.clear();
                if (provider.await(batch, 1, Checks.nanos(Duration.ofMillis(retry ? 1 : -1)))) {
                    signalled = true;
                    break;
                }
                sweepIfDue();
            }
            announceBacklog();
        } finally {
            batch.end();
        }
    }

    /** Makes the next poll, or a wait that is under way, do the {@link Watchdog}'s work. */
    void askForSweep() {
        sweepDue = true;
        provider.wake();
    }

    /** Like {@link #askForSweep}, from within a poll, where the provider cannot be called. */
    void sweepAtNextPoll() {
        sweepDue = true;
    }

    private void sweepIfDue() {
        if (sweepDue) {
            sweepDue = false;
            domain.watchdog.sweep(this);
        }
    }

    /** An endpoint no longer waits to repeat a refused post. */
    void noteAcceptance(Endpoint endpoint) {
        refused.remove(endpoint);
    }

    void noteRefusal(Endpoint endpoint) {
        if (!refused.contains(endpoint)) {
            refused.add(endpoint);
            if (watcher != null) {
                provider.wake();
            }
        }
    }

    /** Moves all that the provider holds to the backlog. */
    void drain() {
        drain(MOST_DRAINED);
    }

    private void drain(int wanted) {
        Batch batch = beginBatch(0);
        try {
            int seen = 0;
            for (int step = 1; step > 0 && seen < MOST_DRAINED && backlog.size() < wanted; seen += step) {
                step = provider.drain(batch, Math.min(wanted, Batch.LARGEST));
            }
        } finally {
            batch.end();
            announceBacklog();
        }
    }

    /** Makes threads that sleep in the provider look at the backlog. */
    void announceBacklog() {
        if (!closed && (signalled || !backlog.isEmpty())) {
            provider.wake();
        }
    }

    ProviderQueue providerIn(Domain owner) {
        owner.requireOwn(domain, "queue");
        requireOpen();
        return provider;
    }

    private Batch beginBatch(int limit) {
        for (int i = 0; ; i++) {
            if (i == batches.size()) {
                batches.add(new Batch(domain, this));
            }
            if (batches.get(i).tryBegin(limit)) {
                return batches.get(i);
            }
        }
    }

    private Watcher watcher() {
        if (watcher == null) {
            watcher = new Watcher(domain, this);
        }
        return watcher;
    }

    private void requireOpen() {
        if (closed) {
            throw Checks.closed("completion queue");
        }
    }
}
