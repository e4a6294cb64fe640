package org.ofi4j.bridge;

import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.ofi4j.Capabilities;
import org.ofi4j.Feature;
import org.ofi4j.Guard;
import org.ofi4j.Limit;

/** Turns what the shim tells about a domain into its capabilities, and chooses the guards. */
final class CapabilityMapper {
    /** In the order of {@code enum ofi4j_fact}, which goes on with virtual addresses and then the limits. */
    private static final List<Feature> FEATURES = List.of(
            Feature.TAGGED,
            Feature.DIRECTED_RECEIVE,
            Feature.MULTI_RECEIVE,
            Feature.SOURCE,
            Feature.RMA,
            Feature.ATOMICS,
            Feature.ORDERED_SENDS,
            Feature.ORDERED_ATOMICS,
            Feature.DEVICE_READ,
            Feature.DEVICE_WRITE,
            Feature.UNSOLICITED_WRITES);

    private static final List<Limit> LIMITS = List.of(
            Limit.MESSAGE_SIZE,
            Limit.RMA_SIZE,
            Limit.INJECT_SIZE,
            Limit.INJECT_RMA_SIZE,
            Limit.SEND_SEGMENTS,
            Limit.RECEIVE_SEGMENTS,
            Limit.TRANSMIT_DEPTH,
            Limit.RECEIVE_DEPTH);

    private CapabilityMapper() {}

    /** Whether peers name a byte by its address, not by its offset in the region. */
    static boolean hasVirtualAddresses(long domain) {
        return Shim.domainFact(domain, FEATURES.size()) != 0;
    }

    static Capabilities capabilities(long domain, TargetSettings settings, Libfabric library) {
        Set<Quirk> quirks = library.quirks(settings.fabric());
        Set<Feature> features = features(domain, settings, quirks);
        Map<Limit, Long> limits = new EnumMap<>(Limit.class);
        for (int i = 0; i < LIMITS.size(); i++) {
            limits.put(LIMITS.get(i), Shim.domainFact(domain, FEATURES.size() + 1 + i));
        }
        if (!features.contains(Feature.RMA)) {
            limits.put(Limit.INJECT_RMA_SIZE, 0L);
            if (!features.contains(Feature.DEVICE_READ)) {
                limits.put(Limit.RMA_SIZE, 0L);
            }
        }
        String path = "the provider " + Shim.domainProvider(domain) + " on "
                + (settings.soft() ? "the soft device " : "") + Shim.domainDevice(domain);
        Set<Guard> guards = settings.guarded() ? guards(settings, features, quirks) : Set.of();
        return new Capabilities(
                settings.fabric().label,
                library.release.toString(),
                path,
                features,
                limits,
                guards,
                quirks.stream().map(Quirk::name).toList(),
                library.release.isTested());
    }

    private static Set<Feature> features(long domain, TargetSettings settings, Set<Quirk> quirks) {
        Set<Feature> features = EnumSet.noneOf(Feature.class);
        for (int i = 0; i < FEATURES.size(); i++) {
            if (Shim.domainFact(domain, i) != 0) {
                features.add(FEATURES.get(i));
            }
        }
        if (settings.fabric() == Fabric.EFA && !settings.offersUnsafe() && !deviceDoesRma(features)) {
            // A stale key in an emulated write or read crashes its target, and nothing can tell the initiator.
            features.removeAll(List.of(Feature.RMA, Feature.UNSOLICITED_WRITES));
        }
        if (settings.fabric().isEfa()) {
            features.add(Feature.EFA);
            if (!quirks.contains(Quirk.NO_HOMOGENEOUS_PEERS)) {
                features.add(Feature.HOMOGENEOUS_PEERS);
            }
        }
        if (settings.fabric() == Fabric.EFA_DIRECT) {
            features.add(Feature.AUTOMATIC_PROGRESS);
            if (features.contains(Feature.RMA)
                    && !(quirks.contains(Quirk.NO_SOLICITED_WRITES) && features.contains(Feature.UNSOLICITED_WRITES))) {
                features.add(Feature.SOLICITED_WRITES);
            }
        } else {
            features.addAll(List.of(Feature.UNEXPECTED_MESSAGES, Feature.CANCEL));
        }
        if (settings.servesPeers()) {
            features.addAll(List.of(Feature.KEEP_ALIVE, Feature.KEEP_LONGER));
        } else if (settings.fabric() == Fabric.EFA_DIRECT && features.contains(Feature.RMA)) {
            features.add(Feature.KEEP_ALIVE);
        }
        if (settings.usesSameHostPeer()) {
            features.add(Feature.SAME_HOST_PEER);
        } else if (settings.fabric().isEfa()) {
            features.add(Feature.DEVICE_MEMORY);
            settings.hmem().ifPresent(allocator -> features.add(allocator.feature()));
        }
        return features;
    }

    private static boolean deviceDoesRma(Set<Feature> features) {
        return features.contains(Feature.DEVICE_READ) && features.contains(Feature.DEVICE_WRITE);
    }

    private static Set<Guard> guards(TargetSettings settings, Set<Feature> features, Set<Quirk> quirks) {
        Set<Guard> guards = EnumSet.noneOf(Guard.class);
        quirks.forEach(quirk -> quirk.guard().ifPresent(guards::add));
        if (settings.servesPeers()) {
            guards.retainAll(List.of(Guard.DEFER_LOCAL_CLOSE, Guard.DEFER_KEY_CLOSE));
        }
        if (!settings.needsOwnLibrary()) { // No shared memory is in play.
            guards.remove(Guard.REFUSE_SIBLING_PEERS);
            if (deviceDoesRma(features) || !features.contains(Feature.RMA)) {
                guards.remove(Guard.DEFER_KEY_CLOSE);
            }
        }
        return guards;
    }
}
