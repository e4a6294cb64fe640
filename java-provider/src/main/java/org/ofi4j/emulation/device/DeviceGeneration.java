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

    public boolean reads() {
        return this != NONE;
    }

    public boolean writes() {
        return this == ALL || this == WRITE;
    }

    public boolean takesUnsolicitedWrites() {
        return this == ALL;
    }
}
