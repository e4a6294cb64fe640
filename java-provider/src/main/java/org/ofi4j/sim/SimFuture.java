package org.ofi4j.sim;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.ofi4j.emulation.link.Link;

/** A spawned thread's result. Waiting for it lets the simulation run. */
final class SimFuture<T> extends FutureTask<T> {
    final String name;
    /** Its thread has ended, which may be later than a cancellation. */
    boolean ended;
    /** What it threw, if nobody has asked for its result or cancelled it. */
    @Nullable
    Throwable unseenFailure;

    private final SimScheduler scheduler;
    private final List<SimThread> joiners = new ArrayList<>();

    SimFuture(SimScheduler scheduler, String name, Callable<T> body) {
        super(body);
        this.scheduler = scheduler;
        this.name = name;
        scheduler.spawn(name, () -> {
            run();
            ended = true;
            done();
        });
    }

    @Override
    protected void setException(Throwable thrown) {
        unseenFailure = isCancelled() ? null : thrown;
        super.setException(thrown);
    }

    @Override
    protected void done() {
        joiners.forEach(scheduler::wake);
    }

    @Override
    public boolean cancel(boolean interrupt) {
        scheduler.self();
        return super.cancel(interrupt);
    }

    /** Asking takes time and may pass the turn, so that a loop on it cannot stop the simulation. */
    @Override
    public boolean isDone() {
        SimThread self = scheduler.self();
        if (!ended && self.locks == 0) {
            scheduler.tick();
            scheduler.mayYield(self);
        }
        return super.isDone();
    }

    @Override
    public T get() throws InterruptedException, ExecutionException {
        join(SimScheduler.ENDLESS_NANOS, super::isDone);
        unseenFailure = null;
        return super.get();
    }

    @Override
    public T get(long timeout, TimeUnit unit) throws InterruptedException, ExecutionException, TimeoutException {
        if (!join(Math.min(unit.toNanos(timeout), SimScheduler.ENDLESS_NANOS), super::isDone)) {
            throw new TimeoutException(name + " has not ended");
        }
        return get();
    }

    /** Waits until something holds that its end or cancellation brings about, and returns whether that came in time. */
    boolean join(long nanos, BooleanSupplier condition) throws InterruptedException {
        SimThread self = scheduler.self();
        long deadline = scheduler.now() + nanos;
        joiners.add(self);
        try {
            while (!condition.getAsBoolean() && scheduler.now() < deadline) {
                scheduler.describeWait(nanos, () -> name + " to end");
                scheduler.await(nanos == SimScheduler.ENDLESS_NANOS ? Link.NEVER : deadline);
            }
        } finally {
            joiners.remove(self);
        }
        return condition.getAsBoolean();
    }
}
