package org.ofi4j.netty;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Domain;
import org.ofi4j.streams.internal.Multiplexer;

/**
 * Polls one endpoint as a task of an event loop. While traffic flows, the task stays in the loop's queue, and gives way
 * to other tasks and sockets. A moment after the last traffic it leaves, and the completion queue calls it back.
 */
final class EndpointDriver {
    private static final long SPIN_NANOS = MICROSECONDS.toNanos(Long.getLong("ofi4j.netty.spinMicros", 200));
    /** After this long without traffic, each poll first offers the core to other threads. */
    private static final long YIELD_NANOS = MICROSECONDS.toNanos(20);
    /** The longest that the loop's sockets and timers wait for it. */
    private static final long SLICE_NANOS = MICROSECONDS.toNanos(100);

    private static final long STALE_NANOS = MILLISECONDS.toNanos(50);

    private static final int ASLEEP = 0;
    private static final int POLLING = 1;
    private static final int WOKEN = 2;

    final Domain domain;
    final Multiplexer multiplexer;

    private volatile Task task;
    /** Only hints, so threads may race for them. */
    private long polledNanos;

    private long trafficNanos;

    EndpointDriver(Domain domain, LoopResources owner) {
        this.domain = domain;
        multiplexer = new Multiplexer(domain, Multiplexer.DEFAULT_MAX_STREAMS, Multiplexer.DEFAULT_RING_BUDGET_BYTES);
        polledNanos = System.nanoTime();
        trafficNanos = polledNanos;
        task = new Task(owner);
        multiplexer.wakeBy(this::wake);
    }

    LoopResources owner() {
        return task.owner;
    }

    void moveTo(LoopResources owner) {
        task = new Task(owner);
        wake();
    }

    void wake() {
        task.wake();
    }

    /** Prepares for a write, whose answer is worth polling for. A handler that has held up the loop gets the news. */
    void beforeWrite() {
        trafficNanos = System.nanoTime();
        if (trafficNanos - polledNanos > STALE_NANOS && task.state.get() != ASLEEP) {
            polledNanos = trafficNanos;
            multiplexer.progress();
        }
        wake();
    }

    /** The polling on one loop. */
    private final class Task implements Runnable {
        final LoopResources owner;
        final AtomicInteger state = new AtomicInteger(ASLEEP);

        private final Runnable waker = this::wake;
        private long sliceEndNanos;
        private boolean sliceBegun;
        private @Nullable Future<?> timer;
        private long timerNanos;

        Task(LoopResources owner) {
            this.owner = owner;
        }

        void wake() {
            if (state.get() != WOKEN && state.getAndSet(WOKEN) == ASLEEP) {
                submit(false);
            }
        }

        /** Only a scheduled task lets Netty look at its sockets first. */
        @SuppressWarnings("FutureReturnValueIgnored")
        private void submit(boolean afterSockets) {
            try {
                if (afterSockets) {
                    owner.loop.schedule(this, 0, NANOSECONDS);
                } else {
                    owner.loop.execute(this);
                }
            } catch (RejectedExecutionException e) {
                // The loop has ended, and gives up its endpoints. Or its queue is full, and the next wake tries again.
                state.set(ASLEEP);
            }
        }

        @Override
        @SuppressWarnings("ReferenceEquality")
        public void run() {
            if (owner.loop.isShuttingDown()) {
                owner.shutdown();
                return;
            }
            if (task != this) {
                return;
            }
            if (!sliceBegun) {
                sliceBegun = true;
                sliceEndNanos = System.nanoTime() + SLICE_NANOS;
            }
            boolean asleep = false;
            try {
                asleep = pollUntilOthersWait();
            } finally {
                if (asleep) {
                    sliceBegun = false;
                } else {
                    sliceBegun = polledNanos - sliceEndNanos < 0;
                    submit(!sliceBegun);
                }
            }
        }

        /** Returns true if it has gone to sleep instead. */
        @SuppressWarnings("ThreadPriorityCheck") // The thread that will answer may need this very core.
        private boolean pollUntilOthersWait() {
            do {
                if (state.get() == WOKEN) {
                    state.set(POLLING);
                }
                boolean any = multiplexer.poll();
                polledNanos = System.nanoTime();
                if (any) {
                    trafficNanos = polledNanos;
                } else if (polledNanos - trafficNanos >= SPIN_NANOS && trySleep()) {
                    return true;
                } else if (polledNanos - trafficNanos >= YIELD_NANOS) {
                    Thread.yield();
                }
            } while (polledNanos - sliceEndNanos < 0 && owner.loop.pendingTasks() == 0);
            return false;
        }

        private boolean trySleep() {
            if (!multiplexer.tryWait(waker)) {
                return false;
            }
            long delayNanos = multiplexer.nanosUntilDue();
            if (delayNanos != Multiplexer.NEVER
                    && (timer == null || timer.isDone() || polledNanos + delayNanos - timerNanos < -SLICE_NANOS)) {
                if (timer != null) {
                    timer.cancel(false);
                }
                timer = owner.loop.schedule(waker, delayNanos, NANOSECONDS);
                timerNanos = polledNanos + delayNanos;
            }
            if (!multiplexer.isOpen()) {
                LoopResources.forget(EndpointDriver.this);
            }
            return state.compareAndSet(POLLING, ASLEEP);
        }
    }
}
