package org.ofi4j.internal.guard;

import java.util.Arrays;
import java.util.function.Consumer;
import org.ofi4j.Guard;
import org.ofi4j.OperationKind;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.ProviderEndpoint;
import org.ofi4j.spi.Request;

/** {@link Guard#REFUSE_MIXED_RECEIVES}: libfabric's util_srx.c crashes when it looks for the older of the two. */
final class RefuseMixedReceives extends ForwardingEndpoint implements Consumer<Entry> {
    private static final int DIRECTED = 1;
    private static final int TAGGED = 2;
    private static final int MULTI = 4;

    private final GuardedQueue receiveQueue;
    /** The outstanding receives of each combination of DIRECTED and TAGGED. */
    private final int[] counts = new int[(DIRECTED | TAGGED) + 1];

    /* By slot, the token of a receive that waits for a match, and its bits. */
    private long[] tokens = {};
    private byte[] sorts = {};

    RefuseMixedReceives(ProviderEndpoint next, GuardedQueue receiveQueue) {
        super(next);
        this.receiveQueue = receiveQueue;
        receiveQueue.observers.add(this);
    }

    @Override
    public boolean post(Request request) {
        if (request.kind != OperationKind.RECEIVE || request.has(Request.CLAIMED)) {
            return next.post(request);
        }
        int sort = (request.has(Request.TAGGED) ? TAGGED : 0) | (request.peer != Request.ANY_PEER ? DIRECTED : 0);
        if (counts[sort ^ DIRECTED] > 0) {
            throw GuardedDomain.refusal(Guard.REFUSE_MIXED_RECEIVES);
        }
        if (!next.post(request)) {
            return false;
        }
        int slot = Request.slot(request.token);
        if (slot >= tokens.length) {
            tokens = Arrays.copyOf(tokens, 2 * slot + 1);
            sorts = Arrays.copyOf(sorts, tokens.length);
        }
        tokens[slot] = request.token;
        sorts[slot] = (byte) (sort | (request.has(Request.MULTI_RECEIVE) ? MULTI : 0));
        counts[sort]++;
        return true;
    }

    @Override
    public void accept(Entry entry) {
        int slot = Request.slot(entry.token);
        if (entry.token != Entry.NO_TOKEN
                && slot < tokens.length
                && tokens[slot] == entry.token
                && ((sorts[slot] & MULTI) == 0 || entry.has(Entry.RELEASED))) {
            tokens[slot] = Entry.NO_TOKEN;
            counts[sorts[slot] & ~MULTI]--;
        }
    }

    @Override
    public void close() {
        next.close();
        receiveQueue.observers.remove(this);
    }
}
