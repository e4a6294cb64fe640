package org.ofi4j.internal.messenger;

import org.jspecify.annotations.Nullable;

/**
 * Lets a thread that waits for a transfer poll the queue itself, which spares it two hand-offs. The messenger's thread
 * stands by meanwhile. Only that one is to run stages, so nobody else polls while a pending transfer is watched, and
 * callers complete only futures that nothing depends on. The endpoint's lock guards it.
 */
final class CallerPoller {
    /** It outlasts a peer's wake-up. Otherwise two sides that have once slept would go on sleeping in turns. */
    private static final long POLL_NANOS = 200_000;

    private static final long YIELD_AFTER_NANOS = 10_000;
    private static final int WAITS_AFTER_UNSEEN_STAGE = 64;

    private final MessengerThread thread;
    private int watchedCount;
    /** How many of the next waits sleep at once. */
    private int sleepingWaits;
    /* The settled transfers that any caller may publish. Each stays until it is done, so that a close misses none. */
    private @Nullable Transfer<?> first;
    private @Nullable Transfer<?> last;

    CallerPoller(MessengerThread thread) {
        this.thread = thread;
    }

    /** Polls until a transfer is done, or else has it watched. It returns how many nanoseconds that took. */
    long pollFor(Transfer<?> awaited, long maxNanos) {
        return tryPoll() && awaited.isDone() ? 0 : pollLonger(awaited, maxNanos);
    }

    @SuppressWarnings("ThreadPriorityCheck") // The peer, or a thread that wants the lock, may need this very core.
    private long pollLonger(Transfer<?> awaited, long maxNanos) {
        long startNanos = thread.now();
        long spentNanos = 0;
        while (tryPoll() && !awaited.isDone()) {
            long nowNanos = thread.now();
            spentNanos = nowNanos - startNanos;
            if (spentNanos >= maxNanos || (spentNanos >= POLL_NANOS && nowNanos >= thread.spinUntilNanos)) {
                break;
            }
            if (spentNanos >= YIELD_AFTER_NANOS) {
                Thread.yield();
            }
        }
        watch(awaited);
        return spentNanos;
    }

    private boolean tryPoll() {
        thread.enter();
        try {
            if (watchedCount > 0 || sleepingWaits > 0 || Thread.currentThread().isInterrupted()) {
                sleepingWaits = Math.max(0, sleepingWaits - 1);
                return false;
            }
            return thread.pollInItsPlace();
        } finally {
            unlockAndPublish();
        }
    }

    /** Leaves a transfer to the messenger's thread. */
    void watch(Transfer<?> transfer) {
        if (!transfer.isDone() && !thread.simulated) {
            thread.change(() -> {
                if (!transfer.settled && !transfer.watched) {
                    transfer.watched = true;
                    watchedCount++;
                    thread.resume();
                }
            });
        }
    }

    void onSettled(Transfer<?> transfer) {
        watchedCount -= transfer.watched ? 1 : 0;
        if (transfer.givenUp) {
            return;
        }
        if (transfer.watched || transfer.getNumberOfDependents() > 0) {
            if (!transfer.watched && thread.standingBy) { // allOf and its like give no notice, and so have had to wait.
                sleepingWaits = WAITS_AFTER_UNSEEN_STAGE;
            }
            thread.runSoon(transfer::publish);
            return;
        }
        if (last == null) {
            first = transfer;
        } else {
            last.nextSettled = transfer;
        }
        last = transfer;
    }

    /** Gives up the lock, and then publishes. Whoever cuts a link that this thread has yet to follow takes over. */
    @SuppressWarnings("ReferenceEquality")
    void unlockAndPublish() {
        Transfer<?> next = first;
        while (next != null && next.isDone()) {
            Transfer<?> done = next;
            next = done.nextSettled;
            done.nextSettled = null;
        }
        if (next != first) {
            first = next;
            last = next == null ? null : last;
        }
        Transfer<?> end = last;
        thread.lock.unlock();
        for (; next != null; next = next == end ? null : next.nextSettled) {
            next.publish();
        }
    }
}
