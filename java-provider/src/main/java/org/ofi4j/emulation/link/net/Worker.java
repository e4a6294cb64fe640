package org.ofi4j.emulation.link.net;

import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.ofi4j.emulation.link.Log;

/**
 * A link's background thread. While somebody polls it only looks, once a millisecond, whether they have stopped.
 * Otherwise it sleeps in a Netty event loop, and serves the link whenever a socket or a timer is ready.
 */
final class Worker {
    /** How long after the last poll it takes over. */
    private static final long STANDBY = 900_000;

    private static final int MOST_YIELDS = 4;
    private static final long LONGEST_SLEEP = TimeUnit.HOURS.toNanos(1);

    private final NetworkLink link;
    private final Thread thread;
    private final CompletableFuture<SleepLoop> started = new CompletableFuture<>();
    private final AtomicLong lastPoll = new AtomicLong();
    /** Until when it sleeps in the loop, or 0 if it is sure to look at the link soon. Guarded by the link's lock. */
    private long sleepsUntil;

    private int yielded;
    private volatile boolean needed;

    private Worker(NetworkLink link, Io io) {
        this.link = link;
        thread = new Thread(() -> run(io), "ofi4j-device-" + link.address().port());
        thread.setDaemon(true);
    }

    static Worker start(NetworkLink link, Io io) throws IOException {
        Worker worker = new Worker(link, io);
        worker.thread.start();
        try {
            worker.started.join();
            return worker;
        } catch (CompletionException e) {
            throw new IOException("cannot start " + io + ": " + e.getCause(), e.getCause());
        }
    }

    void notePoll(long now) {
        lastPoll.lazySet(now);
        // What it asked the loop to watch may be stale once the poll is done.
        requestWork(0);
    }

    void requestWork(long due) {
        if (sleepsUntil > 0 && sleepsUntil - STANDBY > due) {
            sleepsUntil = 0;
            started.join().wake();
        }
    }

    /** While a thread waits, it serves the link even if others poll. */
    void setNeeded(boolean on) {
        needed = on;
        if (on) {
            LockSupport.unpark(thread);
        }
    }

    private void run(Io io) {
        SleepLoop loop;
        try {
            loop = new SleepLoop(io);
        } catch (Throwable e) {
            started.completeExceptionally(e);
            return;
        }
        started.complete(loop);
        for (boolean open = true; open; ) {
            try {
                open = step(loop);
            } catch (Throwable e) { // Without this thread, a program that waits would never hear from its peers again.
                Log.write(System.Logger.Level.ERROR, "the device's background work failed", e);
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(100));
            }
        }
        loop.end();
    }

    private boolean step(SleepLoop loop) {
        long quiet = lastPoll.get() + STANDBY - link.nanoTime();
        if (quiet > 0 && !needed) {
            yielded = 0;
            standBy(loop, quiet);
            return true;
        }
        if (!link.lock().tryLock()) {
            // The holder is likely in a long poll, and would have to sleep if this thread took the lock after it.
            if (!needed && yielded++ < MOST_YIELDS) {
                standBy(loop, STANDBY / MOST_YIELDS);
                return true;
            }
            link.lock().lock();
        }
        yielded = 0;
        long due;
        try {
            sleepsUntil = 0;
            loop.forgetWake();
            due = link.takeTurn(loop);
            sleepsUntil = Math.max(due, 0);
        } finally {
            link.lock().unlock();
        }
        if (due >= 0) {
            long left = due - link.nanoTime();
            loop.run(left > 0 ? Math.min(left, LONGEST_SLEEP) : -1);
        }
        return due >= 0;
    }

    private void standBy(SleepLoop loop, long nanos) {
        // Without this, a program that never stops polling would never get its descriptors back.
        if (link.destroyRetired()) {
            loop.runNow();
        }
        LockSupport.parkNanos(nanos);
    }
}
