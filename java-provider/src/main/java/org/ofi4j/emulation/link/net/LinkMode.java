package org.ofi4j.emulation.link.net;

/** What may carry a link's bytes. */
public enum LinkMode {
    /** Shared memory towards peers that can have it, and TCP towards the others. */
    AUTO("shared memory within the host, else TCP"),
    /** TCP alone. */
    TCP("TCP"),
    /** Shared memory alone: a peer that cannot have it is unreachable. */
    SHM("shared memory");

    final String description;

    LinkMode(String description) {
        this.description = description;
    }
}
