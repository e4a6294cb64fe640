package org.ofi4j.sim;

import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import org.ofi4j.internal.Log;

/**
 * Tells of a thread that blocks outside ofi4j, and so keeps the turn. It only logs, because what that thread waits for
 * may still come from outside the simulation.
 */
final class BlockedThreadDetector {
    private static final long WARN_AFTER_SECONDS = 3;

    private final SimScheduler scheduler;
    private final AtomicBoolean told = new AtomicBoolean();

    BlockedThreadDetector(SimScheduler scheduler) {
        this.scheduler = scheduler;
    }

    /** Waits until a thread has the turn, and meanwhile watches the one that has it. An interrupt stays pending. */
    void awaitTurn(SimThread self) {
        boolean interrupted = false;
        while (true) {
            SimThread holder = scheduler.current();
            long before = scheduler.now();
            try {
                if (self.turn.tryAcquire(WARN_AFTER_SECONDS, TimeUnit.SECONDS)) {
                    break;
                }
                if (!told.get() && holder.equals(scheduler.current()) && before == scheduler.now()) {
                    tellIfBlocked(holder);
                }
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private void tellIfBlocked(SimThread holder) {
        StackTraceElement[] stack = holder.thread.getStackTrace();
        boolean blocked = stack.length > 0
                && (stack[0].isNativeMethod() || holder.thread.getState() == Thread.State.BLOCKED)
                && Arrays.stream(stack)
                        .noneMatch(frame -> frame.getClassName().equals(BlockedThreadDetector.class.getName()));
        if (blocked && !told.getAndSet(true)) {
            Log.API.warn("the simulation stands still: its thread '" + holder.name + "' has blocked outside ofi4j for "
                    + WARN_AFTER_SECONDS + " s, and no other can run. Wait only by Domain.scheduler(), a queue,"
                    + " a counter, or a messenger's own futures rather than allOf or anyOf"
                    + Arrays.stream(stack).map(frame -> "\n\tat " + frame).collect(Collectors.joining()));
        }
    }
}
