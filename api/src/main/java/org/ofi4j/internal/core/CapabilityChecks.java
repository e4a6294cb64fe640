package org.ofi4j.internal.core;

import org.ofi4j.Capabilities;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.Feature;
import org.ofi4j.Limit;
import org.ofi4j.OperationKind;

/** Refuses what a target lacks, with the remedy. */
public final class CapabilityChecks {
    private static final String IF_EMULATED = ". Where libfabric only emulates them, a stale key can crash the peer, so"
            + " the target also needs guards=partial";

    private CapabilityChecks() {}

    public static void require(Capabilities capabilities, Feature feature) {
        if (!capabilities.has(feature)) {
            String remedy =
                    switch (feature) {
                        case ATOMICS ->
                            "open a fabric that has them with DomainOptions.unsafeAtomics(true)" + IF_EMULATED;
                        case RMA -> "choose a target whose Capabilities have it" + IF_EMULATED;
                        case DEVICE_MEMORY -> "choose the fabric efa or efa-direct, without shm=on";
                        default -> "choose a target whose Capabilities have it";
                    };
            throw new FabricException(
                    ErrorCode.EOPNOTSUPP, "this " + capabilities.fabric() + " domain lacks " + feature + ": " + remedy);
        }
    }

    /** A device that can only read lacks {@link Feature#RMA}, and still reads. */
    public static void requireRma(Capabilities capabilities, OperationKind kind) {
        if (kind != OperationKind.READ
                || !capabilities.has(Feature.DEVICE_READ)
                || capabilities.limit(Limit.RMA_SIZE) == 0) {
            require(capabilities, Feature.RMA);
        }
    }

    public static void atMost(long value, Limit limit, Capabilities capabilities, ErrorCode code) {
        if (value > capabilities.limit(limit)) {
            throw new FabricException(
                    code,
                    value + " is above " + capabilities.fabric() + "'s " + limit + " limit of "
                            + capabilities.limit(limit));
        }
    }
}
