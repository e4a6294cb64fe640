package org.ofi4j.internal.guard;

import org.ofi4j.Guard;
import org.ofi4j.spi.ProviderEndpoint;
import org.ofi4j.spi.Request;

/** {@link Guard#REFUSE_DIRECTED_CANCEL}: libfabric's util_srx.c takes the wrong address of such a receive's context. */
final class RefuseDirectedCancel extends ForwardingEndpoint {
    private final InFlightTable operations;

    RefuseDirectedCancel(ProviderEndpoint next, InFlightTable operations) {
        super(next);
        this.operations = operations;
    }

    @Override
    public boolean post(Request request) {
        return next.post(request);
    }

    @Override
    public void cancel(long token) {
        InFlight receive = operations.get(token);
        if (receive.peer != Request.ANY_PEER && (receive.flags & Request.TAGGED) == 0) {
            throw GuardedDomain.refusal(Guard.REFUSE_DIRECTED_CANCEL);
        }
        next.cancel(token);
    }
}
