package org.ofi4j.internal.guard;

import org.jspecify.annotations.Nullable;
import org.ofi4j.Guard;
import org.ofi4j.OperationKind;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.ProviderEndpoint;
import org.ofi4j.spi.Request;

/** {@link Guard#REFUSE_MIXED_RECEIVES}: libfabric's util_srx.c crashes when it looks for the older of the two. */
final class RefuseMixedReceives extends ForwardingEndpoint implements InFlight.Listener {
    private static final int DIRECTED = 1;
    private static final int TAGGED = 2;

    /** The outstanding receives of each combination of the two bits above. */
    private final int[] receives = new int[(DIRECTED | TAGGED) + 1];

    RefuseMixedReceives(ProviderEndpoint next) {
        super(next);
    }

    @Override
    public boolean post(Request request) {
        if (!waitsForMatch(request.kind, request.flags)) {
            return next.post(request);
        }
        int sort = sortOf(request.flags, request.peer);
        if (receives[sort ^ DIRECTED] > 0) {
            throw GuardedDomain.refusal(Guard.REFUSE_MIXED_RECEIVES);
        }
        boolean accepted = next.post(request);
        receives[sort] += accepted ? 1 : 0;
        return accepted;
    }

    @Override
    public void ended(InFlight operation, @Nullable Entry entry) {
        if (waitsForMatch(operation.kind, operation.flags)) {
            receives[sortOf(operation.flags, operation.peer)]--;
        }
    }

    private static boolean waitsForMatch(OperationKind kind, int flags) {
        return kind == OperationKind.RECEIVE && (flags & Request.CLAIMED) == 0;
    }

    private static int sortOf(int flags, int peer) {
        return ((flags & Request.TAGGED) != 0 ? TAGGED : 0) | (peer != Request.ANY_PEER ? DIRECTED : 0);
    }
}
