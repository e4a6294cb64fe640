package org.ofi4j;

/** The element type of an atomic operation. Elements are little-endian. */
public enum AtomicType {
    // Providers rely on the ordinals, which are libfabric's numbers.
    INT8(1),
    UINT8(1),
    INT16(2),
    UINT16(2),
    INT32(4),
    UINT32(4),
    INT64(8),
    UINT64(8),
    FLOAT(4),
    DOUBLE(8);

    private final int size;

    AtomicType(int size) {
        this.size = size;
    }

    /** The bytes in one element. */
    public int size() {
        return size;
    }
}
