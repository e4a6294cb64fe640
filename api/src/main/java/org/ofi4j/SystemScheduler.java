package org.ofi4j;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** The machine's clock and threads. A thread whose task has ended waits a moment for another before it goes. */
final class SystemScheduler implements Scheduler {
    static final Scheduler INSTANCE = new SystemScheduler();

    private static final String IDLE = "ofi4j-idle";

    private final ExecutorService threads =
            new ThreadPoolExecutor(0, Integer.MAX_VALUE, 200, TimeUnit.MILLISECONDS, new SynchronousQueue<>(), task -> {
                Thread thread = new Thread(task, IDLE);
                thread.setDaemon(true);
                return thread;
            });

    private SystemScheduler() {}

    @Override
    public long nanoTime() {
        return System.nanoTime();
    }

    @Override
    public void sleep(Duration time) throws InterruptedException {
        // Thread.sleep would round up to a millisecond.
        long left = time.isNegative() ? 0 : Checks.nanos(time);
        long deadline = nanoTime() + left;
        while (!Thread.interrupted()) {
            if (left <= 0) {
                return;
            }
            LockSupport.parkNanos(left);
            left = deadline - nanoTime();
        }
        throw new InterruptedException();
    }

    @Override
    public <T> Future<T> spawn(String name, Callable<T> task) {
        requireNonNull(task, "task");
        return threads.submit(() -> {
            Thread.currentThread().setName("ofi4j: " + name);
            try {
                return task.call();
            } finally {
                Thread.currentThread().setName(IDLE);
            }
        });
    }
}
