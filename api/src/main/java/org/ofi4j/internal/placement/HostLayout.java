package org.ofi4j.internal.placement;

import java.util.List;
import org.ofi4j.Adapter;

/** Where a host's adapters are. Each method keeps their order, and throws ENODATA for a place that the host lacks. */
public interface HostLayout {
    /** Those on the node, or if it has none, those on the nearest nodes that have one. */
    List<Adapter> nearNode(List<Adapter> adapters, int node);

    /** Those whose common ancestor with a device is deepest in the PCI tree, and of them the nearest to its node. */
    List<Adapter> nearPciDevice(List<Adapter> adapters, String address);
}
