package org.ofi4j.bridge;

import java.util.Arrays;
import org.ofi4j.OperationKind;
import org.ofi4j.spi.Request;

/**
 * The messages that peeks have claimed on an endpoint of efa or shm. libfabric crashes when an endpoint closes over
 * one, so they are discarded first.
 */
final class ClaimedMessages {
    /** What a peek's post returns if it has claimed a message. */
    static final int MADE = 1;

    private long[] tokens = new long[4];
    private int count;

    void add(long token) {
        if (count == tokens.length) {
            tokens = Arrays.copyOf(tokens, 2 * count);
        }
        tokens[count++] = token;
    }

    void remove(long token) {
        for (int i = 0; i < count; i++) {
            if (tokens[i] == token) {
                tokens[i] = tokens[--count];
                return;
            }
        }
    }

    /** Discards them all, and leaves no entry for that. The queue must have no reader. */
    void discardAll(long endpoint, NativeQueue queue) {
        while (count > 0) {
            Request discard = new Request();
            discard.kind = OperationKind.DISCARD;
            discard.flags = Request.TAGGED | Request.CLAIMED;
            discard.peer = Request.ANY_PEER;
            discard.token = tokens[--count];
            if (ShimRequests.start(endpoint, discard, discard.flags) == 0) {
                queue.dropNewest(discard.token);
            }
        }
    }
}
