package org.ofi4j;

/** A call that is deferred or refused, because the provider would crash, hang or corrupt memory. */
public enum Guard {
    DEFER_LOCAL_CLOSE("closing a region aborts none of its own transmits: it is released when they end"),
    HOLD_EXPORTED_MEMORY("closing a region does not stop a peer's access that has begun: an exported region is released"
            + " when the endpoints that were open have closed"),
    DEFER_KEY_CLOSE("a closed region's key stays valid until the endpoints that were open have closed"),
    DEFER_ADDRESS_REMOVAL("a closed peer's address is kept until its endpoint closes"),
    FAIL_AFTER_LOSS("once a message to a peer is lost, later sends and atomics to it fail in the same way: it would"
            + " never deliver them. Open a new endpoint"),
    REFUSE_MIXED_RECEIVES("directed and wildcard receives cannot be outstanding together"),
    REFUSE_DIRECTED_CANCEL("a directed untagged receive cannot be cancelled"),
    REFUSE_SIBLING_PEERS("an endpoint cannot reach another one of its own domain through shared memory");

    private final String description;

    Guard(String description) {
        this.description = description;
    }

    /** What a program sees of it. */
    public String description() {
        return description;
    }
}
