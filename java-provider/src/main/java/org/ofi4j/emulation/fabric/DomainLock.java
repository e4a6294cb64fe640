package org.ofi4j.emulation.fabric;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * A domain's lock, whose holder can have an action run under a queue's lock.
 *
 * <p>The order of locks is a queue's and then the domain's, so the holder must not block on a queue's lock: its owner
 * may be waiting for this one. Such an owner is outside its device, so it runs the action itself while it waits.
 */
@SuppressWarnings("serial") // It is never serialised.
final class DomainLock extends ReentrantLock {
    private static final long RETRY_MICROS = 200;

    private volatile @Nullable Handoff pending;

    private record Handoff(Lock queueLock, Runnable action) {}

    /** Returns once the action has run under the queue's lock, on this thread or another. */
    void runUnder(Lock queueLock, Runnable action) {
        assert isHeldByCurrentThread() && pending == null;
        Handoff handoff = new Handoff(queueLock, action);
        pending = handoff;
        while (pending != null) {
            if (queueLock.tryLock() || tryLockBriefly(queueLock)) {
                runAndUnlock(handoff);
            }
        }
    }

    @SuppressWarnings("ReferenceEquality")
    private void runAndUnlock(Handoff handoff) {
        try {
            if (pending == handoff) { // Otherwise the other thread was first.
                try {
                    handoff.action.run();
                } finally {
                    pending = null;
                }
            }
        } finally {
            handoff.queueLock.unlock();
        }
    }

    private void help() {
        Handoff handoff = pending;
        if (handoff != null && handoff.queueLock.tryLock()) {
            runAndUnlock(handoff);
        }
    }

    @Override
    public void lock() {
        for (boolean taken = tryLock(); !taken; taken = tryLockBriefly(this)) {
            help();
        }
    }

    @Override
    public void lockInterruptibly() throws InterruptedException {
        while (!tryLock(RETRY_MICROS, TimeUnit.MICROSECONDS)) {
            help();
        }
    }

    /** An interrupt stays pending. */
    private static boolean tryLockBriefly(Lock lock) {
        boolean interrupted = Thread.interrupted();
        try {
            return lock.tryLock(RETRY_MICROS, TimeUnit.MICROSECONDS);
        } catch (InterruptedException e) {
            interrupted = true;
            return false;
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
