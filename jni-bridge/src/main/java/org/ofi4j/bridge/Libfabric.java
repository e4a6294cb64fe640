package org.ofi4j.bridge;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.Collectors;

/** One loaded libfabric: the installed one, or a copy of it. See {@link LibraryLoader}. */
final class Libfabric {
    final long handle;

    /** The installed file, also for a copy. */
    final String file;

    final Release release;

    /** The addresses that {@link RefuseSiblingPeers} has seen. Such a copy serves one domain at a time. */
    final Set<ByteBuffer> ownAddresses = new HashSet<>();

    /** Where its adapters are. It is set before the library serves a domain. */
    Topology topology = Topology.HOST;

    Libfabric(long handle, String file) {
        this.handle = handle;
        this.file = file;
        int api = Shim.libraryVersion(handle);
        release = Release.of(Shim.libraryRelease(handle), api >>> Short.SIZE, api & 0xffff);
    }

    Set<Quirk> quirks(Fabric fabric) {
        return Arrays.stream(Quirk.values())
                .filter(quirk -> quirk.affects(fabric, release))
                .collect(Collectors.toCollection(() -> EnumSet.noneOf(Quirk.class)));
    }

    @Override
    public String toString() {
        return release + " (" + file + ")";
    }
}
