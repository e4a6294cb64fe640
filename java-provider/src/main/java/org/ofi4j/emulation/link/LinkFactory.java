package org.ofi4j.emulation.link;

import java.util.concurrent.locks.Lock;
import org.jspecify.annotations.Nullable;
import org.ofi4j.spi.Memory;

/** Where one domain's links come from, with what they have in common. Threads: any, with no lock. */
public interface LinkFactory {
    /** The I/O path in a few words, such as {@code "TCP (io_uring)"}. */
    String description();

    /** The one lock for the whole domain if it can have only one link, or null if it can have many. */
    @Nullable
    Lock lock();

    /** The clock of its links. */
    long nanoTime();

    /** A number for incarnations and keys: unguessable on a real network, decided by the seed on a simulated one. */
    long randomLong();

    /** Opens a link that the given lock guards. */
    Link open(Lock lock);

    /** Zeroed memory, of the kind that its links carry fastest. */
    default Memory allocate(long sizeBytes) {
        return Memory.allocate(sizeBytes);
    }

    /** Some memory, from {@link #allocate} or not, is no longer registered. */
    default void release(Memory memory) {}
}
