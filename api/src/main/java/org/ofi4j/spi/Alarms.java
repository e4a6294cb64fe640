package org.ofi4j.spi;

import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import org.ofi4j.internal.Log;
import org.ofi4j.internal.SystemThreads;

/** The process's one timer. Its thread lives only while an alarm is set. */
final class Alarms {
    private static final long LOCK_TIMEOUT_MILLIS = 20;
    /** Each takes twice that timeout, so these take 10 seconds. */
    private static final long ATTEMPTS_BEFORE_WARNING = 250;

    private static final ScheduledExecutorService TIMER = SystemThreads.timer("ofi4j-timer");

    private Alarms() {}

    /** Runs a task under a lock after some time, and returns what calls it off. */
    static Runnable set(Lock lock, long nanos, Runnable task) {
        Future<?> alarm = TIMER.schedule(() -> ring(lock, task, 1), nanos, TimeUnit.NANOSECONDS);
        return () -> alarm.cancel(false);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The task reports its own failures.
    private static void ring(Lock lock, Runnable task, long attempt) {
        try {
            // A domain that is stuck inside its provider must not stop the alarms of the others.
            if (!lock.tryLock(LOCK_TIMEOUT_MILLIS, TimeUnit.MILLISECONDS)) {
                if (attempt == ATTEMPTS_BEFORE_WARNING) {
                    Log.API.warn("STALL: a thread has been inside a call on a domain for 10 s, and a thread dump shows"
                            + " where. The domain's lock is " + lock);
                }
                TIMER.schedule(() -> ring(lock, task, attempt + 1), LOCK_TIMEOUT_MILLIS, TimeUnit.MILLISECONDS);
                return;
            }
            try {
                task.run();
            } finally {
                lock.unlock();
            }
        } catch (InterruptedException e) {
            TIMER.schedule(() -> ring(lock, task, attempt), 0, TimeUnit.MILLISECONDS);
        } catch (RuntimeException e) {
            Log.API.write(System.Logger.Level.WARNING, "a domain's timer failed", e);
        }
    }
}
