package org.ofi4j.internal.core;

import java.lang.ref.Reference;
import org.ofi4j.ErrorCode;
import org.ofi4j.internal.Locks;
import org.ofi4j.spi.ProviderCounter;

/** A count of successes and, with {@code errors} set, one of failures. */
public final class CounterCore extends Pollable {
    final ProviderCounter provider;

    /**
     * The count of failures that the program knows of. A wait cannot start from a fresh read, which drives transfers
     * and would swallow the very failure that must end it.
     */
    private long knownFailures;

    CounterCore(DomainCore domain, ProviderCounter provider) {
        super(domain, provider.ownLock());
        this.provider = domain.leaks.add(provider, lock, "");
    }

    public long read(boolean errors) {
        lock.lock();
        try {
            beginCall();
            doHousekeepingIfDue();
            long count = provider.read(errors);
            knownFailures = errors ? count : knownFailures;
            return count;
        } finally {
            lock.unlock();
        }
    }

    public void add(boolean errors, long amount) {
        Locks.run(lock, () -> {
            requireOpen();
            provider.add(errors, amount);
            knownFailures += errors ? amount : 0;
        });
    }

    public void set(boolean errors, long value) {
        Locks.run(lock, () -> {
            requireOpen();
            provider.set(errors, value);
            knownFailures = errors ? value : knownFailures;
        });
    }

    /** Waits for the successes to reach a threshold, and returns as {@link ProviderCounter#await} does. */
    public ErrorCode await(long threshold, long timeoutNanos) throws InterruptedException {
        lock.lockInterruptibly();
        try {
            beginCall();
            long deadlineNanos = domain.scheduler.nanoTime() + timeoutNanos;
            long failures = knownFailures;
            ErrorCode outcome;
            do {
                doHousekeepingIfDue();
                outcome = provider.await(threshold, failures, Math.max(deadlineNanos - domain.scheduler.nanoTime(), 0));
            } while (outcome == ErrorCode.ETIMEDOUT && !closed && deadlineNanos - domain.scheduler.nanoTime() > 0);
            if (outcome == ErrorCode.EAVAIL && !closed) {
                knownFailures = provider.read(true);
            }
            return outcome;
        } finally {
            lock.unlock();
            Reference.reachabilityFence(this); // The wait gives up the lock, and must not count as a leak.
        }
    }

    @Override
    String noun() {
        return "counter";
    }

    @Override
    void wake() {
        provider.wake();
    }

    @Override
    void release() {
        domain.leaks.close(provider);
        domain.counters.remove(this);
    }
}
