package org.ofi4j.internal;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** The machine's sleep and threads. A thread whose task has ended waits a moment for another before it goes. */
public final class SystemThreads {
    private static final String IDLE = "ofi4j-idle";
    private static final long IDLE_MILLIS = 200;

    private static final ExecutorService THREADS = new ThreadPoolExecutor(
            0,
            Integer.MAX_VALUE,
            IDLE_MILLIS,
            TimeUnit.MILLISECONDS,
            new SynchronousQueue<>(),
            task -> daemon(IDLE, task));

    private SystemThreads() {}

    /** A thread that is not started yet, does not keep the JVM alive, and holds none of its maker's thread locals. */
    public static Thread daemon(String name, Runnable task) {
        Thread thread = new Thread(null, task, name, 0, false);
        thread.setDaemon(true);
        return thread;
    }

    /** A timer whose one thread lives only while something is scheduled, and a moment longer. */
    public static ScheduledExecutorService timer(String name) {
        ScheduledThreadPoolExecutor timer = new ScheduledThreadPoolExecutor(1, task -> daemon(name, task));
        timer.setKeepAliveTime(IDLE_MILLIS, TimeUnit.MILLISECONDS);
        timer.allowCoreThreadTimeOut(true);
        timer.setRemoveOnCancelPolicy(true);
        return timer;
    }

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
