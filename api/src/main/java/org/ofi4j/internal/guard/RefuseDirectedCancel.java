package org.ofi4j.internal.guard;

import java.util.BitSet;
import org.ofi4j.Guard;
import org.ofi4j.OperationKind;
import org.ofi4j.spi.ProviderEndpoint;
import org.ofi4j.spi.Request;

/** {@link Guard#REFUSE_DIRECTED_CANCEL}: libfabric's util_srx.c takes the wrong address of such a receive's context. */
final class RefuseDirectedCancel extends ForwardingEndpoint {
    /** The slots whose last receive was directed and untagged. */
    private final BitSet directed = new BitSet();

    RefuseDirectedCancel(ProviderEndpoint next) {
        super(next);
    }

    @Override
    public boolean post(Request request) {
        if (request.kind == OperationKind.RECEIVE) {
            directed.set(Request.slot(request.token), request.peer != Request.ANY_PEER && !request.has(Request.TAGGED));
        }
        return next.post(request);
    }

    @Override
    public void cancel(long token) {
        if (directed.get(Request.slot(token))) {
            throw GuardedDomain.refusal(Guard.REFUSE_DIRECTED_CANCEL);
        }
        next.cancel(token);
    }
}
