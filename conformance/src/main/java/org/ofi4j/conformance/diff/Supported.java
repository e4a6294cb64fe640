package org.ofi4j.conformance.diff;

import java.io.Serializable;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.ofi4j.Capabilities;
import org.ofi4j.Domain;
import org.ofi4j.Feature;
import org.ofi4j.Guard;
import org.ofi4j.Limit;
import org.ofi4j.spi.DeviceControl;

/**
 * What scenarios may use on a target, or on both of two.
 *
 * @param fabric the fabric, or the empty string if two differ
 * @param holds whether the device can be held
 */
record Supported(String fabric, Set<Feature> features, Set<Guard> guards, List<Long> limits, boolean holds)
        implements Serializable {
    static Supported of(Domain domain) {
        Capabilities capabilities = domain.capabilities();
        Set<Feature> unused = Set.of(Feature.DEVICE_MEMORY, Feature.CUDA_MEMORY, Feature.NEURON_MEMORY);
        return new Supported(
                capabilities.fabric(),
                capabilities.features().stream()
                        .filter(each -> !unused.contains(each))
                        .collect(Collectors.toSet()),
                capabilities.guards(),
                Stream.of(Limit.values()).map(capabilities::limit).toList(),
                domain.extension(DeviceControl.class).isPresent());
    }

    /** The features and limits of both, and the guards of either. */
    Supported and(Supported other) {
        return new Supported(
                fabric.equals(other.fabric) ? fabric : "",
                features.stream().filter(other::has).collect(Collectors.toSet()),
                Stream.concat(guards.stream(), other.guards.stream()).collect(Collectors.toSet()),
                Stream.of(Limit.values())
                        .map(limit -> Math.min(limit(limit), other.limit(limit)))
                        .toList(),
                holds && other.holds);
    }

    boolean has(Feature feature) {
        return features.contains(feature);
    }

    boolean has(Guard guard) {
        return guards.contains(guard);
    }

    long limit(Limit limit) {
        return limits.get(limit.ordinal());
    }

    /** Whether the rules of level EFA hold, and say the same for both. */
    boolean isEfa() {
        return has(Feature.EFA) && !fabric.isEmpty();
    }

    /** A device that only reads lacks {@link Feature#RMA}. */
    boolean reads() {
        return has(Feature.RMA) || (has(Feature.DEVICE_READ) && limit(Limit.RMA_SIZE) > 0);
    }

    /** Whether a closed region's key may stay of use. */
    boolean keysLinger() {
        return has(Guard.DEFER_KEY_CLOSE) || has(Guard.HOLD_EXPORTED_MEMORY);
    }

    void require(Feature feature) {
        if (!has(feature)) {
            throw new BadScenario("it needs " + feature + ", which a target lacks");
        }
    }

    void require(Limit limit, long amount) {
        if (amount > limit(limit)) {
            throw new BadScenario(amount + " is above a target's " + limit + " of " + limit(limit));
        }
    }

    void refuse(Guard guard) {
        if (has(guard)) {
            throw new BadScenario("a target's guard refuses it: " + guard.description());
        }
    }
}
