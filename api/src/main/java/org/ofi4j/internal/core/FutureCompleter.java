package org.ofi4j.internal.core;

import java.util.ArrayDeque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.ofi4j.internal.Locks;

/**
 * Completes a domain's futures of released regions and failed peers. Those things happen under a lock, often
 * inside the provider, where the program's code must not run. So a thread does it, which lives only while futures are
 * due.
 */
final class FutureCompleter {
    private final DomainCore domain;
    /** Each stays until it is complete, so that the domain's close can leave none behind. */
    private final ArrayDeque<Due<?>> due = new ArrayDeque<>();

    private boolean started;
    private volatile @Nullable Thread runner;

    private record Due<T>(CompletableFuture<T> future, Consumer<CompletableFuture<T>> outcome) {
        void complete() {
            outcome.accept(future);
        }
    }

    FutureCompleter(DomainCore domain) {
        this.domain = domain;
    }

    /** Takes futures, and what completes each of them. */
    <T> void add(List<CompletableFuture<T>> futures, Consumer<CompletableFuture<T>> outcome) {
        Locks.run(domain.lock, () -> {
            futures.forEach(future -> due.addLast(new Due<>(future, outcome)));
            startThread();
        });
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Completing a future throws nothing.
    private void startThread() {
        if (!started && domain.isOpen()) {
            try {
                domain.scheduler.spawn("notifier", Executors.callable(this::run));
                started = true;
            } catch (IllegalStateException e) {
                // A simulation that is closing starts no party. It closes the domain next, which completes them.
            }
        }
    }

    /** Completes all that are due, on the thread that has closed the domain and given up its lock. */
    void finish() {
        Locks.call(domain.lock, () -> List.copyOf(due)).forEach(Due::complete);
    }

    void checkMayWait() {
        if (Thread.currentThread().equals(runner)) {
            throw new IllegalStateException("the thread that reports releases and failures would wait for itself: chain"
                    + " the future with thenCompose, or move this stage to an executor");
        }
    }

    private void run() {
        runner = Thread.currentThread();
        for (Due<?> next = Locks.call(domain.lock, this::next);
                next != null;
                next = Locks.call(domain.lock, this::next)) {
            next.complete();
        }
    }

    private @Nullable Due<?> next() {
        while (!due.isEmpty() && due.getFirst().future.isDone()) {
            due.removeFirst();
        }
        if (due.isEmpty()) {
            started = false;
            runner = null;
        }
        return due.peekFirst();
    }
}
