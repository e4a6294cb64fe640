package org.ofi4j.internal.core;

import org.ofi4j.Capabilities;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.Feature;
import org.ofi4j.Limit;
import org.ofi4j.OperationKind;
import org.ofi4j.spi.Request;

/**
 * Refuses each operation in which libfabric would copy device memory with the processor, at either end. libfabric takes
 * a dmabuf for host memory, and so would crash. Only what the adapters do alone is left.
 */
final class DeviceMemoryChecks {
    private DeviceMemoryChecks() {}

    /** Checks a segment of device memory. */
    static void checkLocal(Capabilities capabilities, Request request, long lengthBytes) {
        OperationKind kind = request.kind;
        if (request.has(Request.INJECT)) {
            throw refusal(kind, "it is injected", "Leave inject() out");
        } else if (kind != OperationKind.SEND && kind != OperationKind.RECEIVE) {
            requireAdapter(capabilities, kind);
        } else if (capabilities.has(Feature.UNEXPECTED_MESSAGES)) {
            throw refusal(kind, "it is a message on " + capabilities.fabric(), "Write or read it, or use efa-direct");
        } else if (kind == OperationKind.SEND && lengthBytes <= capabilities.limit(Limit.INJECT_SIZE)) {
            // efa_post_send puts such a message into the work request itself.
            throw refusal(
                    kind,
                    "the segment has no more than " + capabilities.limit(Limit.INJECT_SIZE) + " bytes",
                    "Send more, or write them");
        }
    }

    /** Checks a write, read or atomic whose remote region has traits. */
    static void checkRemote(
            Capabilities capabilities, OperationKind kind, RegionDescriptor remote, boolean localOnDevice) {
        if (remote.has(RegionDescriptor.ON_DEVICE)) {
            requireAdapter(capabilities, kind);
        }
        int emulated = kind == OperationKind.READ ? RegionDescriptor.EMULATES_READS : RegionDescriptor.EMULATES_WRITES;
        if (localOnDevice && remote.has(emulated)) {
            throw refusal(kind, "the peer's adapter lacks that operation", "Use host memory with this peer");
        }
    }

    private static void requireAdapter(Capabilities capabilities, OperationKind kind) {
        if (kind == OperationKind.ATOMIC) {
            throw refusal(kind, "no adapter does atomics", "Use host memory");
        }
        if (!capabilities.has(kind == OperationKind.READ ? Feature.DEVICE_READ : Feature.DEVICE_WRITE)) {
            throw refusal(kind, "this adapter lacks that operation", "Use host memory");
        }
        if (capabilities.has(Feature.SAME_HOST_PEER)) {
            throw refusal(kind, "it may go through shared memory", "Leave shm=on out");
        }
    }

    private static FabricException refusal(OperationKind kind, String cause, String remedy) {
        return new FabricException(
                ErrorCode.EOPNOTSUPP,
                "this " + kind + " cannot use device memory: " + cause + ", so the processor would have to copy the"
                        + " bytes. " + remedy);
    }
}
