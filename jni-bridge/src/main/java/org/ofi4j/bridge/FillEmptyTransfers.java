package org.ofi4j.bridge;

import org.ofi4j.OperationKind;
import org.ofi4j.internal.guard.ForwardingEndpoint;
import org.ofi4j.spi.ProviderEndpoint;
import org.ofi4j.spi.ProviderRegion;
import org.ofi4j.spi.Request;

/** For {@link Quirk#EMPTY_TRANSFER_NEEDS_REGION}: a transfer of no bytes gets an empty segment of a spare region. */
final class FillEmptyTransfers extends ForwardingEndpoint {
    private final ProviderRegion spare;
    private final Request filled = new Request();

    FillEmptyTransfers(ProviderEndpoint next, ProviderRegion spare) {
        super(next);
        this.spare = spare;
    }

    @Override
    public boolean post(Request request) {
        if (request.segments > 0 || request.kind == OperationKind.PEEK || request.kind == OperationKind.DISCARD) {
            return next.post(request);
        }
        filled.copyFrom(request);
        filled.segments = 1;
        filled.regions[0] = spare;
        filled.offsets[0] = 0;
        filled.lengths[0] = 0;
        return next.post(filled);
    }
}
