package org.ofi4j.internal;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** The machine's sleep and threads. A thread whose task has ended waits a moment for another before it goes. */
public final class SystemThreads {
    private static final String IDLE = "ofi4j-idle";

    private static final ExecutorService THREADS =
            new ThreadPoolExecutor(0, Integer.MAX_VALUE, 200, TimeUnit.MILLISECONDS, new SynchronousQueue<>(), task -> {
                Thread thread = new Thread(task, IDLE);
                thread.setDaemon(true);
                return thread;
            });

    private SystemThreads() {}

    public static void sleep(Duration time) throws InterruptedException {
        // Thread.sleep would round up to a millisecond.
        long leftNanos = time.isNegative() ? 0 : Checks.nanos(time);
        long deadlineNanos = System.nanoTime() + leftNanos;
        while (!Thread.interrupted()) {
            if (leftNanos <= 0) {
                return;
            }
            LockSupport.parkNanos(leftNanos);
            leftNanos = deadlineNanos - System.nanoTime();
        }
        throw new InterruptedException();
    }

    public static <T> Future<T> spawn(String name, Callable<T> task) {
        requireNonNull(task, "task");
        return THREADS.submit(() -> {
            Thread.currentThread().setName("ofi4j: " + name);
            try {
                return task.call();
            } finally {
                Thread.currentThread().setName(IDLE);
            }
        });
    }
}
