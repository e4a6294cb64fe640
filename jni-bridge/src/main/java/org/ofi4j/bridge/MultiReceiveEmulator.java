package org.ofi4j.bridge;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.Request;

/**
 * An endpoint's untagged receives while a multi-receive is among them.
 *
 * <p>libfabric's multi-receive ({@code util_srx.c}) underflows its remaining length when a message is longer than what
 * is left, and puts the next message beyond the buffer. So it runs here as a chain of plain receives, each over the
 * rest of the buffer. Later receives that could take the same messages wait behind it, which keeps the order of
 * posting.
 */
final class MultiReceiveEmulator {
    private final NativeDomain domain;
    private final NativeQueue queue;
    private final long endpoint;
    private final int minimum;

    private final List<HeldReceive> running = new ArrayList<>();
    private final List<HeldReceive> waiting = new ArrayList<>();
    private final ArrayDeque<HeldReceive> spare = new ArrayDeque<>();

    /** A chain or a waiting receive. A chain's request covers what is left of its buffer. */
    final class HeldReceive {
        final Request request = new Request();
        private long used;
        private boolean cancelling;

        /** Makes the entry of a link that of the multi-receive, and posts the next link. */
        void linkEnded(Entry entry) {
            entry.offset = used;
            if (entry.error == ErrorCode.SUCCESS && request.lengths[0] - entry.length >= minimum) {
                used += entry.length;
                request.offsets[0] += entry.length;
                request.lengths[0] -= entry.length;
                int result = ShimRequests.start(endpoint, request, 0);
                if (result == 0) {
                    return;
                }
                fail(this, ErrorCode.of(-result));
            } else {
                boolean cancelled = cancelling && entry.error == ErrorCode.ECANCELED;
                entry.flags |= Entry.RELEASED | (cancelled ? Entry.NO_MESSAGE : 0);
            }
            stop(this);
            startWaiting();
        }
    }

    MultiReceiveEmulator(NativeDomain domain, NativeQueue queue, long endpoint, int minimum) {
        this.domain = domain;
        this.queue = queue;
        this.endpoint = endpoint;
        this.minimum = minimum;
    }

    /** Posts an untagged receive, now or in its turn. It returns 0 or a negative error. */
    int post(Request request) {
        boolean blocked = !running.isEmpty() && isBlocked(request, waiting.size());
        if (!blocked && !request.has(Request.MULTI_RECEIVE)) {
            return ShimRequests.start(endpoint, request, 0);
        }
        HeldReceive held = spare.isEmpty() ? new HeldReceive() : spare.removeLast();
        held.request.copyFrom(request);
        held.used = 0;
        held.cancelling = false;
        if (blocked) {
            waiting.add(held);
            return 0;
        }
        return start(held);
    }

    private int start(HeldReceive held) {
        int result = ShimRequests.start(endpoint, held.request, 0);
        if (result == 0 && held.request.has(Request.MULTI_RECEIVE)) {
            running.add(held);
            queue.chains.add(held);
            domain.chains++;
        } else {
            spare.addLast(held);
        }
        return result;
    }

    private void stop(HeldReceive chain) {
        running.remove(chain);
        queue.chains.remove(chain);
        domain.chains--;
        spare.addLast(chain);
    }

    /** Whether a chain, or one of the first {@code ahead} waiting receives, could take this one's messages. */
    private boolean isBlocked(Request request, int ahead) {
        return overlaps(request, running, running.size()) || overlaps(request, waiting, ahead);
    }

    private static boolean overlaps(Request request, List<HeldReceive> others, int count) {
        for (int i = 0; i < count; i++) {
            int peer = others.get(i).request.peer;
            if (peer == request.peer || peer == Request.ANY_PEER || request.peer == Request.ANY_PEER) {
                return true;
            }
        }
        return false;
    }

    private void startWaiting() {
        int kept = 0;
        for (int i = 0; i < waiting.size(); i++) {
            HeldReceive held = waiting.get(i);
            if (isBlocked(held.request, kept)) {
                waiting.set(kept++, held);
            } else {
                int result = start(held);
                if (result != 0) {
                    fail(held, ErrorCode.of(-result));
                }
            }
        }
        while (waiting.size() > kept) {
            waiting.remove(waiting.size() - 1);
        }
    }

    private void fail(HeldReceive held, ErrorCode error) {
        queue.fail(held.request.token, error).flags =
                held.request.has(Request.MULTI_RECEIVE) ? Entry.RELEASED | Entry.NO_MESSAGE : 0;
    }

    /** Cancels a receive, or returns false if it is not kept here. The queue must have no reader. */
    boolean cancel(long token) {
        for (HeldReceive held : waiting) {
            if (held.request.token == token) {
                waiting.remove(held);
                fail(held, ErrorCode.ECANCELED);
                spare.addLast(held);
                startWaiting();
                return true;
            }
        }
        for (HeldReceive chain : running) {
            if (chain.request.token == token) {
                cancelChain(chain);
                return true;
            }
        }
        return false;
    }

    /** libfabric tells only by an entry whether it found the link unmatched, and a link that ended has a successor. */
    private void cancelChain(HeldReceive chain) {
        chain.cancelling = true;
        try {
            do {
                Shim.endpointCancel(endpoint, chain.request.token);
            } while (queue.readIntoBuffer() > 0 && running.contains(chain));
        } finally {
            chain.cancelling = false;
        }
        if (running.contains(chain)) {
            throw new FabricException(ErrorCode.EAGAIN, "a message is landing in this multi-receive: poll, then retry");
        }
    }

    /** Forgets all of them, as the endpoint's close does. */
    void discard() {
        waiting.clear();
        List.copyOf(running).forEach(this::stop);
    }
}
