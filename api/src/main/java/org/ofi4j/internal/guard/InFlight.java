package org.ofi4j.internal.guard;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;
import org.ofi4j.OperationKind;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.ProviderRegion;
import org.ofi4j.spi.Request;

/** What guards need to know of an operation when it ends. Each slot has one, which is reused. */
final class InFlight {
    /** A guard that must know when operations end. */
    interface Listener {
        /** The operation has ended with this entry, or without one because its endpoint has closed. */
        void ended(InFlight operation, @Nullable Entry entry);
    }

    /** {@link Entry#NO_TOKEN} once it has ended. */
    long token;

    OperationKind kind = OperationKind.SEND;
    int flags;
    int peer;
    long lengthBytes;
    /** 0 for an inject, which is done with its memory when the post returns. */
    int segments;

    @Nullable
    GuardedEndpoint endpoint;

    private @Nullable GuardedRegion first;
    /** The regions after the first, which few operations have. */
    private @Nullable ProviderRegion @Nullable [] further;

    /** References seldom change, and each store of one pays the collector's barrier. */
    @SuppressWarnings("ReferenceEquality")
    void begin(GuardedEndpoint owner, Request request) {
        token = request.token;
        flags = request.flags;
        peer = request.peer;
        lengthBytes = request.length;
        segments = request.has(Request.INJECT) ? 0 : request.segments;
        if (kind != request.kind) {
            kind = request.kind;
        }
        if (endpoint != owner) {
            endpoint = owner;
        }
        if (segments > 0 && first != request.regions[0]) {
            first = (GuardedRegion) request.regions[0];
        }
        if (segments > 1) {
            further = further != null ? further : new ProviderRegion[Request.MOST_SEGMENTS];
            System.arraycopy(request.regions, 1, further, 1, segments - 1);
        }
    }

    GuardedRegion region(int segment) {
        return requireNonNull(segment == 0 ? first : (GuardedRegion) requireNonNull(further)[segment]);
    }
}
