package org.ofi4j.emulation.link.shm;

import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * A limit on mapped bytes. A mapping that is not unmapped ends only with a garbage collection, and never causes one,
 * so it counts until then. Threads: any.
 */
final class MappingQuota {
    /** What a mapping counts for at least. This limits their number too: a JVM dies at the kernel's limit. */
    static final int MIN_CHARGE_BYTES = 1 << 20;

    private final List<Charge> charges = new ArrayList<>();
    private final long maxBytes;

    private record Charge(WeakReference<ByteBuffer> mapping, int bytes) {}

    MappingQuota(long maxBytes) {
        this.maxBytes = maxBytes;
    }

    /** Whether one more of this size fits. Threads that ask at the same moment may all be told so. */
    synchronized boolean fits(long bytes) {
        charges.removeIf(charge -> charge.mapping.refersTo(null));
        return charges.stream().mapToLong(Charge::bytes).sum() + Math.max(bytes, MIN_CHARGE_BYTES) <= maxBytes;
    }

    /** Counts a mapping until it is collected. */
    synchronized void count(ByteBuffer mapping) {
        charges.add(new Charge(new WeakReference<>(mapping), Math.max(mapping.capacity(), MIN_CHARGE_BYTES)));
    }

    /** Stops counting a mapping that is being unmapped. */
    synchronized void discount(ByteBuffer mapping) {
        charges.removeIf(charge -> charge.mapping.refersTo(mapping));
    }
}
