package org.ofi4j.internal.core;

import org.ofi4j.Access;

/**
 * What reaches a peer's region: its key, its remote address and its size.
 *
 * @param rights a {@link #bit} for each right, and above those the traits that {@link DeviceMemoryChecks} needs
 */
public record RegionDescriptor(long key, long address, long sizeBytes, int rights) {
    /** The region is device memory. */
    static final int ON_DEVICE = 1 << 2;
    /** Its owner's adapter lacks reads, so EFA's provider copies the bytes at both ends. */
    static final int EMULATES_READS = 1 << 3;
    /** The same for writes. */
    static final int EMULATES_WRITES = 1 << 4;

    static final int TRAITS = ON_DEVICE | EMULATES_READS | EMULATES_WRITES;

    /** The highest value of {@link #rights}. */
    public static final int ALL_BITS = 2 * EMULATES_WRITES - 1;

    static int bit(Access access) {
        return 1 << access.ordinal();
    }

    public boolean allows(Access access) {
        return has(bit(access));
    }

    boolean has(int anyOfTheseBits) {
        return (rights & anyOfTheseBits) != 0;
    }
}
