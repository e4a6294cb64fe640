package org.ofi4j.emulation.device;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.ofi4j.FabricException;
import org.ofi4j.WaitCause;
import org.ofi4j.spi.EfaStatus;

/** A device's side of an endpoint: it takes work requests, and gives them back when they have ended. */
public final class QueuePair {
    /** The RNR retry count that never runs out. */
    public static final int RETRY_FOR_EVER = 7;

    /** The owner of a queue pair, as its device sees it. */
    public interface Owner {
        /** The oldest posted receive, for something of this sender and length, or null if there is none. */
        @Nullable
        WorkRequest takeReceive(int sourceDevice, int sourceQp, int length);

        /** Whether it has room to report a write that uses no receive. If not, the writer is told to retry. */
        boolean hasRoomToReport();

        /** Whether it has room for this arriving send. If not, the sender is told to retry. */
        boolean admits(int sourceDevice, int sourceQp, ByteBuffer bytes, int at, int length);

        /** Deals with an arriving send where it lies and returns true, if it would do just that in this same call. */
        boolean tryTake(int sourceDevice, int sourceQp, ByteBuffer bytes, int at, int length);

        /** The same for work that has ended, which then never shows in {@link #nextCompleted()}. It must post none. */
        boolean tryFinish(WorkRequest work);

        /** Work has ended, and none was waiting in {@link #nextCompleted()} before. */
        void onFirstCompleted();
    }

    final Owner owner;
    final int rnrRetry;
    final boolean unsolicited;
    boolean untakenLoss;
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
        DeviceSession session = device.sessions.byNumber(received.sourceDevice);
        return session == null ? null : new Route(this, session, received.sourceQp, senderQkey);
    }

    /** Opens a second route to the same place. */
    public Route copy(Route route) {
        return new Route(this, route.session, route.destinationQp, route.qkey);
    }

    /** Takes a send, write or read, which waits for {@link #ring()}. */
    public void post(Route route, WorkRequest work) {
        prepare(route, work);
        staged.addLast(work);
    }

    /** Does {@link #post} and {@link #ring()}. */
    public void postAndRing(Route route, WorkRequest work) {
        prepare(route, work);
        if (staged.size() > 0 || device.reorder.isOn() || !device.tryStart(route.session, work)) {
            staged.addLast(work);
            ring();
        }
    }

    private void prepare(Route route, WorkRequest work) {
        if (work.route != route) {
            work.route = route;
        }
        work.status = EfaStatus.OK;
        work.started = 0;
        work.unanswered = 0;
        work.retries = 0;
        work.fragments = (int)
                Math.max(1, (work.segments.length() + FrameHeader.FRAGMENT_BYTES - 1) / FrameHeader.FRAGMENT_BYTES);
        device.reorder.orderFragments(work);
    }

    /** Rings the doorbell: the posted work may start. */
    public void ring() {
        boolean needsStep = staged.size() > 1;
        while (staged.size() > 0) {
            WorkRequest work = staged.removeFirst();
            DeviceSession session = work.route().session;
            if (device.reorder.isOn() || !session.tryStart(work, needsStep)) {
                session.submit(work);
                needsStep = true;
            }
        }
        if (needsStep) {
            device.onDoorbell();
        }
    }

    /** The next work request that has ended, or null. */
    public @Nullable WorkRequest nextCompleted() {
        if (completed.size() == 0) {
            untakenLoss = false;
            return null;
        }
        return completed.removeFirst();
    }

    /** Whether the device has given up on a peer since {@link #nextCompleted()} last found nothing. */
    public boolean hasUntakenLoss() {
        return untakenLoss;
    }

    /** How many have ended and are not taken yet. */
    public int completedCount() {
        return completed.size();
    }

    /** Shows what peers have sent or written with data, and is not taken yet. */
    public void forEachUntakenArrival(Consumer<WorkRequest> action) {
        completed.forEach(work -> {
            if (work.opcode == WorkRequest.Opcode.RECEIVE || work.opcode == WorkRequest.Opcode.WRITTEN) {
                action.accept(work);
            }
        });
    }

    /** Whether what ends now is the next that its owner would take. */
    boolean isUpToDate() {
        return completed.size() == 0 && !device.reorder.isOn();
    }

    void complete(WorkRequest work) {
        if (isUpToDate() && owner.tryFinish(work)) {
            return;
        }
        if (completed.size() == 0) {
            owner.onFirstCompleted();
        }
        completed.addLast(work);
        device.reorder.shuffleLast(completed);
        device.link.wake();
    }

    /** Shows its work, some more than once, each with what it waits for. */
    public void explain(BiConsumer<WorkRequest, WaitCause> causes) {
        staged.forEach(work -> causes.accept(work, WaitCause.OPEN_BATCH));
        completed.forEach(work -> causes.accept(work, WaitCause.OWN_POLL));
        for (DeviceSession session : device.sessions.all()) {
            session.requester.forEach(work -> {
                if (work.route().queuePair == this) {
                    causes.accept(work, session.isUnreachable() ? WaitCause.UNREACHABLE_HOST : causeOf(work));
                }
            });
        }
    }

    private WaitCause causeOf(WorkRequest work) {
        if (work.retries == 0) {
            return WaitCause.TRANSFER;
        }
        // An unsolicited write needs no receive, only room in the peer's queue.
        return work.opcode == WorkRequest.Opcode.WRITE && unsolicited ? WaitCause.PEER_POLL : WaitCause.PEER_RECEIVE;
    }

    /** Destroys it. Its work vanishes, and returns to the pool. */
    public void close() {
        device.destroy(this);
        for (WorkQueue queue : List.of(staged, completed)) {
            while (queue.size() > 0) {
                device.pool().give(queue.removeFirst());
            }
        }
        device.pool().forgetOwners();
    }
}
