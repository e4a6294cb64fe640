package org.ofi4j.bridge;

import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One loaded and started libfabric: the installed one, or a copy of it. See {@link Libraries}. */
final class Libfabric {
    final long handle;

    /** The installed file, also for a copy. */
    final String file;

    /**
     * For a copy that serves one guarded domain at a time, the addresses of all endpoints that it ever had. libfabric
     * keeps such a list too, and crashes on a peer that is in it.
     */
    final @Nullable Set<ByteBuffer> ownAddresses;

    private final int version;

    Libfabric(long handle, String file, boolean refusesSiblings) {
        this.handle = handle;
        this.file = file;
        ownAddresses = refusesSiblings ? new HashSet<>() : null;
        version = Shim.libraryVersion(handle);
    }

    boolean isAtLeast(int major, int minor) {
        return version >= (major << Short.SIZE | minor);
    }

    String version() {
        return "libfabric " + (version >>> Short.SIZE) + "." + (version & 0xffff);
    }

    @Override
    public String toString() {
        return version() + " (" + file + ")";
    }
}
