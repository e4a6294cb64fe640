package org.ofi4j.emulation.device;

import static java.util.Objects.requireNonNull;

import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Access;
import org.ofi4j.spi.Memory;

/** Memory that is registered with a {@link ProtectionDomain}, or a work request's own buffer, which has no key. */
public final class MemoryRegion {
    public final int key;
    /** The remote address of its first byte. */
    public final long address;

    public final Set<Access> rights;
    /** A bit for each device that has used it. Only that device sets the bit, under the protection domain's monitor. */
    int deviceBits;

    volatile boolean live = true;
    /** It stays until each device that has used it has seen that the region is no longer live. */
    @Nullable
    Memory memory;

    private int pins;

    MemoryRegion(Memory memory, int key, long address, Set<Access> rights) {
        this.memory = memory;
        this.key = key;
        this.address = address;
        this.rights = rights;
    }

    /** Whether it is still registered. If so, its memory is there for as long as the caller keeps its device's lock. */
    public boolean isLive() {
        return live;
    }

    public Memory memory() {
        return requireNonNull(memory, "the region is closed");
    }

    /** Counts a send that cannot be aborted, and so keeps the region from closing: 1 at its start, -1 at its end. */
    public synchronized void pin(int change) {
        pins += change;
        assert pins >= 0;
    }

    public synchronized boolean isPinned() {
        return pins > 0;
    }

    /** Whether a peer may have this range. As on EFA, each region can be read. */
    boolean allows(long from, long length, boolean writing) {
        long offset = from - address;
        return (!writing || rights.contains(Access.REMOTE_WRITE))
                && (offset | length) >= 0
                && length <= memory().size() - offset;
    }
}
