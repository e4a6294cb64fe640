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
final class Facts {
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
            Feature.DEVICE_WRITE);

    private static final List<Limit> LIMITS = List.of(
            Limit.MESSAGE_SIZE,
            Limit.RMA_SIZE,
            Limit.INJECT_SIZE,
            Limit.INJECT_RMA_SIZE,
            Limit.SEND_SEGMENTS,
            Limit.RECEIVE_SEGMENTS,
            Limit.TRANSMIT_DEPTH,
            Limit.RECEIVE_DEPTH);

    private Facts() {}

    /** Whether peers name a byte by its address, not by its offset in the region. */
    static boolean hasVirtualAddresses(long domain) {
        return Shim.domainFact(domain, FEATURES.size()) != 0;
    }

    static Capabilities capabilities(long domain, Settings settings, Libfabric library) {
        Set<Feature> features = features(domain, settings);
        Map<Limit, Long> limits = new EnumMap<>(Limit.class);
        for (int i = 0; i < LIMITS.size(); i++) {
            limits.put(LIMITS.get(i), Shim.domainFact(domain, FEATURES.size() + 1 + i));
        }
        String path = "the provider " + Shim.domainProvider(domain) + " on "
                + (settings.soft() ? "the soft device " : "") + Shim.domainDevice(domain);
        Set<Guard> guards = settings.guarded() ? guards(settings, features, library) : Set.of();
        return new Capabilities(settings.fabric().label, library.version(), path, features, limits, guards);
    }

    private static Set<Feature> features(long domain, Settings settings) {
        Set<Feature> features = EnumSet.noneOf(Feature.class);
        for (int i = 0; i < FEATURES.size(); i++) {
            if (Shim.domainFact(domain, i) != 0) {
                features.add(FEATURES.get(i));
            }
        }
        if (settings.fabric().isEfa()) {
            features.add(Feature.EFA);
        }
        if (settings.fabric() == Fabric.EFA_DIRECT) {
            features.add(Feature.AUTOMATIC_PROGRESS);
            if (features.contains(Feature.RMA)) {
                features.add(Feature.SOLICITED_WRITES);
            }
        } else {
            features.addAll(List.of(Feature.UNEXPECTED_MESSAGES, Feature.CANCEL));
        }
        if (settings.usesSameHostPeer()) {
            features.add(Feature.SAME_HOST_PEER);
        }
        return features;
    }

    private static Set<Guard> guards(Settings settings, Set<Feature> features, Libfabric library) {
        Fabric fabric = settings.fabric();
        Set<Guard> guards = EnumSet.noneOf(Guard.class);
        if (settings.needsOwnLibrary()) {
            guards.add(Guard.REFUSE_SIBLING_PEERS);
        }
        if (fabric == Fabric.EFA || fabric == Fabric.SHM) { // They match receives in util_srx.c.
            guards.addAll(List.of(Guard.REFUSE_MIXED_RECEIVES, Guard.REFUSE_DIRECTED_CANCEL));
            // A removal drops efa's operations, and unmaps the memory that shm's next command lies in.
            guards.add(Guard.DEFER_ADDRESS_REMOVAL);
        }
        if (fabric == Fabric.EFA) {
            guards.add(Guard.FAIL_AFTER_LOSS); // efa_rdm_peer_reorder_msg() waits for each message id.
            boolean sameHost = features.contains(Feature.SAME_HOST_PEER);
            if (sameHost || !library.isAtLeast(2, 7)) {
                guards.add(Guard.DEFER_LOCAL_CLOSE);
            }
            if (sameHost || !features.containsAll(List.of(Feature.DEVICE_READ, Feature.DEVICE_WRITE))) {
                guards.add(Guard.DEFER_KEY_CLOSE);
            }
        } else if (!fabric.isEfa()) {
            guards.addAll(List.of(Guard.DEFER_LOCAL_CLOSE, Guard.HOLD_EXPORTED_MEMORY));
        }
        if (fabric == Fabric.SHM) { // It answers a closed key with success, and a read with whatever its buffer held.
            guards.add(Guard.DEFER_KEY_CLOSE);
        }
        return guards;
    }
}
