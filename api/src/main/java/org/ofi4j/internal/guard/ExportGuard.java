package org.ofi4j.internal.guard;

import org.ofi4j.spi.ProviderRegion;

/** The base of the guards of a registration that peers can reach, which is one whose key has been asked for. */
abstract class ExportGuard implements ProviderRegion {
    private static final long NOT_CLOSED = -1;

    final ProviderRegion next;

    private final OpenEndpoints endpoints;
    private boolean exported;
    private long newestEndpointAtClose = NOT_CLOSED;

    ExportGuard(ProviderRegion next, OpenEndpoints endpoints) {
        this.next = next;
        this.endpoints = endpoints;
    }

    @Override
    public long key() {
        exported = true;
        return next.key();
    }

    @Override
    public long address() {
        return next.address();
    }

    /** Whether it was exported, and an endpoint that was open at the first of these calls is still open. */
    final boolean isReachable() {
        if (newestEndpointAtClose == NOT_CLOSED) {
            newestEndpointAtClose = endpoints.newest();
        }
        return exported && endpoints.hasAnyUpTo(newestEndpointAtClose);
    }
}
