package org.ofi4j.bridge;

import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.OperationKind;
import org.ofi4j.internal.guard.ForwardingEndpoint;
import org.ofi4j.spi.ProviderEndpoint;
import org.ofi4j.spi.Request;

/** For {@link Quirk#EARLY_SHM}. */
final class RefusePeek extends ForwardingEndpoint {
    RefusePeek(ProviderEndpoint next) {
        super(next);
    }

    @Override
    public boolean post(Request request) {
        if (request.kind == OperationKind.PEEK) {
            throw new FabricException(
                    ErrorCode.EOPNOTSUPP, "the shm of libfabric 1.x takes a peek for a receive: use libfabric 2.x");
        }
        return next.post(request);
    }
}
