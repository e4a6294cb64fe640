package org.ofi4j.sim;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.ofi4j.emulation.link.Link;

/** A spawned party's result. Waiting for it lets the simulation run. */
final class SimFuture<T> implements Future<T> {
    final String name;
    private final SimScheduler scheduler;
    private final SimThread simThread;
    private final List<SimThread> joiners = new ArrayList<>();
    private @Nullable T value;
    private @Nullable Throwable failure;
    private boolean cancelled;
    private boolean ended;
    private boolean observed;

    SimFuture(SimScheduler scheduler, String name, Callable<T> body) {
        this.scheduler = scheduler;
        this.name = name;
        simThread = scheduler.spawn(name, () -> run(body));
    }

    private void run(Callable<T> body) {
        try {
            value = cancelled ? null : body.call();
        } catch (Throwable thrown) {
            failure = thrown;
        }
        ended = true;
        joiners.forEach(scheduler::wake);
    }

    boolean hasEnded() {
        return ended;
    }

    /** What it threw, if nobody has asked for its result or cancelled it. */
    @Nullable
    Throwable unseenFailure() {
        return observed || cancelled ? null : failure;
    }

    @Override
    public boolean cancel(boolean interrupt) {
        scheduler.self();
        if (ended || cancelled) {
            return false;
        }
        cancelled = true;
        if (interrupt) {
            simThread.thread.interrupt();
        }
        joiners.forEach(scheduler::wake);
        return true;
    }

    @Override
    public boolean isCancelled() {
        return cancelled;
    }

    /** Asking takes time and may pass the turn, so that a loop on it cannot stop the simulation. */
    @Override
    public boolean isDone() {
        SimThread self = scheduler.self();
        if (!ended && self.locks == 0) {
            scheduler.tick();
            scheduler.mayYield(self);
        }
        return ended || cancelled;
    }

    @Override
    public T get() throws InterruptedException, ExecutionException {
        join(SimScheduler.ENDLESS_NANOS, () -> cancelled);
        return result();
    }

    @Override
    public T get(long timeout, TimeUnit unit) throws InterruptedException, ExecutionException, TimeoutException {
        if (!join(Math.min(unit.toNanos(timeout), SimScheduler.ENDLESS_NANOS), () -> cancelled)) {
            throw new TimeoutException(name + " has not ended");
        }
        return result();
    }

    /** Waits until it has ended or something else holds, and returns false if the time ran out first. */
    boolean join(long nanos, BooleanSupplier orElse) throws InterruptedException {
        SimThread self = scheduler.self();
        long deadline = scheduler.now() + nanos;
        joiners.add(self);
        try {
            while (!ended && !orElse.getAsBoolean() && scheduler.now() < deadline) {
                scheduler.describeWait(nanos, () -> name + " to end");
                scheduler.await(nanos == SimScheduler.ENDLESS_NANOS ? Link.NEVER : deadline);
            }
        } finally {
            joiners.remove(self);
        }
        return ended || orElse.getAsBoolean();
    }

    @SuppressWarnings("NullAway") // A task may return null, as any Callable may.
    private T result() throws ExecutionException {
        observed = true;
        if (cancelled) {
            throw new CancellationException(name + " was cancelled");
        }
        if (failure != null) {
            throw new ExecutionException(failure);
        }
        return value;
    }
}
