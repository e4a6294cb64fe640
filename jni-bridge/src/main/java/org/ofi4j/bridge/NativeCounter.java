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

/**
 * A completion counter. With guards on it is awaited by reading between naps, because EFA's own wait deadlocks in
 * a thread-safe domain, and otherwise can report success below the threshold.
 */
final class NativeCounter implements ProviderCounter {
    private static final int RAW_SLICE_MS = 100;
    private static final long PAUSE = TimeUnit.MICROSECONDS.toNanos(100);

    final long handle;

    /** The queues whose entries the shim counts as it reads them, once for each kind of each endpoint. */
    final List<NativeQueue> feeders = new ArrayList<>();

    private final NativeDomain domain;
    private final Condition changed;

    /** The threads inside libfabric's own wait. */
    private final AtomicInteger sleepers = new AtomicInteger();

    private long wakes;
    private boolean closed;

    NativeCounter(NativeDomain domain) {
        this.domain = domain;
        changed = domain.lock.newCondition();
        WaitObject waitObject = domain.settings.guarded() ? WaitObject.NONE : WaitObject.ANY;
        handle = Results.check(Shim.counterOpen(domain.handle, waitObject.ordinal()), "open a counter");
    }

    @Override
    public long read(boolean errors) {
        domain.beforeRead();
        domain.driveChains(null);
        for (int i = 0; i < feeders.size(); i++) {
            feeders.get(i).readAhead();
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
            throw Results.failure(result, "change the counter");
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
            long waited = System.nanoTime() - start;
            if (waited >= nanos || wakes != wakesBefore) {
                break;
            }
            if (domain.settings.guarded()) {
                changed.awaitNanos(Naps.between(waited, nanos - waited));
            } else if (block(threshold, nanos - waited)) {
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
        int holds = domain.unlockFully();
        try {
            return Shim.counterWait(handle, threshold, milliseconds) == 0;
        } finally {
            sleepers.decrementAndGet();
            domain.relock(holds);
        }
    }

    /** libfabric has no call that ends a counter's wait, so this waits for the end of their slices. */
    void outwaitSleepers() {
        while (sleepers.get() > 0) {
            LockSupport.parkNanos(PAUSE);
        }
    }

    @Override
    public void close() {
        domain.quiesce();
        closed = true;
        changed.signalAll();
        domain.counters.remove(this);
        Results.warnIfFailed(Shim.counterClose(handle), "close a counter");
        domain.pollLists.forget(this);
    }
}
