package org.ofi4j.group;

import java.util.ArrayDeque;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;

/** The notices that the program has not asked for yet, or else its futures that wait for one. */
final class NoticeQueue {
    /** The futures that are not done. Any thread may use this count, and nothing else here. */
    final AtomicInteger pendingFutures = new AtomicInteger();

    private final ArrayDeque<Notice> unread = new ArrayDeque<>();
    private final ArrayDeque<Waiter> waiters = new ArrayDeque<>();
    private long dueNanos = GroupClock.NEVER;

    private record Waiter(CompletableFuture<Notice> future, long deadlineNanos) {}

    boolean hasRoom() {
        return unread.size() < DomainGroup.MAX_NOTICES;
    }

    void add(Notice notice) {
        unread.addLast(notice);
        match();
    }

    void ask(CompletableFuture<Notice> future, long deadlineNanos) {
        if (waiters.size() > 2 * pendingFutures.get()) {
            waiters.removeIf(waiter -> waiter.future.isDone());
        }
        waiters.addLast(new Waiter(future, deadlineNanos));
        dueNanos = Math.min(dueNanos, deadlineNanos);
        match();
    }

    /** A future that was cancelled takes no notice. */
    private void match() {
        while (!unread.isEmpty() && !waiters.isEmpty()) {
            if (waiters.removeFirst().future.complete(unread.getFirst())) {
                unread.removeFirst();
            }
        }
    }

    /** Fails the futures whose time is over, and returns when the next one's will be. */
    long expire(long nowNanos) {
        if (nowNanos >= dueNanos) {
            dueNanos = GroupClock.NEVER;
            for (int left = waiters.size(); left > 0; left--) {
                Waiter waiter = waiters.removeFirst();
                if (nowNanos >= waiter.deadlineNanos) {
                    waiter.future.completeExceptionally(
                            new FabricException(ErrorCode.ETIMEDOUT, "no notice came in time"));
                } else {
                    waiters.addLast(waiter);
                    dueNanos = Math.min(dueNanos, waiter.deadlineNanos);
                }
            }
        }
        return dueNanos;
    }

    void onGroupClosed(FabricException cause) {
        waiters.forEach(waiter -> waiter.future.completeExceptionally(cause));
        waiters.clear();
    }
}
