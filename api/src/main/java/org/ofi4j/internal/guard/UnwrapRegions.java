package org.ofi4j.internal.guard;

import static java.util.Objects.requireNonNull;

import org.ofi4j.spi.ProviderEndpoint;
import org.ofi4j.spi.ProviderRegion;
import org.ofi4j.spi.Request;

/** The innermost decorator of an endpoint. It gives the provider requests that name the provider's own regions. */
final class UnwrapRegions extends ForwardingEndpoint {
    /* One for each direction, whose references then seldom change. Each store of one pays the collector's barrier. */
    private final Request transmit = new Request();
    private final Request receive = new Request();

    UnwrapRegions(ProviderEndpoint next) {
        super(next);
    }

    @Override
    public boolean post(Request request) {
        Request copy = request.kind.isTransmit() ? transmit : receive;
        if (request.segments > 0) { // Nearly all have one segment, for which a loop costs more than its body.
            copySegment(request, copy, 0);
        }
        for (int i = 1; i < request.segments; i++) {
            copySegment(request, copy, i);
        }
        if (copy.kind != request.kind
                || copy.atomicOperation != request.atomicOperation
                || copy.atomicType != request.atomicType) {
            copy.kind = request.kind;
            copy.atomicOperation = request.atomicOperation;
            copy.atomicType = request.atomicType;
        }
        copy.segments = request.segments;
        copy.length = request.length;
        copy.flags = request.flags;
        copy.token = request.token;
        copy.peer = request.peer;
        copy.tag = request.tag;
        copy.ignore = request.ignore;
        copy.data = request.data;
        copy.key = request.key;
        copy.remoteAddress = request.remoteAddress;
        return next.post(copy);
    }

    @SuppressWarnings("ReferenceEquality")
    private static void copySegment(Request from, Request to, int index) {
        ProviderRegion registration = ((GuardedRegion) requireNonNull(from.regions[index])).registration;
        if (to.regions[index] != registration) {
            to.regions[index] = registration;
        }
        to.offsets[index] = from.offsets[index];
        to.lengths[index] = from.lengths[index];
    }
}
