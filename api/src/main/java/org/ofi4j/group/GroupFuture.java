package org.ofi4j.group;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** A group's future, or a stage that depends on one. Waiting for it lets a simulation run. */
final class GroupFuture<T> extends CompletableFuture<T> {
    private final GroupThread thread;

    GroupFuture(GroupThread thread) {
        this.thread = thread;
    }

    @Override
    public <U> CompletableFuture<U> newIncompleteFuture() {
        return new GroupFuture<>(thread);
    }

    @Override
    public T get() throws InterruptedException, ExecutionException {
        if (needsSimulatedWait()) {
            simulatedEnd().get();
        }
        return super.get();
    }

    @Override
    public T get(long timeout, TimeUnit unit) throws InterruptedException, ExecutionException, TimeoutException {
        if (timeout > 0 && needsSimulatedWait()) {
            simulatedEnd().get(timeout, unit);
        }
        return super.get(timeout, unit);
    }

    @Override
    public T join() {
        if (needsSimulatedWait()) {
            simulatedEnd().join();
        }
        return super.join();
    }

    private boolean needsSimulatedWait() {
        if (isDone()) {
            return false;
        }
        if (thread.isCurrent()) {
            throw new IllegalStateException("the group's thread would wait for itself: chain the future with"
                    + " thenCompose, or move this stage to an executor");
        }
        return thread.simulated;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The stage cannot fail.
    private CompletableFuture<Void> simulatedEnd() {
        CompletableFuture<Void> end = thread.domainsFuture.newIncompleteFuture();
        whenComplete((value, thrown) -> end.complete(null));
        return end;
    }
}
