package org.ofi4j.internal.core;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.ofi4j.Scheduler;
import org.ofi4j.WaitObject;
import org.ofi4j.internal.Checks;
import org.ofi4j.internal.Locks;

/** A future that a domain gives out, or a stage that depends on one. Waiting for it lets a simulation run. */
public class DomainFuture<T> extends CompletableFuture<T> {
    private final DomainCore domain;

    protected DomainFuture(DomainCore domain) {
        this.domain = domain;
    }

    /** Throws if this thread is the one that would have to complete it. */
    protected void checkMayWait() {
        domain.futures.checkMayWait();
    }

    /** Lets a thread that is about to sleep work for the outcome instead. It returns the nanoseconds that it took. */
    protected long pollBeforeSleep(long maxNanos) {
        return 0;
    }

    @Override
    public <U> CompletableFuture<U> newIncompleteFuture() {
        return new DomainFuture<>(domain);
    }

    @Override
    public T get() throws InterruptedException, ExecutionException {
        beginWait(Checks.ENDLESS_NANOS);
        return super.get();
    }

    @Override
    public T get(long timeout, TimeUnit unit) throws InterruptedException, ExecutionException, TimeoutException {
        return super.get(beginWait(Math.min(unit.toNanos(timeout), Checks.ENDLESS_NANOS)), TimeUnit.NANOSECONDS);
    }

    @Override
    public T join() {
        try {
            beginWait(Checks.ENDLESS_NANOS);
        } catch (InterruptedException e) { // That is how a simulation ends its parties.
            Thread.currentThread().interrupt();
            throw new CompletionException(e);
        }
        return super.join();
    }

    /** Returns how many nanoseconds are left to sleep. In a simulation it does all of the waiting, in that time. */
    private long beginWait(long nanos) throws InterruptedException {
        if (isDone() || nanos <= 0) {
            return 0;
        }
        checkMayWait();
        if (!domain.timing.simulated) {
            return nanos - pollBeforeSleep(nanos);
        }
        simulateWait(nanos);
        return 0;
    }

    private void simulateWait(long nanos) throws InterruptedException {
        Scheduler clock = domain.scheduler;
        long deadlineNanos = clock.nanoTime() + nanos;
        sleepOnQueue(nanos);
        // Only after a close: the stage depends on something else, or the thread that completes it has yet to notice.
        for (long pauseNanos = 1000;
                !isDone() && clock.nanoTime() < deadlineNanos;
                pauseNanos = Math.min(2 * pauseNanos, 100_000_000)) {
            clock.sleep(Duration.ofNanos(Math.min(pauseNanos, deadlineNanos - clock.nanoTime())));
        }
    }

    /** An empty queue is a wait that the simulation understands: it ends on time, and can be found deadlocked. */
    @SuppressWarnings("FutureReturnValueIgnored") // A signal fails only if the wait is over.
    private void sleepOnQueue(long nanos) throws InterruptedException {
        QueueCore queue = Locks.call(domain.lock, () -> domain.isOpen() ? domain.openQueue(1, WaitObject.ANY) : null);
        if (queue == null) {
            return;
        }
        try {
            whenComplete((value, failure) -> queue.signal());
            queue.await(1, 1, domain.scheduler.nanoTime() + nanos).close();
        } catch (IllegalStateException e) {
            // The domain may have closed before the wait began. A subclass is a finding of the simulation.
            if (domain.isOpen() || !e.getClass().equals(IllegalStateException.class)) {
                throw e;
            }
        } finally {
            queue.close();
        }
    }
}
