package org.ofi4j.bridge;

import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.ofi4j.internal.Log;
import org.ofi4j.internal.SystemThreads;

/**
 * Empties the device's queues of an efa-direct domain whose program does not. A peer's write with data uses no receive
 * there, so nothing holds the peer back, and the adapter would overwrite entries ({@link Quirk#QUEUE_OVERFLOWS}). It
 * runs only while the domain has a region that peers may write.
 */
final class QueueDrainer {
    /** The spare entries of a queue last this long at 4 million writes a second. */
    private static final long PERIOD_MILLIS = 4;

    private static final ScheduledExecutorService TIMER = SystemThreads.timer("ofi4j-queue-drainer");

    private final NativeDomain domain;
    private @Nullable Future<?> ticks;
    private int writableRegions;

    QueueDrainer(NativeDomain domain) {
        this.domain = domain;
    }

    void countWritableRegion(int change) {
        writableRegions += change;
        if (writableRegions > 0 && ticks == null) {
            ticks = TIMER.scheduleWithFixedDelay(this::tick, PERIOD_MILLIS, PERIOD_MILLIS, TimeUnit.MILLISECONDS);
        } else if (writableRegions == 0 && ticks != null) {
            ticks.cancel(false);
            ticks = null;
        }
    }

    /** A program that keeps up is not even made to share its lock. */
    private void tick() {
        for (NativeQueue queue : domain.queues) {
            if (!queue.wasEmptied()) {
                drain(queue);
            }
        }
    }

    private void drain(NativeQueue queue) {
        try {
            if (queue.lock.tryLock(PERIOD_MILLIS, TimeUnit.MILLISECONDS)) {
                try {
                    if (!queue.closed) {
                        queue.drainDevice();
                    }
                } finally {
                    queue.lock.unlock();
                }
            }
        } catch (InterruptedException | RuntimeException e) { // The program's own next poll meets whatever is wrong.
            Log.BRIDGE.write(System.Logger.Level.DEBUG, "a queue could not be drained", e);
        }
    }
}
