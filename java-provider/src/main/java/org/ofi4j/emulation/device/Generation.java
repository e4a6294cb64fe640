package org.ofi4j.emulation.device;

/** What a generation of adapter can do besides sending. */
public enum Generation {
    /** RDMA write and read, and unsolicited write receives. */
    ALL,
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
        return this == ALL;
    }
}
