package org.ofi4j;

import static java.util.Objects.requireNonNull;

import java.util.Optional;
import java.util.OptionalInt;

/**
 * A device of a target, and its place in the host. See {@link Domain#adapters(String)}. Threads: it is immutable.
 *
 * @param name what {@link Domain#devices(String)} calls it
 * @param pciAddress as Linux writes it, such as {@code 0000:4f:00.0}; empty if it is not on a PCI bus
 * @param numaNode the node of memory and processors that it is attached to; empty if the host does not say
 */
public record Adapter(String name, Optional<String> pciAddress, OptionalInt numaNode) {
    /** Refuses null, and a negative node. */
    public Adapter {
        requireNonNull(name, "name");
        requireNonNull(pciAddress, "pciAddress");
        if (requireNonNull(numaNode, "numaNode").orElse(0) < 0) {
            throw new IllegalArgumentException("a NUMA node cannot be " + numaNode.getAsInt() + ": leave it empty");
        }
    }

    /** An adapter whose place is unknown. */
    public Adapter(String name) {
        this(name, Optional.empty(), OptionalInt.empty());
    }

    @Override
    public String toString() {
        return name
                + pciAddress.map(address -> " at PCI " + address).orElse("")
                + (numaNode.isPresent() ? " on NUMA node " + numaNode.getAsInt() : "");
    }
}
