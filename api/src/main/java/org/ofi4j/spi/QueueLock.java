package org.ofi4j.spi;

import java.util.ArrayList;
import java.util.Date;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;

/**
 * The reentrant lock of a queue or a counter, and of the endpoints that use it. An endpoint may use several queues and
 * counters, so the API {@linkplain #join joins} their locks before it opens one. Threads: any.
 */
public final class QueueLock implements Lock {
    /** The lock is the last of the replacements that begin here. A stale value only makes a call take longer. */
    private Mutex mutex = new Mutex();

    /** A lock that is joined to no other. */
    public QueueLock() {}

    @Override
    public void lock() {
        if (!mutex.tryAcquire()) {
            acquireUninterruptibly();
        }
    }

    private void acquireUninterruptibly() {
        boolean interrupted = false;
        while (!tryAcquireWithin(Long.MAX_VALUE)) {
            interrupted |= Thread.interrupted();
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    @Override
    public void lockInterruptibly() throws InterruptedException {
        tryLock(Long.MAX_VALUE, TimeUnit.NANOSECONDS);
    }

    @Override
    public boolean tryLock() {
        return tryAcquireWithin(0);
    }

    @Override
    public boolean tryLock(long time, TimeUnit unit) throws InterruptedException {
        if (!Thread.currentThread().isInterrupted() && tryAcquireWithin(unit.toNanos(time))) {
            return true;
        }
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        return false;
    }

    /** Gives up after the time, or when the thread is interrupted. */
    private boolean tryAcquireWithin(long timeoutNanos) {
        for (Mutex wanted = current(); !wanted.tryAcquireWithin(timeoutNanos); wanted = current()) {
            if (wanted.replacement == null) {
                return false;
            }
        }
        return true;
    }

    @Override
    public void unlock() {
        if (!mutex.tryRelease() && !current().tryRelease()) {
            throw new IllegalMonitorStateException();
        }
    }

    /** Gives the lock up, however often this thread holds it, and returns that count for {@link #relock}. */
    public int unlockFully() {
        int holds = 0;
        for (Mutex held = current(); held.tryRelease(); ) {
            holds++;
        }
        return holds;
    }

    /** Takes the lock again after {@link #unlockFully()}. */
    @SuppressWarnings("LockNotBeforeTry")
    public void relock(int holds) {
        for (int i = 0; i < holds; i++) {
            lock();
        }
    }

    /** Whether this thread holds it, or one that is joined to it. */
    public boolean isHeldByCurrentThread() {
        return current().isHeldByCurrentThread();
    }

    /** Makes two locks one for good. Their conditions go on working. The caller must hold neither. */
    @SuppressWarnings({"ReferenceEquality", "LockNotBeforeTry"})
    public void join(QueueLock other) {
        assert !isHeldByCurrentThread() && !other.isHeldByCurrentThread();
        while (current() != other.current()) {
            QueueLock newer = current().serial > other.current().serial ? this : other;
            newer.lock();
            Mutex older = (newer == this ? other : this).current();
            // Replacements lead only to older mutexes, so joins that race can form no ring.
            if (older.serial < newer.current().serial) {
                newer.current().replaceBy(older);
            } else {
                newer.unlock();
            }
        }
    }

    private Mutex current() {
        Mutex last = mutex;
        for (Mutex next = last.replacement; next != null; next = last.replacement) {
            last = next;
            mutex = last;
        }
        return last;
    }

    /** A condition whose waits allocate nothing, and may end without a signal. */
    @Override
    public Condition newCondition() {
        return new Waiters();
    }

    @Override
    public String toString() {
        return current().toString();
    }

    /** The JDK's conditions belong to one mutex, and would not survive a join. */
    @SuppressWarnings("WaitNotInLoop") // The loops are the callers'.
    private final class Waiters implements Condition {
        private final List<Thread> parked = new ArrayList<>();

        private void park(long nanos) {
            if (!isHeldByCurrentThread()) {
                throw new IllegalMonitorStateException();
            }
            parked.add(Thread.currentThread());
            int holds = unlockFully();
            LockSupport.parkNanos(this, nanos);
            relock(holds);
            parked.remove(Thread.currentThread());
        }

        @Override
        public long awaitNanos(long nanos) throws InterruptedException {
            long start = System.nanoTime();
            park(nanos);
            if (Thread.interrupted()) {
                signal(); // This thread may have been given the only signal.
                throw new InterruptedException();
            }
            return nanos - (System.nanoTime() - start);
        }

        @Override
        public void await() throws InterruptedException {
            awaitNanos(Long.MAX_VALUE);
        }

        @Override
        public boolean await(long time, TimeUnit unit) throws InterruptedException {
            return awaitNanos(unit.toNanos(time)) > 0;
        }

        @Override
        @SuppressWarnings("JavaUtilDate") // The interface asks for it.
        public boolean awaitUntil(Date deadline) throws InterruptedException {
            return await(deadline.getTime() - System.currentTimeMillis(), TimeUnit.MILLISECONDS);
        }

        @Override
        public void awaitUninterruptibly() {
            boolean interrupted = Thread.interrupted();
            park(Long.MAX_VALUE);
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }

        @Override
        public void signal() {
            if (!parked.isEmpty()) {
                LockSupport.unpark(parked.remove(0));
            }
        }

        @Override
        public void signalAll() {
            while (!parked.isEmpty()) {
                signal();
            }
        }
    }
}
