package org.ofi4j.emulation.device;

import static java.util.Objects.requireNonNull;

import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Access;
import org.ofi4j.spi.Memory;

/** Memory that is registered with a device, or a buffer of the device's own, which has no key. */
public final class MemoryRegion {
    private final int key;
    private final long address;
    private final Set<Access> rights;
    private @Nullable Memory memory;

    MemoryRegion(Memory memory, int key, long address, Set<Access> rights) {
        this.memory = memory;
        this.key = key;
        this.address = address;
        this.rights = rights;
    }

    /** The key by which peers reach it. */
    public int key() {
        return key;
    }

    /** The remote address of its first byte. */
    public long address() {
        return address;
    }

    /** Whether it is still registered. */
    public boolean isLive() {
        return memory != null;
    }

    /** Its bytes, while it is registered. */
    public Memory memory() {
        return requireNonNull(memory, "the region is closed");
    }

    /** Whether its owner gave peers this right. */
    public boolean grants(Access right) {
        return rights.contains(right);
    }

    /** Whether a peer may have this range. As on EFA, each region can be read. */
    boolean allows(long from, long length, boolean writing) {
        long offset = from - address;
        return (!writing || grants(Access.REMOTE_WRITE))
                && (offset | length) >= 0
                && length <= memory().size() - offset;
    }

    void kill() {
        memory = null;
    }
}
