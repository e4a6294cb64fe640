package org.ofi4j.emulation;

import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.ofi4j.Adapter;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.internal.Log;
import org.ofi4j.internal.placement.HostLayout;
import org.ofi4j.internal.placement.Placement;
import org.ofi4j.spi.Target;

/**
 * The made-up host that a target's key {@code devices} asks for, which is laid out as the soft device's. The first half
 * of the adapters is on NUMA node 0, and the rest on node 1. Up to four share a PCI switch with a place for a GPU.
 */
public final class EmulatedHost implements HostLayout {
    /** The keys that describe the host, or choose one of its adapters. */
    public static final List<String> KEYS = Stream.concat(Stream.of("devices", "device"), Placement.KEYS.stream())
            .toList();

    private static final int MAX_ADAPTERS = 32;
    private static final int NODES = 2;
    private static final int ADAPTERS_ON_SWITCH = 4;
    private static final int SWITCHES_ON_NODE = 4;
    private static final int BUSES_OF_SWITCH = 0x10;
    private static final int GPU_BUS = 8;

    private final Target target;
    private final Placement placement;
    private final List<Adapter> adapters;

    /** Without the key {@code devices}, the host has one adapter, whose place is unknown. */
    public EmulatedHost(Target target) {
        this.target = target;
        placement = Placement.of(target);
        long count = target.number("devices", 1);
        if (count < 1 || count > MAX_ADAPTERS) {
            throw new IllegalArgumentException(
                    "wrong target '" + target + "': devices must be from 1 to " + MAX_ADAPTERS + ", not " + count);
        }
        adapters = isDescribed()
                ? IntStream.range(0, (int) count)
                        .mapToObj(index -> place(index, (int) count))
                        .toList()
                : List.of(new Adapter(nameOf(0)));
    }

    /** Whether the target has the key {@code devices}. */
    public boolean isDescribed() {
        return !target.value("devices", "").isEmpty();
    }

    /** All of its adapters. */
    public List<Adapter> adapters() {
        return adapters;
    }

    /** The adapters that the key {@code numa} or {@code near} leaves. */
    public List<Adapter> candidates() {
        return placement.narrow(adapters, this);
    }

    /** The adapter that a domain of the target is on. */
    public Adapter chosen() {
        String name = target.value("device", "");
        if (name.isEmpty()) {
            return placement.choose(candidates(), Log.EMULATION);
        }
        return adapters.stream()
                .filter(adapter -> adapter.name().equals(name))
                .findFirst()
                .orElseThrow(() -> new FabricException(
                        ErrorCode.ENODATA,
                        target + " has no device " + name + ", only "
                                + adapters.stream().map(Adapter::name).toList() + ": devices=N gives it more"));
    }

    @Override
    public List<Adapter> nearNode(List<Adapter> among, int node) {
        if (node >= (isDescribed() ? NODES : 1)) {
            throw new FabricException(ErrorCode.ENODATA, "the host of " + target + " has no NUMA node " + node);
        }
        List<Adapter> onNode = among.stream()
                .filter(adapter -> adapter.numaNode().equals(OptionalInt.of(node)))
                .toList();
        return onNode.isEmpty() ? among : onNode;
    }

    @Override
    public List<Adapter> nearPciDevice(List<Adapter> among, String address) {
        List<Adapter> itself = among.stream()
                .filter(adapter -> adapter.pciAddress().equals(Optional.of(address)))
                .toList();
        List<Adapter> nearest = !itself.isEmpty()
                ? itself
                : among.stream()
                        .filter(adapter -> isDescribed() && address.equals(gpuBeside(adapter)))
                        .toList();
        if (nearest.isEmpty()) {
            throw new FabricException(ErrorCode.ENODATA, "the host of " + target + " has no PCI device " + address);
        }
        return nearest;
    }

    private String gpuBeside(Adapter adapter) {
        int bus = busOf(adapters.indexOf(adapter), adapters.size());
        return pciAddress(bus - bus % BUSES_OF_SWITCH + GPU_BUS);
    }

    private Adapter place(int index, int count) {
        return new Adapter(
                nameOf(index), Optional.of(pciAddress(busOf(index, count))), OptionalInt.of(nodeOf(index, count)));
    }

    private String nameOf(int index) {
        return target.provider() + "_" + index;
    }

    private static int nodeOf(int index, int count) {
        return index < (count + 1) / NODES ? 0 : 1;
    }

    private static int busOf(int index, int count) {
        int node = nodeOf(index, count);
        int withinNode = index - node * ((count + 1) / NODES);
        int pciSwitch = 1 + node * SWITCHES_ON_NODE + withinNode / ADAPTERS_ON_SWITCH;
        return pciSwitch * BUSES_OF_SWITCH + 1 + withinNode % ADAPTERS_ON_SWITCH;
    }

    private static String pciAddress(int bus) {
        return String.format(Locale.ROOT, "0000:%02x:00.0", bus);
    }
}
