package org.ofi4j.internal.guard;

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

    final @Nullable ProviderRegion[] regions = new ProviderRegion[Request.MOST_SEGMENTS];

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
        for (int i = 0; i < segments; i++) {
            if (regions[i] != request.regions[i]) {
                regions[i] = request.regions[i];
            }
        }
    }
}
