package org.ofi4j.emulation.device;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.ofi4j.FabricException;
import org.ofi4j.spi.EfaStatus;

/** A device's side of an endpoint: it takes work requests, and gives them back when they have ended. */
public final class QueuePair {
    /** The RNR retry count that never runs out. */
    public static final int RETRY_FOR_EVER = 7;

    /** The owner of a queue pair, as its device sees it. */
    public interface Owner {
        /** The oldest posted receive, for something of this length, or null if there is none. */
        @Nullable
        WorkRequest takeReceive(int length);

        /** Whether it has room to report a write that uses no receive. If not, the writer is told to retry. */
        boolean hasRoomToReport();

        /** Work has ended, and none was waiting in {@link #nextCompleted()} before. */
        void onFirstCompleted();
    }

    final Owner owner;
    final int rnrRetry;
    final boolean unsolicited;
    private final Device device;
    private final int number;
    private final int qkey;
    private final WorkQueue staged = new WorkQueue();
    private final WorkQueue completed = new WorkQueue();

    QueuePair(Device device, Owner owner, int number, int qkey, int rnrRetry, boolean unsolicited) {
        this.device = device;
        this.owner = owner;
        this.number = number;
        this.qkey = qkey;
        this.rnrRetry = rnrRetry;
        this.unsolicited = unsolicited;
    }

    /** Its number, which a later queue pair may have again. */
    public int number() {
        return number;
    }

    /** Its random Q key, which tells it from others that had its number. */
    public int qkey() {
        return qkey;
    }

    /**
     * Opens a route.
     *
     * @throws FabricException if the device cannot reach that GID
     */
    public Route route(Gid gid, int destinationQp, int destinationQkey) {
        return new Route(this, device.sessions.reach(gid), destinationQp, destinationQkey);
    }

    /** Opens a route back to the sender of something that has just been taken from {@link #nextCompleted()}. */
    public @Nullable Route routeBack(WorkRequest received, int senderQkey) {
        Session session = device.sessions.byNumber(received.sourceDevice);
        return session == null ? null : new Route(this, session, received.sourceQp, senderQkey);
    }

    /** Opens a second route to the same place. */
    public Route copy(Route route) {
        return new Route(this, route.session, route.destinationQp, route.qkey);
    }

    /** Takes a send, write or read, which waits for {@link #ring()}. */
    public void post(Route route, WorkRequest work) {
        work.route = route;
        work.status = EfaStatus.OK;
        work.started = 0;
        work.unanswered = 0;
        work.retries = 0;
        work.fragments = (int) Math.max(1, (work.segments.length() + Frame.FRAGMENT - 1) / Frame.FRAGMENT);
        device.shuffler.orderFragments(work);
        staged.addLast(work);
    }

    /** Rings the doorbell: the posted work may start. */
    public void ring() {
        if (staged.size() > 0) {
            while (staged.size() > 0) {
                WorkRequest work = staged.removeFirst();
                work.route().session.submit(work);
            }
            device.onDoorbell();
        }
    }

    /** The next work request that has ended, or null. */
    public @Nullable WorkRequest nextCompleted() {
        return completed.size() == 0 ? null : completed.removeFirst();
    }

    /** How many have ended and are not taken yet. */
    public int completedCount() {
        return completed.size();
    }

    void complete(WorkRequest work) {
        if (completed.size() == 0) {
            owner.onFirstCompleted();
        }
        completed.addLast(work);
        device.shuffler.shuffleLast(completed);
        device.link.wake();
    }

    /** Destroys it. Its work vanishes, and returns to the pool. */
    public void close() {
        device.destroy(this);
        for (WorkQueue queue : List.of(staged, completed)) {
            while (queue.size() > 0) {
                device.pool().give(queue.removeFirst());
            }
        }
    }
}
