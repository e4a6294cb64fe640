package org.ofi4j.spark.transport;

import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;
import org.ofi4j.CompletionQueue;

/**
 * Hands tasks to the transport's thread, which alone touches the protocol's state. The fetches, the buffers and the
 * peers bound their number. Threads: any.
 */
final class Mailbox {
    private final CompletionQueue queue;
    private final Queue<Runnable> tasks = new ArrayDeque<>();
    private boolean signalled;
    private boolean closed;

    Mailbox(CompletionQueue queue) {
        this.queue = queue;
    }

    /** Adds a task and wakes the thread. It returns false if the task will never run. */
    boolean submit(Runnable task) {
        synchronized (this) {
            if (closed) {
                return false;
            }
            tasks.add(task);
            if (signalled) {
                return true;
            }
            signalled = true;
        }
        try {
            queue.signal();
        } catch (IllegalStateException e) {
            // The transport has stopped since, and ran the task as it did.
        }
        return true;
    }

    /** Adds a task that can wait until the thread wakes for another reason. */
    synchronized void submitLazily(Runnable task) {
        if (!closed) {
            tasks.add(task);
        }
    }

    void runAll() {
        for (Runnable task = next(); task != null; task = next()) {
            task.run();
        }
    }

    synchronized void close() {
        closed = true;
    }

    private synchronized @Nullable Runnable next() {
        signalled = !tasks.isEmpty();
        return tasks.poll();
    }
}
