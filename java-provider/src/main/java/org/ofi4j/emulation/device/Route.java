package org.ofi4j.emulation.device;

import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** The way from a queue pair to one of a peer's, with the work that waits on it. It holds an address handle. */
public final class Route {
    public final int destinationQp;
    /** The destination's Q key. */
    public final int qkey;

    /** For the queue pair's owner, which finds it again in the work of a {@link ShortSend}. */
    public @Nullable Object owner;

    /** Both queue pairs and the Q key, as a frame's header has them. */
    final long ends;

    final QueuePair queuePair;
    final DeviceSession session;
    final ArrayDeque<WorkRequest> waiting = new ArrayDeque<>(1);
    boolean inTurn;
    private boolean closed;

    Route(QueuePair queuePair, DeviceSession session, int destinationQp, int qkey) {
        this.queuePair = queuePair;
        this.session = session;
        this.destinationQp = destinationQp;
        this.qkey = qkey;
        ends = FrameHeader.ends(queuePair.number, destinationQp, qkey);
        session.countHandle(1);
    }

    /** The send to fill for {@link QueuePair#send}. It reserves nothing, so send it before any other work. */
    public ShortSend nextSend() {
        return session.requester.next();
    }

    /** A number below 65,536 for the peer's device, which no other has while this route is open. */
    public int device() {
        return session.number;
    }

    /** Whether the peer's device seems to be out of reach. It is for a diagnosis, and decides nothing. */
    public boolean isUnreachable() {
        return session.isUnreachable();
    }

    /** Whether the peer's device is known to have ended. */
    public boolean isDeviceGone() {
        return session.gone;
    }

    /** Gives up its address handle. It may be repeated. */
    public void close() {
        if (!closed) {
            closed = true;
            session.countHandle(-1);
        }
    }
}
