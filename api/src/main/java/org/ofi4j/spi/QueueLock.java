package org.ofi4j.spi;

import java.util.ArrayList;
import java.util.Date;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * The reentrant lock of a queue or a counter, and of the endpoints that use it. An endpoint may use several queues and
 * counters, so the API {@linkplain #join joins} their locks before it opens one. Threads: any.
 */
public final class QueueLock implements Lock {
    private static final AtomicLong SERIALS = new AtomicLong();

    /** The lock is the last of the replacements that begin here. */
    private volatile Mutex mutex = new Mutex();

    @SuppressWarnings("serial") // It is never serialised.
    private static final class Mutex extends ReentrantLock {
        final long serial = SERIALS.incrementAndGet();
        /** The older mutex that has taken its place. Only a holder of this one sets it. */
        volatile @Nullable Mutex replacement;
    }

    /** A lock that is joined to no other. */
    public QueueLock() {}

    @Override
    @SuppressWarnings("LockNotBeforeTry") // It implements a lock.
    public void lock() {
        Mutex taken;
        do {
            taken = mutex;
            taken.lock();
        } while (taken.replacement != null && leaveReplaced(taken));
    }

    @Override
    public void lockInterruptibly() throws InterruptedException {
        Mutex taken;
        do {
            taken = mutex;
            taken.lockInterruptibly();
        } while (leaveReplaced(taken));
    }

    @Override
    public boolean tryLock() {
        for (Mutex taken = mutex; taken.tryLock(); taken = mutex) {
            if (!leaveReplaced(taken)) {
                return true;
            }
        }
        return false;
    }

    @Override
    public boolean tryLock(long time, TimeUnit unit) throws InterruptedException {
        for (Mutex taken = mutex; taken.tryLock(time, unit); taken = mutex) {
            if (!leaveReplaced(taken)) {
                return true;
            }
        }
        return false;
    }

    /** If a join has replaced a mutex that was just taken, gives it up, notes the replacement and returns true. */
    private boolean leaveReplaced(Mutex taken) {
        Mutex replacement = taken.replacement;
        if (replacement == null) {
            return false;
        }
        mutex = replacement;
        taken.unlock();
        return true;
    }

    @Override
    public void unlock() {
        current().unlock();
    }

    /** Gives the lock up, however often this thread holds it, and returns that count for {@link #relock}. */
    public int unlockFully() {
        Mutex held = current();
        int holds = held.getHoldCount();
        for (int i = 0; i < holds; i++) {
            held.unlock();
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
    @SuppressWarnings("ReferenceEquality")
    public void join(QueueLock other) {
        for (Mutex own = current(), its = other.current(); own != its; own = current(), its = other.current()) {
            Mutex older = own.serial < its.serial ? own : its;
            Mutex newer = own.serial < its.serial ? its : own;
            assert !newer.isHeldByCurrentThread() && !older.isHeldByCurrentThread();
            newer.lock();
            try {
                // Replacements lead only to older mutexes, so joins that race can form no ring.
                if (newer.replacement == null) {
                    newer.replacement = older;
                }
            } finally {
                newer.unlock();
            }
        }
    }

    private Mutex current() {
        Mutex last = mutex;
        for (Mutex next = last.replacement; next != null; next = last.replacement) {
            last = next;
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
