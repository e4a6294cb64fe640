package org.ofi4j.bridge;

import org.ofi4j.internal.guard.ForwardingEndpoint;
import org.ofi4j.spi.ProviderEndpoint;
import org.ofi4j.spi.Request;

/** For {@link Quirk#NO_HIGH_PPS}: the write goes without the hint. */
final class DropHighPps extends ForwardingEndpoint {
    private final Request plain = new Request();

    DropHighPps(ProviderEndpoint next) {
        super(next);
    }

    @Override
    public boolean post(Request request) {
        if (!request.has(Request.HIGH_PPS)) {
            return next.post(request);
        }
        plain.copyFrom(request).flags &= ~Request.HIGH_PPS;
        return next.post(plain);
    }
}
