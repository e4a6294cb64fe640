package org.ofi4j.bridge;

import static java.util.Objects.requireNonNull;

import org.ofi4j.ErrorCode;
import org.ofi4j.OperationKind;
import org.ofi4j.spi.Request;

/** Hands a request to the shim. */
final class ShimRequests {
    /** The result of a post that found no room. */
    static final int NO_ROOM = -ErrorCode.EAGAIN.number();

    private ShimRequests() {}

    /** Posts a request under the given flags in place of its own. It returns 0 or a negative error. */
    static int start(long endpoint, Request request, int flags) {
        for (int i = 1; i < request.segments; i++) {
            NativeRegion region = region(request, i);
            Shim.postSegment(endpoint, i, region.start + request.offsets[i], request.lengths[i], region.descriptor);
        }
        if (request.segments == 0) {
            return start(endpoint, request, flags, 0, 0, 0);
        }
        NativeRegion first = region(request, 0);
        return start(endpoint, request, flags, first.start + request.offsets[0], request.lengths[0], first.descriptor);
    }

    private static NativeRegion region(Request request, int segment) {
        return (NativeRegion) requireNonNull(request.regions[segment]);
    }

    private static int start(long endpoint, Request request, int flags, long address, long length, long descriptor) {
        OperationKind kind = request.kind;
        if (kind == OperationKind.WRITE || kind == OperationKind.READ) {
            return Shim.postRma(
                    endpoint,
                    kind.ordinal(),
                    flags,
                    request.token,
                    request.peer,
                    address,
                    length,
                    descriptor,
                    request.key,
                    request.remoteAddress,
                    request.data);
        }
        if (kind == OperationKind.ATOMIC) {
            return Shim.postAtomic(
                    endpoint,
                    flags,
                    request.token,
                    request.peer,
                    request.segments,
                    address,
                    (int) (length / request.atomicType.size()),
                    descriptor,
                    request.key,
                    request.remoteAddress,
                    request.atomicOperation.ordinal(),
                    request.atomicType.ordinal());
        }
        return Shim.postMessage(
                endpoint,
                kind.ordinal(),
                flags,
                request.token,
                request.peer,
                request.segments,
                address,
                length,
                descriptor,
                request.tag,
                request.ignore,
                request.data);
    }
}
