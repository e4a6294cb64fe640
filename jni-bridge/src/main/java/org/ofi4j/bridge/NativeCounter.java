package org.ofi4j.bridge;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.LockSupport;
import org.ofi4j.ErrorCode;
import org.ofi4j.WaitObject;
import org.ofi4j.spi.ProviderCounter;
import org.ofi4j.spi.QueueLock;

/**
 * A completion counter. With guards on it is awaited by reading between short sleeps, because EFA's own wait deadlocks
 * in a thread-safe domain, and otherwise can report success below the threshold.
 */
final class NativeCounter implements ProviderCounter {
    private static final int RAW_SLICE_MS = 100;
    private static final long PAUSE_NANOS = TimeUnit.MICROSECONDS.toNanos(100);

    final long handle;

    /** The queues whose entries the shim counts as it reads them, once for each kind of each endpoint. */
    final List<NativeQueue> countedQueues = new ArrayList<>();

    private final NativeDomain domain;
    private final QueueLock lock;
    private final Condition changed;

    /** The threads inside libfabric's own wait. */
    private final AtomicInteger sleepers = new AtomicInteger();

    private long wakes;
    private boolean closed;

    NativeCounter(NativeDomain domain) {
        this.domain = domain;
        lock = domain.newLock();
        changed = lock.newCondition();
        WaitObject waitObject = domain.settings.guarded() ? WaitObject.NONE : WaitObject.ANY;
        handle = ShimResults.check(Shim.counterOpen(domain.handle, waitObject.ordinal()), "open a counter");
    }

    @Override
    public QueueLock ownLock() {
        return lock;
    }

    @Override
    public long read(boolean errors) {
        domain.flushBatches(); // libfabric reads the queues of its endpoints.
        domain.driveChains(null);
        domain.subdomains.driveBeside(null);
        for (int i = 0; i < countedQueues.size(); i++) {
            countedQueues.get(i).readAhead();
        }
        return Shim.counterRead(handle, Shim.bit(errors));
    }

    @Override
    public void add(boolean errors, long amount) {
        afterChange(Shim.counterAdd(handle, Shim.bit(errors), amount));
    }

    @Override
    public void set(boolean errors, long value) {
        afterChange(Shim.counterSet(handle, Shim.bit(errors), value));
    }

    private void afterChange(int result) {
        if (result < 0) {
            throw ShimResults.failure(result, "change the counter");
        }
        changed.signalAll();
    }

    @Override
    public ErrorCode await(long threshold, long failures, long nanos) throws InterruptedException {
        long start = System.nanoTime();
        long wakesBefore = wakes;
        while (!closed) {
            if (read(false) >= threshold) {
                return ErrorCode.SUCCESS;
            }
            if (read(true) != failures) {
                return ErrorCode.EAVAIL;
            }
            long waitedNanos = System.nanoTime() - start;
            if (waitedNanos >= nanos || wakes != wakesBefore) {
                break;
            }
            if (domain.settings.guarded()) {
                changed.awaitNanos(BackoffSchedule.between(waitedNanos, nanos - waitedNanos));
            } else if (block(threshold, nanos - waitedNanos)) {
                return ErrorCode.SUCCESS;
            }
        }
        return ErrorCode.ETIMEDOUT;
    }

    @Override
    public void wake() {
        wakes++;
        changed.signalAll();
    }

    /** Whether libfabric's own wait says that the threshold is reached. */
    private boolean block(long threshold, long nanos) throws InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        int milliseconds = (int) Math.min(RAW_SLICE_MS, TimeUnit.NANOSECONDS.toMillis(nanos) + 1);
        sleepers.incrementAndGet();
        int holds = lock.unlockFully();
        try {
            return Shim.counterWait(handle, threshold, milliseconds) == 0;
        } finally {
            sleepers.decrementAndGet();
            lock.relock(holds);
        }
    }

    /** libfabric has no call that ends a counter's wait, so this waits for the end of their slices. */
    void outwaitSleepers() {
        while (sleepers.get() > 0) {
            LockSupport.parkNanos(PAUSE_NANOS);
        }
    }

    @Override
    public void close() {
        domain.quiesce();
        closed = true;
        changed.signalAll();
        domain.counters.remove(this);
        ShimResults.warnIfFailed(Shim.counterClose(handle), "close a counter");
        domain.pollLists.forget(this);
    }
}
