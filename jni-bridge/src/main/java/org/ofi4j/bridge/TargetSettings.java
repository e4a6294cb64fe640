package org.ofi4j.bridge;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.regex.Pattern;
import org.ofi4j.DeviceMemory;
import org.ofi4j.internal.placement.Placement;
import org.ofi4j.spi.Target;

/**
 * What a target string asks for.
 *
 * @param device the domain's name in libfabric, or the empty string if the placement chooses
 * @param softAdapters how many adapters the soft device has in a made-up host; empty for one, at no place in this host
 * @param hmem the interface of device memory that libfabric is to load
 */
record TargetSettings(
        String name,
        boolean soft,
        Fabric fabric,
        String device,
        Placement placement,
        OptionalInt softAdapters,
        Optional<DeviceMemory.Interface> hmem,
        String bind,
        String rdma,
        String dataPath,
        String limits,
        boolean sameHostPeer,
        Guards guards,
        boolean reorder,
        long seed,
        Duration timeout) {

    /** The values of the key {@code guards}. */
    enum Guards {
        /** Every guard, and nothing that the guards cannot make safe. */
        ON,
        /** Every guard, and also what they cannot make safe. */
        PARTIAL,
        /** libfabric as it is. */
        OFF
    }

    static final List<String> TARGETS =
            List.of("native:efa", "native:efa-direct", "native:tcp", "native:shm", "soft:efa", "soft:efa-direct");

    private static final int MAX_SOFT_ADAPTERS = 32;
    private static final Pattern DEVICE = Pattern.compile("[\\w.:-]{0,128}");

    static TargetSettings of(Target target) {
        if (!TARGETS.contains(target.name())) {
            throw new IllegalArgumentException(
                    "unknown target " + target.name() + ": the bridge knows " + String.join(", ", TARGETS));
        }
        boolean soft = target.provider().equals("soft");
        Fabric fabric = Fabric.valueOf(target.fabric().toUpperCase(Locale.ROOT).replace('-', '_'));
        List<String> keys = new ArrayList<>(List.of("device", "guards"));
        if (fabric.isEfa()) {
            keys.addAll(List.of("shm", "hmem"));
            keys.addAll(Placement.KEYS);
        }
        if (soft) {
            keys.addAll(List.of("devices", "bind", "reorder", "seed", "rdma", "datapath", "limits", "timeout"));
        } else if (fabric == Fabric.TCP) {
            keys.add("bind");
        }
        target.allowKeys(keys);
        String device = target.value("device", "");
        if (!DEVICE.matcher(device).matches()) {
            throw new IllegalArgumentException("wrong target '" + target + "': '" + device + "' is no device's name");
        }
        return new TargetSettings(
                target.name(),
                soft,
                fabric,
                device,
                Placement.of(target),
                softAdapters(target),
                hmem(target),
                target.bind().getHostAddress(),
                target.choice("rdma", "all", "write", "read", "none"),
                target.choice("datapath", "direct", "verbs"),
                target.choice("limits", "adapter", "raised"),
                target.choice("shm", "off", "on").equals("on"),
                Guards.valueOf(target.choice("guards", "on", "partial", "off").toUpperCase(Locale.ROOT)),
                target.choice("reorder", "on", "off").equals("on"),
                target.number("seed", 0),
                target.timeout());
    }

    private static OptionalInt softAdapters(Target target) {
        if (target.value("devices", "").isEmpty()) {
            return OptionalInt.empty();
        }
        long count = target.number("devices", 1);
        if (count < 1 || count > MAX_SOFT_ADAPTERS) {
            throw new IllegalArgumentException(
                    "wrong target '" + target + "': devices must be from 1 to " + MAX_SOFT_ADAPTERS + ", not " + count);
        }
        return OptionalInt.of((int) count);
    }

    private static Optional<DeviceMemory.Interface> hmem(Target target) {
        String name = target.choice("hmem", "none", "cuda", "neuron");
        return name.equals("none")
                ? Optional.empty()
                : Optional.of(DeviceMemory.Interface.valueOf(name.toUpperCase(Locale.ROOT)));
    }

    /** Whether the guards and workarounds apply. */
    boolean guarded() {
        return guards != Guards.OFF;
    }

    /** Whether it offers what no guard makes safe: tcp, shared memory, atomics, and RMA that libfabric emulates. */
    boolean offersUnsafe() {
        return guards != Guards.ON;
    }

    /** Whether traffic within the host takes libfabric's shared memory, which only the fabric efa can do. */
    boolean usesSameHostPeer() {
        return sameHostPeer && fabric == Fabric.EFA;
    }

    /** Whether the shim matches its receives and looks after its peers, which it cannot do beside shared memory. */
    boolean servesPeers() {
        return fabric == Fabric.EFA && guarded() && !sameHostPeer;
    }

    /** Whether all its waits are short sleeps, so that no thread is inside libfabric without the domain's lock. */
    boolean neverBlocks() {
        return guarded() && fabric == Fabric.SHM;
    }

    /** Whether its domain must be alone in a copy of libfabric: see {@link LibraryLoader}. */
    boolean needsOwnLibrary() {
        return fabric == Fabric.SHM || usesSameHostPeer();
    }
}
