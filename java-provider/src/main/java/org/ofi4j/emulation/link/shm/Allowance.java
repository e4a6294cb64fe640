package org.ofi4j.emulation.link.shm;

import java.lang.ref.Cleaner;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicLong;

/**
 * A limit on mapped bytes. Only a garbage collection ends a mapping, and mappings never cause one, so they count until
 * then. Threads: any.
 */
final class Allowance {
    private static final Cleaner CLEANER = Cleaner.create();

    private final AtomicLong left;

    Allowance(long bytes) {
        left = new AtomicLong(bytes);
    }

    /** Whether so many more bytes fit. Threads that ask at the same moment may all be told so. */
    boolean fits(long bytes) {
        return bytes <= left.get();
    }

    /** Counts a mapping until it is collected, and then runs an action, which must not hold on to it. */
    void count(ByteBuffer mapping, Runnable onCollected) {
        int bytes = mapping.capacity();
        left.addAndGet(-bytes);
        CLEANER.register(mapping, () -> {
            left.addAndGet(bytes);
            onCollected.run();
        });
    }
}
