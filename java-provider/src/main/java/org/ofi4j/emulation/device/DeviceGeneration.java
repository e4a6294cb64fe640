package org.ofi4j.emulation.device;

/** What a generation of adapter can do besides sending. */
public enum DeviceGeneration {
    /** RDMA write and read, and unsolicited write receives. */
    ALL,
    /** RDMA write and read. Each arriving write with data uses a receive. */
    WRITE,
    /** RDMA read. */
    READ,
    /** No RDMA. */
    NONE;

    /** Whether it can read a peer's region. */
    public boolean reads() {
        return this != NONE;
    }

    /** Whether it can write a peer's region. */
    public boolean writes() {
        return this == ALL || this == WRITE;
    }

    /** Whether a peer's write with data can arrive without using a receive. */
    public boolean takesUnsolicitedWrites() {
        return this == ALL;
    }
}
