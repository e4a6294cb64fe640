package org.ofi4j.emulation;

import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.ofi4j.Capabilities;
import org.ofi4j.DomainOptions;
import org.ofi4j.Feature;
import org.ofi4j.Guard;
import org.ofi4j.Limit;
import org.ofi4j.emulation.device.Device;
import org.ofi4j.emulation.device.DeviceGeneration;
import org.ofi4j.emulation.rdm.RdmEndpoint;
import org.ofi4j.spi.Target;

/**
 * The EFA that a target asks to have emulated, whatever link it runs on.
 *
 * @param direct the fabric efa-direct, not efa
 * @param guarded with the capabilities of the guarded bridge on libfabric 2.6
 * @param partial the target has guards=partial, which allows what can crash libfabric: atomics, and emulated RMA
 * @param timeout how long the device waits for a silent peer
 * @param memlockBytes the most bytes that a domain may register
 */
public record EmulationSettings(
        boolean simulated,
        boolean direct,
        DeviceGeneration generation,
        boolean reorder,
        long seed,
        boolean guarded,
        boolean partial,
        Duration timeout,
        long memlockBytes) {
    /** What a target's fabric and keys say. */
    public static EmulationSettings of(Target target) {
        if (!Set.of("efa", "efa-direct").contains(target.fabric())) {
            throw new IllegalArgumentException("unknown fabric " + target.fabric() + ": choose efa or efa-direct");
        }
        boolean guarded = target.choice("profile", "full", "2.6").equals("2.6");
        boolean partial = target.choice("guards", "on", "partial").equals("partial");
        return new EmulationSettings(
                target.provider().equals("sim"),
                target.fabric().equals("efa-direct"),
                DeviceGeneration.valueOf(
                        target.choice("rdma", "all", "write", "read", "none").toUpperCase(Locale.ROOT)),
                target.choice("reorder", "on", "off").equals("on"),
                target.number("seed", 0),
                guarded,
                partial,
                target.timeout(),
                target.size("memlock", Long.MAX_VALUE));
    }

    Capabilities capabilities(String ioPath, DomainOptions options) {
        Set<Feature> features = direct ? directFeatures() : rdmFeatures(options);
        features.addAll(List.of(Feature.DEVICE_MEMORY, Feature.CUDA_MEMORY, Feature.NEURON_MEMORY));
        if (simulated) {
            features.add(Feature.SIMULATED);
        }
        return new Capabilities(
                direct ? "efa-direct" : "efa",
                guarded ? "ofi4j's emulation of libfabric 2.6" : "ofi4j's emulation",
                ioPath,
                features,
                limits(),
                guards());
    }

    private Set<Feature> directFeatures() {
        Set<Feature> features =
                EnumSet.of(Feature.EFA, Feature.AUTOMATIC_PROGRESS, Feature.SOURCE, Feature.HOMOGENEOUS_PEERS);
        if (generation.writes()) {
            features.addAll(List.of(Feature.RMA, Feature.DEVICE_READ, Feature.DEVICE_WRITE, Feature.SOLICITED_WRITES));
            features.add(Feature.KEEP_ALIVE);
        }
        if (generation.takesUnsolicitedWrites()) {
            features.add(Feature.UNSOLICITED_WRITES);
        }
        return features;
    }

    private Set<Feature> rdmFeatures(DomainOptions options) {
        Set<Feature> features = EnumSet.of(
                Feature.EFA,
                Feature.UNEXPECTED_MESSAGES,
                Feature.TAGGED,
                Feature.DIRECTED_RECEIVE,
                Feature.MULTI_RECEIVE,
                Feature.CANCEL,
                Feature.SOURCE,
                Feature.KEEP_ALIVE,
                Feature.KEEP_LONGER,
                Feature.HOMOGENEOUS_PEERS);
        boolean atomics = options.unsafeAtomics() && offersEmulated();
        Map.of(
                        Feature.RMA, rdmHasRma(),
                        Feature.UNSOLICITED_WRITES, rdmHasRma(),
                        Feature.DEVICE_READ, generation.reads(),
                        Feature.DEVICE_WRITE, generation.writes(),
                        Feature.ORDERED_SENDS, options.ordered(),
                        Feature.ATOMICS, atomics,
                        Feature.ORDERED_ATOMICS, atomics && options.ordered())
                .forEach((feature, offered) -> features.addAll(offered ? Set.of(feature) : Set.of()));
        return features;
    }

    private boolean offersEmulated() {
        return partial || !guarded;
    }

    private boolean rdmHasRma() {
        return generation.writes() || offersEmulated();
    }

    private Map<Limit, Long> limits() {
        long directRma = generation.writes() ? Device.MAX_RDMA_BYTES : 0;
        long rdmRma = rdmHasRma() || generation.reads() ? Long.MAX_VALUE : 0;
        return Map.of(
                Limit.MESSAGE_SIZE, direct ? Device.MAX_MESSAGE_BYTES : Long.MAX_VALUE,
                Limit.RMA_SIZE, direct ? directRma : rdmRma,
                Limit.INJECT_SIZE, (long) (direct ? Device.MAX_INLINE_BYTES : RdmEndpoint.MAX_INJECT_BYTES),
                Limit.INJECT_RMA_SIZE, direct || !rdmHasRma() ? 0L : RdmEndpoint.MAX_INJECT_BYTES,
                Limit.SEND_SEGMENTS, direct ? 2L : 4L,
                Limit.RECEIVE_SEGMENTS, direct ? 3L : 4L,
                Limit.TRANSMIT_DEPTH, (long) Device.MAX_SEND_DEPTH,
                Limit.RECEIVE_DEPTH, direct || guarded ? Device.MAX_RECEIVE_DEPTH : 1L << 20);
    }

    private Set<Guard> guards() {
        Set<Guard> guards = EnumSet.noneOf(Guard.class);
        if (guarded && !direct) {
            guards.add(Guard.DEFER_LOCAL_CLOSE);
            if (offersEmulated() && !generation.writes()) {
                guards.add(Guard.DEFER_KEY_CLOSE);
            }
        }
        return guards;
    }
}
