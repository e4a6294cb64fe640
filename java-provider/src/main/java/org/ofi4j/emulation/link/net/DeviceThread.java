package org.ofi4j.emulation.link.net;

import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.ofi4j.internal.Log;

/**
 * A link's background thread. While somebody polls it only looks, once a millisecond, whether they have stopped.
 * Otherwise it sleeps in a Netty event loop, and serves the link whenever a socket or a timer is ready.
 */
final class DeviceThread {
    /** How long after the last poll it takes over. */
    private static final long STANDBY_NANOS = 900_000;

    private static final int MAX_YIELDS = 4;
    private static final long MAX_SLEEP_NANOS = TimeUnit.HOURS.toNanos(1);

    private final NetworkLink link;
    private final Thread thread;
    private final CompletableFuture<WakeableEventLoop> started = new CompletableFuture<>();
    private final AtomicLong lastPollNanos = new AtomicLong();
    /** Until when it sleeps in the loop, or 0 if it is sure to look at the link soon. Guarded by the link's lock. */
    private long sleepsUntilNanos;

    private int yielded;
    private volatile boolean needed;

    private DeviceThread(NetworkLink link, IoBackend io) {
        this.link = link;
        thread = new Thread(() -> run(io), "ofi4j-device-" + link.address().port());
        thread.setDaemon(true);
    }

    static DeviceThread start(NetworkLink link, IoBackend io) throws IOException {
        DeviceThread thread = new DeviceThread(link, io);
        thread.thread.start();
        try {
            thread.started.join();
            return thread;
        } catch (CompletionException e) {
            throw new IOException("cannot start " + io + ": " + e.getCause(), e.getCause());
        }
    }

    void notePoll(long now) {
        lastPollNanos.lazySet(now);
        // What it asked the loop to watch may be stale once the poll is done.
        requestWork(0);
    }

    void requestWork(long dueNanos) {
        if (sleepsUntilNanos > 0 && sleepsUntilNanos - STANDBY_NANOS > dueNanos) {
            sleepsUntilNanos = 0;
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

    private void run(IoBackend io) {
        WakeableEventLoop loop;
        try {
            loop = new WakeableEventLoop(io);
        } catch (Throwable e) {
            started.completeExceptionally(e);
            return;
        }
        started.complete(loop);
        for (boolean open = true; open; ) {
            try {
                open = step(loop);
            } catch (Throwable e) { // Without this thread, a program that waits would never hear from its peers again.
                Log.EMULATION.write(System.Logger.Level.ERROR, "the device's background work failed", e);
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(100));
            }
        }
        loop.end();
    }

    private boolean step(WakeableEventLoop loop) {
        long quiet = lastPollNanos.get() + STANDBY_NANOS - link.nanoTime();
        if (quiet > 0 && !needed) {
            yielded = 0;
            standBy(loop, quiet);
            return true;
        }
        if (!link.lock.tryLock()) {
            // The holder is likely in a long poll, and would have to sleep if this thread took the lock after it.
            if (!needed && yielded++ < MAX_YIELDS) {
                standBy(loop, STANDBY_NANOS / MAX_YIELDS);
                return true;
            }
            link.lock.lock();
        }
        yielded = 0;
        long dueNanos;
        try {
            sleepsUntilNanos = 0;
            loop.forgetWake();
            dueNanos = link.takeTurn(loop);
            sleepsUntilNanos = Math.max(dueNanos, 0);
        } finally {
            link.lock.unlock();
        }
        if (dueNanos >= 0) {
            long left = dueNanos - link.nanoTime();
            loop.run(left > 0 ? Math.min(left, MAX_SLEEP_NANOS) : -1);
        }
        return dueNanos >= 0;
    }

    private void standBy(WakeableEventLoop loop, long nanos) {
        // Without this, a program that never stops polling would never get its descriptors back.
        if (link.destroyRetired()) {
            loop.runNow();
        }
        LockSupport.parkNanos(nanos);
    }
}
