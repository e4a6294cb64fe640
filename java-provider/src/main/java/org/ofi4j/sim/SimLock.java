package org.ofi4j.sim;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;

/**
 * A simulated domain's lock. Only one thread runs at a time, so it just refuses others and marks where turns pass.
 */
record SimLock(SimScheduler scheduler) implements Lock {
    @Override
    public void lock() {
        SimThread self = scheduler.self();
        if (self.locks == 0) {
            scheduler.mayYield(self);
        }
        self.locks++;
    }

    @Override
    public void lockInterruptibly() throws InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        lock();
    }

    @Override
    public boolean tryLock() {
        lock();
        return true;
    }

    @Override
    public boolean tryLock(long time, TimeUnit unit) {
        return tryLock();
    }

    @Override
    public void unlock() {
        scheduler.self().locks--;
    }

    @Override
    public Condition newCondition() {
        throw new UnsupportedOperationException("a simulated thread waits through its link or its scheduler");
    }
}
