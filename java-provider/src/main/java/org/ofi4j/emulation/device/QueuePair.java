package org.ofi4j.emulation.device;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.ofi4j.WaitCause;
import org.ofi4j.emulation.link.OutOfLine;

/** A device's side of an endpoint: it takes work requests, and gives them back when they have ended. */
public final class QueuePair {
    /** The RNR retry count that never runs out. */
    public static final int RETRY_FOR_EVER = 7;

    /** The owner of a queue pair, as its device sees it. */
    public interface Owner {
        /** Whether a program's poll of the owner's queue is doing the device's work, so the owner may run now. */
        boolean isPolled();

        /** Puts an arriving send straight into a posted receive and returns true, if it needs no work request. */
        boolean tryReceiveInPlace(int sourceDevice, int sourceQp, ByteBuffer bytes, int at, int length);

        /** Whether it has room for this arriving send. If not, the sender is told to retry. */
        default boolean admits(int sourceDevice, int sourceQp, ByteBuffer bytes, int at, int length) {
            return true;
        }

        /** The oldest posted receive, for something of this sender and length, or null if there is none. */
        @Nullable
        WorkRequest takeReceive(int sourceDevice, int sourceQp, int length);

        /** Whether it has room to report a write that uses no receive. If not, the writer is told to retry. */
        boolean hasRoomToReport();

        /** Takes over work that has ended. The device may be in the middle of a frame, so this must not ring. */
        void onCompleted(WorkRequest work);

        /** Reports the success of a {@link ShortSend}. Like {@link #onCompleted}, it must not ring. */
        void onSent(Route route, long token);

        /** Asks the owner to call {@link #drainCompleted()} at its next poll. */
        void askForProgress();

        /** A region has closed. The owner may only take note, because a queue's sink may be running. */
        default void onRegionClosed() {}
    }

    /** Its number, which a later queue pair may have again. */
    public final int number;
    /** Its random Q key, which tells it from others that had its number. */
    public final int qkey;

    final Owner owner;
    final int rnrRetry;
    final boolean unsolicited;
    boolean untakenLoss;
    final Device device;
    /** Posted work that waits for the doorbell. */
    private final ArrayDeque<WorkRequest> staged = new ArrayDeque<>(1);
    /** Work that ended while nobody polled, or that the reorder stage has delayed until the end of a poll. */
    private final ArrayDeque<WorkRequest> completed = new ArrayDeque<>(1);
    /** Some of that work ended while nobody polled, so what ends later has to queue behind it. */
    private boolean backlogged;
    /** The device holds frames of sends that have announced more. */
    private boolean batchOpen;

    QueuePair(Device device, Owner owner, int number, int qkey, int rnrRetry, boolean unsolicited) {
        this.device = device;
        this.owner = owner;
        this.number = number;
        this.qkey = qkey;
        this.rnrRetry = rnrRetry;
        this.unsolicited = unsolicited;
    }

    /**
     * Opens a route.
     *
     * @throws FabricException if the device cannot reach that GID
     */
    public Route route(Gid gid, int destinationQp, int destinationQkey) {
        return new Route(this, device.sessions.reach(gid), destinationQp, destinationQkey);
    }

    /** Opens a route back to the sender of a receive that the owner is being given. */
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
        if (staged.isEmpty() && !batchOpen) {
            prepare(route, work);
            device.transmit(work, groupingOf(route));
        } else {
            post(route, work);
            ring();
        }
    }

    /**
     * Starts the send that {@link Route#nextSend()} gave. With {@code more}, its frame may wait for the next doorbell,
     * poll or turn of the device thread. A simulation waits for the doorbell alone, which shows a batch left open.
     */
    public void send(Route route, ShortSend send, boolean more) {
        Device.Grouping grouping = more || batchOpen ? Device.Grouping.IN_BATCH : groupingOf(route);
        boolean waits = !staged.isEmpty() || (more && device.reorder.simulated);
        batchOpen |= more && !waits;
        if (send.route != route) {
            send.route = route;
        }
        if (waits) {
            OutOfLine.call((own, each) -> own.staged.addLast(own.toWork(each)), this, send);
        } else if (!device.tryTransmit(send, grouping)) {
            OutOfLine.call(QueuePair::transmitAsWork, send, grouping);
        }
        if (!more && (batchOpen || waits)) {
            OutOfLine.call(QueuePair::ring, this);
        }
    }

    private static void transmitAsWork(ShortSend send, Device.Grouping grouping) {
        QueuePair own = send.route().queuePair;
        own.device.transmit(own.toWork(send), grouping);
    }

    private WorkRequest toWork(ShortSend send) {
        WorkRequest work = send.toWork(device.pool, send.route(), 0);
        prepare(send.route(), work);
        return work;
    }

    private static Device.Grouping groupingOf(Route route) {
        return route.session.continuesBurst() ? Device.Grouping.IN_BURST : Device.Grouping.ALONE;
    }

    private void prepare(Route route, WorkRequest work) {
        work.prepare(route);
        device.reorder.orderFragments(work);
    }

    /** Rings the doorbell: the posted work may start. */
    public void ring() {
        if (staged.size() == 1 && !batchOpen) {
            device.transmit(staged.removeFirst(), Device.Grouping.ALONE);
        } else if (!staged.isEmpty() || batchOpen) {
            batchOpen = false;
            while (!staged.isEmpty()) {
                device.transmit(staged.removeFirst(), Device.Grouping.IN_BATCH);
            }
            device.step(false);
        }
    }

    /** Gives the owner the work that has ended and waits for it. */
    public void drainCompleted() {
        while (!completed.isEmpty()) {
            OutOfLine.call(Owner::onCompleted, owner, device.reorder.takeNext(completed));
        }
        backlogged = false;
        untakenLoss = false;
    }

    /** Whether the device has given up on a peer since the last {@link #drainCompleted()}. */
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

    /** Whether the owner can take what ends or arrives now at once. */
    boolean isOwnerReady() {
        return !backlogged && owner.isPolled();
    }

    /** Reports a short send's success and returns true, unless that has to wait. */
    boolean tryComplete(Route route, long token) {
        boolean now = isOwnerReady() && device.reorder.tryPass();
        if (now) {
            owner.onSent(route, token);
        }
        return now;
    }

    void complete(WorkRequest work) {
        backlogged = !isOwnerReady();
        if (!backlogged && !device.reorder.delaysNext()) {
            OutOfLine.call(Owner::onCompleted, owner, work);
            return;
        }
        if (completed.isEmpty()) {
            owner.askForProgress();
        }
        completed.addLast(work);
    }

    /** Shows its work, some more than once, each with what it waits for. */
    public void explain(BiConsumer<WorkRequest, WaitCause> causes) {
        staged.forEach(work -> causes.accept(work, WaitCause.OPEN_BATCH));
        completed.forEach(work -> causes.accept(work, WaitCause.OWN_POLL));
        Consumer<WorkRequest> inFlight = work -> {
            if (work.route().queuePair == this) {
                causes.accept(work, work.route().isUnreachable() ? WaitCause.UNREACHABLE_HOST : causeOf(work));
            }
        };
        Optional.ofNullable(device.reorder.delayed()).ifPresent(inFlight);
        device.sessions.all().forEach(session -> session.requester.forEach(inFlight));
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
        staged.forEach(device.pool::give);
        staged.clear();
        completed.forEach(device.pool::give);
        completed.clear();
    }
}
