package org.ofi4j.internal.core;

import org.ofi4j.Access;

/** What reaches a peer's region: its key, its remote address, its size, and a {@link #bit} for each right. */
public record RegionDescriptor(long key, long address, long sizeBytes, int rights) {
    static int bit(Access access) {
        return 1 << access.ordinal();
    }

    public boolean allows(Access access) {
        return (rights & bit(access)) != 0;
    }
}
