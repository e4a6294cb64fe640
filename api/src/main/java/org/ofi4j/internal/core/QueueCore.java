package org.ofi4j.internal.core;

import java.nio.channels.SelectableChannel;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.Statistic;
import org.ofi4j.WaitObject;
import org.ofi4j.internal.Checks;
import org.ofi4j.internal.Locks;
import org.ofi4j.spi.ProviderQueue;

/** A completion queue. It owns the lock, the slots, the statistics and the clock of the operations that end in it. */
public final class QueueCore extends Pollable {
    /** A drain stops here, so that peers that keep writing cannot prolong it. */
    private static final int MAX_DRAINED_ENTRIES = 1 << 22;

    public final SpinYielder yielder;

    final ProviderQueue provider;
    final SlotTable slots = new SlotTable(this);
    final Watchdog watchdog = new Watchdog(this);
    /** Completions that have left the provider but are not delivered yet. */
    final ArrayDeque<CompletionRecord> backlog = new ArrayDeque<>();
    /** The endpoints whose receives end here. */
    final List<EndpointCore> receivers = new ArrayList<>();
    /* The two counts that each operation raises. */
    long posts;
    long completions;

    /** The counts of the other statistics that are events. */
    private final long[] events = new long[Statistic.values().length];

    private final WaitObject waitObject;
    private final CompletionBatch firstBatch = new CompletionBatch(this);
    /** Endpoints whose post was refused since the event loop was last woken. */
    private final List<EndpointCore> refused = new ArrayList<>();

    private @Nullable EventLoopNotifier notifier;
    /** The notifier took a signal that is meant for the next wait. */
    private boolean signalled;

    QueueCore(DomainCore domain, ProviderQueue provider, WaitObject waitObject) {
        super(domain, provider.ownLock());
        this.provider = domain.leaks.add(provider, lock, "");
        this.waitObject = waitObject;
        yielder = new SpinYielder(domain.timing.simulated);
    }

    /** Takes up to {@code limit} completions without waiting. The caller reads and closes the batch. */
    public CompletionBatch poll(int limit) {
        lock.lock();
        try {
            return pollLocked(limit);
        } finally {
            lock.unlock();
        }
    }

    /** Like {@link #poll}, for a caller that holds the lock. */
    public CompletionBatch pollLocked(int limit) {
        beginCall();
        CompletionBatch batch = beginBatch(limit);
        try {
            fill(batch);
            return batch;
        } catch (RuntimeException | Error e) {
            batch.close();
            throw e;
        }
    }

    private void fill(CompletionBatch batch) {
        doHousekeepingIfDue();
        batch.takeBacklog();
        int asked;
        do {
            // The provider's count includes entries that no listener sees, such as those of silent operations.
            asked = batch.room();
        } while (provider.poll(batch, asked) == asked && batch.room() > 0);
    }

    /** Like {@link #poll}, but sleeps until there are {@code threshold} completions, an error or the deadline. */
    public CompletionBatch await(int limit, int threshold, long deadlineNanos) throws InterruptedException {
        lock.lockInterruptibly();
        try {
            beginCall();
            CompletionBatch batch = beginBatch(limit);
            try {
                batch.cutShort = !fillBy(deadlineNanos, batch, Math.min(threshold, batch.room()));
                return batch;
            } catch (InterruptedException | RuntimeException | Error e) {
                batch.close();
                throw e;
            }
        } finally {
            lock.unlock();
        }
    }

    /** Waits for entries. It returns false if a timeout, a signal or a close ended the wait. */
    private boolean fillBy(long deadlineNanos, CompletionBatch batch, int threshold) throws InterruptedException {
        for (boolean late = false; !closed; ) {
            doHousekeepingIfDue();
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
            long leftNanos = deadlineNanos - domain.scheduler.nanoTime();
            late = leftNanos <= 0;
            if (provider.await(batch, batch.room(), Math.max(leftNanos, 0))) {
                return false;
            }
        }
        return false;
    }

    public void signal() {
        Locks.run(lock, () -> {
            requireOpen();
            provider.signal();
        });
    }

