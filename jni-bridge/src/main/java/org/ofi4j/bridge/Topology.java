package org.ofi4j.bridge;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.ToIntFunction;
import java.util.regex.Pattern;
import org.ofi4j.Adapter;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.internal.placement.HostLayout;

/** Where a host's adapters are, read from sysfs. What cannot be read counts as unknown. Threads: any. */
final class Topology implements HostLayout {
    static final Topology HOST = new Topology(Path.of("/sys"));

    private static final Pattern PCI_ADDRESS = Pattern.compile("\\p{XDigit}{4,}:\\p{XDigit}{2}:\\p{XDigit}{2}\\.[0-7]");
    private static final int UNKNOWN_DISTANCE = Integer.MAX_VALUE;

    private final Sysfs sysfs;
    private final Path nodeFolder;

    Topology(Path root) {
        this(new Sysfs(root));
    }

    Topology(Sysfs sysfs) {
        this.sysfs = sysfs;
        nodeFolder = sysfs.root.resolve("devices/system/node");
    }

    /** libfabric names a domain of EFA by its verbs device and "-rdm", and one of tcp by its network interface. */
    Adapter adapter(Fabric fabric, String domainName) {
        String entry = fabric.isEfa() ? "infiniband/" + domainName.replaceFirst("-rdm$", "") : "net/" + domainName;
        Path folder =
                sysfs.realPath(sysfs.root.resolve("class/" + entry + "/device")).orElse(null);
        // A virtio interface is a child of its PCI device.
        for (; folder != null; folder = folder.getParent()) {
            String name = String.valueOf(folder.getFileName());
            if (PCI_ADDRESS.matcher(name).matches()) {
                return new Adapter(domainName, Optional.of(name), nodeOf(folder));
            }
        }
        return new Adapter(domainName);
    }

    @Override
    public List<Adapter> nearNode(List<Adapter> adapters, int node) {
        List<Integer> nodes = nodes();
        if (!nodes.contains(node)) {
            throw new FabricException(ErrorCode.ENODATA, "this host has no NUMA node " + node + ", only " + nodes);
        }
        // The file has one number for each node that exists, so a node's number is not its index.
        List<String> distances = List.of(
                sysfs.read(nodeFolder.resolve("node" + node + "/distance")).split(" "));
        return least(adapters, adapter -> {
            int index = nodes.indexOf(adapter.numaNode().orElse(-1));
            return index < 0 || index >= distances.size()
                    ? UNKNOWN_DISTANCE
                    : number(distances.get(index)).orElse(UNKNOWN_DISTANCE);
        });
    }

    @Override
    public List<Adapter> nearPciDevice(List<Adapter> adapters, String address) {
        Path device = pciFolder(address)
                .orElseThrow(() -> new FabricException(
                        ErrorCode.ENODATA, "this host has no PCI device " + address + ": \"lspci -D\" lists them"));
        List<Adapter> nearest = least(
                adapters,
                adapter -> -adapter.pciAddress()
                        .flatMap(this::pciFolder)
                        .map(folder -> commonDepth(folder, device))
                        .orElse(0));
        OptionalInt node = nodeOf(device);
        return node.isPresent() ? nearNode(nearest, node.getAsInt()) : nearest;
    }

    /** A device's real folder lies inside that of the bridge above it. */
    private Optional<Path> pciFolder(String address) {
        return sysfs.realPath(sysfs.root.resolve("bus/pci/devices/" + address));
    }

    private static int commonDepth(Path one, Path other) {
        int depth = 0;
        while (depth < Math.min(one.getNameCount(), other.getNameCount())
                && one.getName(depth).equals(other.getName(depth))) {
            depth++;
        }
        return depth;
    }

    private List<Integer> nodes() {
        List<Integer> nodes = sysfs.list(nodeFolder).stream()
                .map(entry -> entry.getFileName().toString())
                .filter(name -> name.matches("node\\d{1,9}"))
                .map(name -> Integer.valueOf(name.substring("node".length())))
                .sorted()
                .toList();
        return nodes.isEmpty() ? List.of(0) : nodes; // A kernel without NUMA has no such folder.
    }

    /** The kernel writes -1 where the firmware names no node. */
    private OptionalInt nodeOf(Path pciFolder) {
        return number(sysfs.read(pciFolder.resolve("numa_node")));
    }

    private static List<Adapter> least(List<Adapter> adapters, ToIntFunction<Adapter> cost) {
        int least = adapters.stream().mapToInt(cost).min().orElse(0);
        return adapters.stream()
                .filter(adapter -> cost.applyAsInt(adapter) == least)
                .toList();
    }

    private static OptionalInt number(String text) {
        return text.matches("\\d{1,9}") ? OptionalInt.of(Integer.parseInt(text)) : OptionalInt.empty();
    }
}
