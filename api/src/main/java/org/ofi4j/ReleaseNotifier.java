package org.ofi4j;

import java.util.ArrayDeque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import org.jspecify.annotations.Nullable;

/**
 * Completes the futures of a domain's released regions. A release happens under the domain's lock, often inside the
 * provider, where the program's code must not run. So a thread does it, which lives only while futures are due.
 */
final class ReleaseNotifier {
    private final Domain domain;
    /** Each stays until it is complete, so that the domain's close can leave none behind. */
    private final ArrayDeque<CompletableFuture<Void>> due = new ArrayDeque<>();

    private boolean started;
    private volatile @Nullable Thread runner;

    ReleaseNotifier(Domain domain) {
        this.domain = domain;
    }

    /** Takes the futures of a region that is released now. The caller holds the lock. */
    @SuppressWarnings("FutureReturnValueIgnored") // Completing a future throws nothing.
    void add(List<CompletableFuture<Void>> futures) {
        due.addAll(futures);
        if (!started && domain.isOpen()) {
            try {
                domain.scheduler().spawn("region releases", Executors.callable(this::run));
                started = true;
            } catch (IllegalStateException e) {
                // A simulation that is closing starts no party. It closes the domain next, which completes them.
            }
        }
    }

    /** Completes all that are due, on the thread that has closed the domain and given up its lock. */
    void finish() {
        domain.locked(() -> List.copyOf(due)).forEach(future -> future.complete(null));
    }

    void checkMayWait() {
        if (Thread.currentThread().equals(runner)) {
            throw new IllegalStateException("the thread that reports releases would wait for itself: chain the future"
                    + " with thenCompose, or move this stage to an executor");
        }
    }

    private void run() {
        runner = Thread.currentThread();
        for (CompletableFuture<Void> next = domain.locked(this::next); next != null; next = domain.locked(this::next)) {
            next.complete(null);
        }
    }

    private @Nullable CompletableFuture<Void> next() {
        while (!due.isEmpty() && due.getFirst().isDone()) {
            due.removeFirst();
        }
        if (due.isEmpty()) {
            started = false;
            runner = null;
        }
        return due.peekFirst();
    }
}
