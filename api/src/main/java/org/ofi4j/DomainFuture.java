package org.ofi4j;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** A future that a domain gives out, or a stage that depends on one. Waiting for it lets a simulation run. */
class DomainFuture<T> extends CompletableFuture<T> {
    static final long ENDLESS = Checks.nanos(Duration.ofNanos(-1));
    private static final CompletionListener DEAF = new CompletionListener() {
        @Override
        public void onCompletion(Completion completion) {}

        @Override
        public void onError(Completion completion) {}
    };

    private final Domain domain;

    DomainFuture(Domain domain) {
        this.domain = domain;
    }

    /** Throws if this thread is the one that would have to complete it. */
    void checkMayWait() {
        domain.notifier.checkMayWait();
    }

    @Override
    public <U> CompletableFuture<U> newIncompleteFuture() {
        return new DomainFuture<>(domain);
    }

    @Override
    public T get() throws InterruptedException, ExecutionException {
        simulateWait(ENDLESS);
        return super.get();
    }

    @Override
    public T get(long timeout, TimeUnit unit) throws InterruptedException, ExecutionException, TimeoutException {
        return super.get(simulateWait(Math.min(unit.toNanos(timeout), ENDLESS)) ? 0 : timeout, unit);
    }

    @Override
    public T join() {
        try {
            simulateWait(ENDLESS);
        } catch (InterruptedException e) { // That is how a simulation ends its parties.
            Thread.currentThread().interrupt();
            throw new CompletionException(e);
        }
        return super.join();
    }

    /** In a simulation, waits in its time and returns true. */
    private boolean simulateWait(long nanos) throws InterruptedException {
        if (isDone() || nanos <= 0) {
            return false;
        }
        checkMayWait();
        if (!domain.capabilities().has(Feature.SIMULATED)) {
            return false;
        }
        Scheduler clock = domain.scheduler();
        long deadline = clock.nanoTime() + nanos;
        sleepOnQueue(nanos);
        // Only after a close: the stage depends on something else, or the thread that completes it has yet to notice.
        for (long nap = 1000; !isDone() && clock.nanoTime() < deadline; nap = Math.min(2 * nap, 100_000_000)) {
            clock.sleep(Duration.ofNanos(Math.min(nap, deadline - clock.nanoTime())));
        }
        return true;
    }

    /** An empty queue is a wait that the simulation understands: it ends on time, and can be found deadlocked. */
    @SuppressWarnings("FutureReturnValueIgnored") // A signal fails only if the wait is over.
    private void sleepOnQueue(long nanos) throws InterruptedException {
        QueueOptions small = new QueueOptions().size(1);
        CompletionQueue bell = domain.locked(() -> domain.isOpen() ? domain.completionQueue(small) : null);
        if (bell == null) {
            return;
        }
        try (bell) {
            whenComplete((value, failure) -> bell.signal());
            bell.await(DEAF, 1, Duration.ofNanos(nanos));
        } catch (IllegalStateException e) {
            // The domain may have closed before the wait began. A subclass is a finding of the simulation.
            if (domain.locked(domain::isOpen) || !e.getClass().equals(IllegalStateException.class)) {
                throw e;
            }
        }
    }
}
