package org.ofi4j.sim;

import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;

/**
 * Tells of a party that blocks outside ofi4j, and so keeps the turn. It only logs, because what that party waits for
 * may still come from outside the simulation.
 */
final class Standstill {
    private static final System.Logger LOG = System.getLogger("org.ofi4j");
    private static final long PATIENCE_SECONDS = 3;

    private final Timeline timeline;
    private final AtomicBoolean told = new AtomicBoolean();

    Standstill(Timeline timeline) {
        this.timeline = timeline;
    }

    /** Waits until a party has the turn, and meanwhile watches the one that has it. An interrupt stays pending. */
    void awaitTurn(Party self) {
        boolean interrupted = false;
        while (true) {
            Party holder = timeline.current();
            long before = timeline.now();
            try {
                if (self.turn.tryAcquire(PATIENCE_SECONDS, TimeUnit.SECONDS)) {
                    break;
                }
                if (!told.get() && holder.equals(timeline.current()) && before == timeline.now()) {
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

    private void tellIfBlocked(Party holder) {
        StackTraceElement[] stack = holder.thread.getStackTrace();
        boolean blocked = stack.length > 0
                && (stack[0].isNativeMethod() || holder.thread.getState() == Thread.State.BLOCKED)
                && Arrays.stream(stack).noneMatch(frame -> frame.getClassName().equals(Standstill.class.getName()));
        if (blocked && !told.getAndSet(true)) {
            LOG.log(
                    System.Logger.Level.WARNING,
                    "the simulation stands still: its party '" + holder.name + "' has blocked outside ofi4j for "
                            + PATIENCE_SECONDS + " s, and no other can run. Wait only by Domain.scheduler(), a queue,"
                            + " a counter, or a messenger's own futures rather than allOf or anyOf"
                            + Arrays.stream(stack)
                                    .map(frame -> "\n\tat " + frame)
                                    .collect(Collectors.joining()));
        }
    }
}
