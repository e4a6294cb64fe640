package org.ofi4j;

import java.lang.ref.Reference;
import java.time.Duration;
import org.ofi4j.spi.ProviderCounter;

/**
 * Counts the successes and, apart from them, the failures of the operations that {@link EndpointOptions#counter} binds
 * to it. Reading or awaiting it drives their transfers. Their queues must still be polled. Threads: any.
 */
public final class Counter implements AutoCloseable {
    int users;

    private final Domain domain;
    private final ProviderCounter provider;

    /**
     * The count of failures that the program knows of. A wait cannot start from a fresh read, which drives transfers
     * and would swallow the very failure that must end it.
     */
    private long knownFailures;

    private boolean sweepDue;
    private boolean closed;

    Counter(Domain domain) {
        this.domain = domain;
        provider = domain.remains.add(domain.provider.openCounter(), "");
    }

    /** The count of successes. */
    public long value() {
        return read(false);
    }

    /** The count of failures. */
    public long errors() {
        return read(true);
    }

    private long read(boolean errors) {
        domain.lock.lock();
        try {
            sweepIfDue();
            long count = providerIn(domain).read(errors);
            if (errors) {
                knownFailures = count;
            }
            return count;
        } finally {
            domain.lock.unlock();
        }
    }

    /** Adds to the count of successes. */
    public void add(long amount) {
        domain.locked(() -> providerIn(domain).add(false, amount));
    }

    /** Sets the count of successes. */
    public void set(long value) {
        domain.locked(() -> providerIn(domain).set(false, value));
    }

    /** Adds to the count of failures. */
    public void addErrors(long amount) {
        domain.locked(() -> {
            providerIn(domain).add(true, amount);
            knownFailures += amount;
        });
    }

    /** Counts a failure that the API has found. */
    void countFailure() {
        providerIn(domain).add(true, 1);
    }

    /** Sets the count of failures. */
    public void setErrors(long value) {
        domain.locked(() -> {
            providerIn(domain).set(true, value);
            knownFailures = value;
        });
    }

    /**
     * Sleeps until the count of successes reaches a threshold. A negative timeout never ends.
     *
     * @return true at the threshold; false after the timeout or a close
     * @throws FabricException with EAVAIL if the count of failures changes first. A failure from before the call ends
     *     it too, unless {@link #errors()} or an earlier wait has reported that one.
     */
    public boolean await(long threshold, Duration timeout) throws InterruptedException {
        ErrorCode outcome;
        domain.lock.lockInterruptibly();
        try {
            outcome = awaitBy(threshold, domain.scheduler().nanoTime() + Checks.nanos(timeout));
        } finally {
            domain.lock.unlock();
            Reference.reachabilityFence(this); // The wait gives up the lock, and must not count as a leak.
        }
        if (outcome != ErrorCode.SUCCESS && outcome != ErrorCode.ETIMEDOUT) {
            throw new FabricException(outcome, "a counted operation failed: its queue has the error");
        }
        return outcome == ErrorCode.SUCCESS;
    }

    private ErrorCode awaitBy(long threshold, long deadline) throws InterruptedException {
        long failures = knownFailures;
        domain.watchdog.noteCall();
        ErrorCode outcome;
        do {
            sweepIfDue();
            long left = Math.max(deadline - domain.scheduler().nanoTime(), 0);
            outcome = providerIn(domain).await(threshold, failures, left);
        } while (outcome == ErrorCode.ETIMEDOUT
                && !closed
                && deadline - domain.scheduler().nanoTime() > 0);
        if (outcome == ErrorCode.EAVAIL && !closed) {
            knownFailures = provider.read(true);
        }
        return outcome;
    }

    /** Makes the next read, or a wait that is under way, do the {@link Watchdog}'s work. */
    void askForSweep() {
        sweepDue = true;
        provider.wake();
    }

    private void sweepIfDue() {
        if (sweepDue) {
            sweepDue = false;
            domain.watchdog.sweep(this);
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
            if (users > 0) {
                throw new FabricException(ErrorCode.EBUSY, "an open endpoint uses this counter: close that first");
            }
            if (!closed) {
                closed = true;
                provider.close();
                domain.remains.remove(provider);
                domain.counters.remove(this);
            }
        });
    }

    ProviderCounter providerIn(Domain owner) {
        owner.requireOwn(domain, "counter");
        if (closed) {
            throw Checks.closed("counter");
        }
        return provider;
    }
}
