package org.ofi4j.internal;

import java.util.concurrent.locks.Lock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Runs an action under a lock. Posts and polls lock by hand, because a lambda may allocate. */
public final class Locks {
    private Locks() {}

    public static <T extends @Nullable Object> T call(Lock lock, Supplier<T> action) {
        lock.lock();
        try {
            return action.get();
        } finally {
            lock.unlock();
        }
    }

    public static void run(Lock lock, Runnable action) {
        lock.lock();
        try {
            action.run();
        } finally {
            lock.unlock();
        }
    }
}
