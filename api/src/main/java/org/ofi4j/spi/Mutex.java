package org.ofi4j.spi;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The reentrant mutex inside a {@link QueueLock}. Its value counts its owner's holds.
 *
 * <p>Unlike the JDK's locks, its release has no fence, which would wait for each cache line that a post has written to
 * shared memory. So a release can miss a thread that is just beginning to wait, and that thread's sleeps are timed.
 */
@SuppressWarnings("serial") // It is never serialised.
final class Mutex extends AtomicInteger {
    /** The value while it is taken and has no owner: for a moment in each acquisition, and for good once replaced. */
    private static final int OWNERLESS = -1;

    private static final int SPINS = 64;
    private static final long MIN_SLEEP_NANOS = 50_000;
    private static final long MAX_SLEEP_NANOS = 50_000_000;
    private static final AtomicLong SERIALS = new AtomicLong();

    final long serial = SERIALS.incrementAndGet();

    /** The older mutex that has taken its place. */
    volatile @Nullable Mutex replacement;

    private final Queue<Thread> sleepers = new ConcurrentLinkedQueue<>();
    private volatile boolean wakeWanted;

    /** It counts only while the value is above 0. It stays after a release, which spares the collector's barrier. */
    private @Nullable Thread owner;

    @SuppressWarnings("ReferenceEquality")
    boolean tryAcquire() {
        if (!compareAndSet(0, OWNERLESS)) {
            return tryReenter();
        }
        if (owner != Thread.currentThread()) {
            owner = Thread.currentThread();
        }
        lazySet(1);
        return true;
    }

    private boolean tryReenter() {
        boolean held = isHeldByCurrentThread();
        if (held) {
            lazySet(get() + 1);
        }
        return held;
    }

    /** Gives up after the time, when the thread is interrupted, or when this mutex is replaced. */
    boolean tryAcquireWithin(long timeoutNanos) {
        boolean taken = tryAcquire();
        for (int left = timeoutNanos > 0 ? SPINS : 0; !taken && left > 0; left--) {
            Thread.onSpinWait();
            taken = get() == 0 && tryAcquire();
        }
        return taken || (timeoutNanos > 0 && sleepToAcquire(timeoutNanos));
    }

    private boolean sleepToAcquire(long timeoutNanos) {
        Thread self = Thread.currentThread();
        long startNanos = System.nanoTime();
        sleepers.add(self);
        try {
            for (long sleepNanos = MIN_SLEEP_NANOS; ; ) {
                sleepNanos = wakeWanted ? Math.min(2 * sleepNanos, MAX_SLEEP_NANOS) : MIN_SLEEP_NANOS;
                wakeWanted = true;
                if (tryAcquire()) {
                    return true;
                }
                long leftNanos = timeoutNanos - (System.nanoTime() - startNanos);
                if (leftNanos <= 0 || self.isInterrupted() || replacement != null) {
                    return false;
                }
                LockSupport.parkNanos(this, Math.min(sleepNanos, leftNanos));
            }
        } finally {
            sleepers.remove(self);
            if (!sleepers.isEmpty()) {
                wakeWanted = true; // This thread may have used up the wake-up of those behind it.
            }
        }
    }

    /** Gives up one hold, and returns false if this thread has none. */
    @SuppressWarnings("ReferenceEquality")
    boolean tryRelease() {
        int holds = get();
        if (holds <= 0 || owner != Thread.currentThread()) {
            return false;
        }
        lazySet(holds - 1);
        if (wakeWanted && holds == 1) {
            wakeWanted = false;
            LockSupport.unpark(sleepers.peek());
        }
        return true;
    }

    @SuppressWarnings("ReferenceEquality")
    boolean isHeldByCurrentThread() {
        return get() > 0 && owner == Thread.currentThread();
    }

    /** Sends all that wait, or come later, to another mutex. The caller gives up its one hold. */
    void replaceBy(Mutex older) {
        replacement = older;
        set(OWNERLESS);
        sleepers.forEach(LockSupport::unpark);
    }

    @Override
    public String toString() {
        Thread holder = get() > 0 ? owner : null;
        return holder == null ? "[Unlocked]" : "[Locked by thread " + holder.getName() + "]";
    }
}
