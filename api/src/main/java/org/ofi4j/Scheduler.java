package org.ofi4j;

import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import org.ofi4j.internal.SystemThreads;

/**
 * A clock, sleep and threads: the machine's own, or those of a simulation. Get it from {@link Domain#scheduler()}.
 * Threads: any; in a simulation, any of its parties.
 */
public interface Scheduler {
    /** The machine's own. Its threads are daemons. */
    static Scheduler system() {
        enum Machine implements Scheduler {
            INSTANCE;

            @Override
            public long nanoTime() {
                return System.nanoTime();
            }

            @Override
            public void sleep(Duration time) throws InterruptedException {
                SystemThreads.sleep(time);
            }

            @Override
            public <T> Future<T> spawn(String name, Callable<T> task) {
                return SystemThreads.spawn(name, task);
            }
        }
        return Machine.INSTANCE;
    }

    /** The time in nanoseconds, from an arbitrary start. */
    long nanoTime();

    /** Lets some time pass. */
    void sleep(Duration time) throws InterruptedException;

    /** Runs a task on a thread of its own. Cancelling the future can interrupt it. */
    <T> Future<T> spawn(String name, Callable<T> task);
}