    public SelectableChannel descriptor() {
        return Locks.call(lock, () -> {
            requireOpen();
            if (waitObject == WaitObject.NONE || !provider.hasDescriptor()) {
                throw new FabricException(
                        ErrorCode.ENODATA, "this queue has no descriptor: open it with WaitObject.DESCRIPTOR");
            }
            return notifier().descriptor();
        });
    }

    /** Unless completions wait, has the event loop woken at the next reason, and returns true. */
    public boolean tryWait(Runnable onReady) {
        lock.lock();
        try {
            beginCall();
            if (waitObject == WaitObject.NONE) {
                throw new FabricException(ErrorCode.EINVAL, ProviderQueue.NO_WAIT_OBJECT);
            }
            if (backlog.isEmpty()) {
                drain(1);
            }
            if (backlog.isEmpty()) {
                notifier().arm(onReady);
            }
            return backlog.isEmpty();
        } finally {
            lock.unlock();
        }
    }

    /** The notifier's wait. It returns, with its entry in the backlog, when the event loop has a reason to wake. */
    void awaitReadiness() throws InterruptedException {
        try (CompletionBatch batch = beginBatch(0)) {
            boolean retry = false;
            doHousekeepingIfDue();
            while (!closed && backlog.isEmpty() && !retry) {
                // A provider can refuse a post for a reason that ends without an entry, such as a handshake.
                retry = !refused.isEmpty();
                refused.clear();
                if (provider.await(batch, 1, retry ? TimeUnit.MILLISECONDS.toNanos(1) : Checks.ENDLESS_NANOS)) {
                    signalled = true;
                    break;
                }
                doHousekeepingIfDue();
            }
            announceBacklog();
        }
    }

    /** An endpoint no longer waits to repeat a refused post. */
    void noteAcceptance(EndpointCore endpoint) {
        refused.remove(endpoint);
    }

    void noteRefusal(EndpointCore endpoint) {
        if (!refused.contains(endpoint)) {
            refused.add(endpoint);
            if (notifier != null) {
                provider.wake();
            }
        }
    }

    /** Counts an event other than a post or a success. The caller holds the lock. */
    public void count(Statistic statistic) {
        events[statistic.ordinal()]++;
    }

    long counted(Statistic statistic) {
        return switch (statistic) {
            case POSTS -> posts;
            case COMPLETIONS -> completions;
            default -> events[statistic.ordinal()];
        };
    }

    /** Moves all that the provider holds to the backlog. */
    void drain() {
        drain(MAX_DRAINED_ENTRIES);
    }

    private void drain(int wanted) {
        try (CompletionBatch batch = beginBatch(0)) {
            int seen = 0;
            for (int step = 1; step > 0 && seen < MAX_DRAINED_ENTRIES && backlog.size() < wanted; seen += step) {
                step = provider.drain(batch, Math.min(wanted, CompletionBatch.MAX_COMPLETIONS));
            }
        } finally {
            announceBacklog();
        }
    }

    /** Makes threads that sleep in the provider look at the backlog. */
    void announceBacklog() {
        if (!closed && (signalled || !backlog.isEmpty())) {
            provider.wake();
        }
    }

    private CompletionBatch beginBatch(int limit) {
        CompletionBatch batch = firstBatch;
        while (!batch.tryBegin(limit)) {
            batch = batch.other();
        }
        return batch;
    }

    private EventLoopNotifier notifier() {
        if (notifier == null) {
            notifier = new EventLoopNotifier(this);
        }
        return notifier;
    }

    @Override
    String noun() {
        return "completion queue";
    }

    @Override
    void wake() {
        provider.wake();
    }

    @Override
    void release() {
        domain.leaks.close(provider);
        domain.queues.remove(this);
        Arrays.setAll(domain.pastEvents, i -> domain.pastEvents[i] + counted(Statistic.values()[i]));
        watchdog.stop();
        slots.close();
        backlog.clear();
        if (notifier != null) {
            notifier.closePipe();
        }
    }
}
