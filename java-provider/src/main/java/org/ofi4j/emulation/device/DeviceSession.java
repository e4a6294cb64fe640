package org.ofi4j.emulation.device;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;
import org.ofi4j.emulation.link.DisconnectReason;
import org.ofi4j.emulation.link.Link;
import org.ofi4j.emulation.link.OutOfLine;
import org.ofi4j.internal.Log;
import org.ofi4j.spi.EfaStatus;

/** All that a device knows of one other: the connection to it, and the work in both directions, which outlives that. */
final class DeviceSession {
    private static final long MIN_REDIAL_NANOS = 10_000_000;
    private static final long REDIAL_JITTER_NANOS = 90_000_000;
    private static final long UNREACHABLE_AFTER_NANOS = 250_000_000;
    /** So many writes at most in one step, so that reading gets its turn. */
    private static final int MAX_WRITES = 8;

    /**
     * A timeout starts in a step, by the true clock. Work that needs a step for nothing else gets it this much later.
     */
    private static final long TIMER_SLACK_NANOS = 1_000_000;

    final Gid gid;
    final int number;
    final Requester requester;
    final Responder responder;
    int handles;
    int heapIndex = SessionHeap.ABSENT;
    long dueNanos = Link.NEVER;
    long lastUsedNanos;
    /** The peer's listener has refused a dial, or belongs to another device by now. */
    boolean gone;

    boolean everProbed;

    private final Device device;
    private @Nullable FramedConnection framed;
    private @Nullable LoopbackConnection loop;
    private boolean everConnected;
    private long burst;
    private long dialAtNanos;
    /** Since when work has waited without an answer, or 0; and the last answered request at that time. */
    private long waitingSinceNanos;

    private long waitingAfter;

    DeviceSession(Device device, Gid gid, int number) {
        this.device = device;
        this.gid = gid;
        this.number = number;
        requester = new Requester(device);
        responder = new Responder(device, this);
    }

    @Nullable
    FramedConnection framed() {
        return framed;
    }

    /** Counts a route's address handle: 1 when it opens, and -1 when it closes. */
    void countHandle(int change) {
        if (handles == 0 || handles + change == 0) {
            device.domain.countKnown(gid, change);
        }
        handles += change;
        assert handles >= 0;
    }

    void submit(WorkRequest work) {
        requester.submit(work);
        device.sessions.activate(this);
    }

    /** Whether it has had a post since the last poll. From now on it has. */
    boolean continuesBurst() {
        long last = burst;
        burst = device.coalescer.serial();
        return last == burst;
    }

    /**
     * Makes a send's frame at once and returns true, if nothing is to go before it. Unless it is alone, that frame
     * may wait for a full batch or the next step.
     */
    boolean tryStart(ShortSend send, Device.Grouping grouping) {
        FramedConnection on = framed;
        if (on == null || !isClear(on)) {
            return false;
        }
        boolean shared = on.rings() != null;
        int headerBytes = FrameHeader.sendBytes(shared);
        int frameBytes = headerBytes + send.length;
        ByteBuffer into = on.claim(frameBytes, holds(frameBytes, grouping));
        if (into == null) {
            return false;
        }
        int at = on.claimedAt;
        FrameHeader.writeSend(into, at, shared, send.length, requester.startNext(), responder.ack(), send.route().ends);
        send.writeTo(into, at + headerBytes);
        commit(on, frameBytes, grouping);
        return true;
    }

    /** Does the same for other short work. */
    boolean tryStart(WorkRequest work, Device.Grouping grouping) {
        FramedConnection on = framed;
        long length = work.segments.length();
        boolean fits = on != null && isClear(on) && length <= ShortSend.MAX_BYTES && work.segments.isLive();
        int frameBytes = FrameHeader.BYTES + (int) length;
        ByteBuffer into = fits ? requireNonNull(on).claim(frameBytes, holds(frameBytes, grouping)) : null;
        if (on == null || into == null) {
            return false;
        }
        FrameHeader frame = device.frame;
        requester.startWhole(work, frame, responder.ack());
        frame.write(into, on.claimedAt);
        work.segments.get(0, into, on.claimedAt + FrameHeader.BYTES, frame.length);
        commit(on, FrameHeader.BYTES + frame.length, holds(frameBytes, grouping) ? grouping : Device.Grouping.ALONE);
        return true;
    }

    private boolean isClear(FramedConnection on) {
        return on.takesFrames() && loop == null && !responder.hasAnswers() && requester.isClear();
    }

    private static boolean holds(int frameBytes, Device.Grouping grouping) {
        return grouping != Device.Grouping.ALONE && frameBytes <= FrameWriter.MAX_STAGED_BYTES;
    }

    private void commit(FramedConnection on, int frameBytes, Device.Grouping grouping) {
        responder.onAckSent();
        if (!holds(frameBytes, grouping)) {
            on.commit(frameBytes);
            requestStep(device.link.recentNanoTime() + TIMER_SLACK_NANOS);
        } else if (on.hold(frameBytes)) {
            OutOfLine.call(DeviceSession::reviewBatch, this, grouping);
        }
    }

    /** A batch has got its first frame, or its last. */
    private void reviewBatch(Device.Grouping grouping) {
        FramedConnection on = requireNonNull(framed);
        WriteCoalescer coalescer = device.coalescer;
        boolean inBurst = grouping == Device.Grouping.IN_BURST;
        if (inBurst && (on.heldFrames > 1 || !coalescer.mayHold() || !coalescer.isWaiting())) {
            coalescer.waitFrom(device.link.nanoTime());
        }
        on.reviewBatch(!inBurst || coalescer.mayHold());
        boolean written = on.heldFrames == 0;
        requestStep(written ? device.link.recentNanoTime() + TIMER_SLACK_NANOS : 0);
        // Once one peer's frames have gone, those for other peers must not wait any longer.
        if (inBurst && written && coalescer.mayHold() && device.sessions.activeCount() > 1) {
            device.step(false);
        }
        if (inBurst && written && on.rings() == null) {
            coalescer.skipTo(device.link.nanoTime());
        }
    }

    private void requestStep(long time) {
        device.sessions.scheduleStep(this, time);
        device.link.requestWork(dueNanos);
    }

    /** Makes a connection whose hellos are done the one to use. */
    void adopt(FramedConnection greeted, long peerExecuted) {
        if (framed != null && framed != greeted) {
            framed.close();
        }
        framed = greeted;
        greeted.establish();
        everConnected = true;
        gone = false;
        requester.onConnected(peerExecuted);
        responder.onConnected(greeted.rings() != null);
        device.sessions.activate(this);
    }

    void onHeader(FrameHeader frame, FrameReader reader) throws BadFrameException {
        if (frame.ack > requester.answered() || frame.type == FrameHeader.NAK || frame.type == FrameHeader.READ_DATA) {
            requester.onHeader(frame, reader);
        }
        if (frame.isRequest()) {
            responder.onHeader(frame, reader);
        }
    }

    void onWhole(FrameHeader frame, ByteBuffer payload, int at) {
        if (frame.isRequest()) {
            responder.onWhole(frame, payload, at);
        } else if (frame.type != FrameHeader.ACK) {
            requester.onAnswer(frame);
        }
    }

    /** Asks for the step that the frames just read call for. */
    void onRead() {
        long time = 0;
        if (!responder.hasAnswers() && !requester.canWrite()) {
            time = Math.min(responder.ackDueNanos(), requester.nextRetryNanos());
            if (waitingSinceNanos != 0 && waitingAfter != requester.answered()) {
                time = Math.min(time, device.link.recentNanoTime() + TIMER_SLACK_NANOS);
            }
        }
        device.sessions.scheduleStep(this, time);
    }

    void onLost(DisconnectReason reason, String detail, boolean established) {
        framed = null;
        gone |= reason == DisconnectReason.REFUSED;
        if (reason == DisconnectReason.FORBIDDEN) {
            Log.EMULATION.warn("cannot reach " + gid.address() + ": " + detail);
        }
        if (reason == DisconnectReason.REFUSED || reason == DisconnectReason.FORBIDDEN) {
            giveUp(silence());
        } else if (!established) {
            dialAtNanos = device.link.nanoTime()
                    + MIN_REDIAL_NANOS
                    + Math.floorMod(device.domain.links.randomLong(), REDIAL_JITTER_NANOS);
        }
        device.sessions.activate(this);
    }

    /** Whether the connection is lost, or the peer's device has not answered for longer than a healthy one takes. */
    boolean isUnreachable() {
        if (everConnected && (framed == null || !framed.isEstablished())) {
            return true;
        }
        long now = device.link.nanoTime();
        return waitingSinceNanos != 0
                && dueNanos > now // Otherwise this device is the one that is behind.
                && waitingAfter == requester.answered()
                && (requester.hasUnanswered() || !everConnected)
                && now - waitingSinceNanos > UNREACHABLE_AFTER_NANOS;
    }

    private int silence() {
        return everConnected ? EfaStatus.UNRESPONSIVE : EfaStatus.UNREACHABLE;
    }

    /** Drops the connection and fails all work. Later work dials afresh. */
    void giveUp(int status) {
        closeConnection();
        gone |= status == EfaStatus.BAD_DESTINATION;
        waitingSinceNanos = 0;
        requester.failAll(status);
    }

    void closeConnection() {
        if (framed != null) {
            framed.close();
            framed = null;
            loop = null;
        }
    }

    /**
     * Runs timers and writes.
     *
     * @param ackNow whether an acknowledgement may not wait for a frame to ride on
     * @return when to call again, or {@link Link#NEVER} if only a frame, a post or room to write can bring more to do
     */
    long step(long now, boolean ackNow) {
        if (framed != null || requester.isWaiting() || !everProbed) { // A failed probe is no use of it.
            lastUsedNanos = now;
        }
        if (device.isStopped()) {
            giveUp(EfaStatus.FLUSHED);
            return Link.NEVER;
        }
        requester.retryDue(now);
        long deadline = deadline(now);
        if (now >= deadline) {
            if (device.isHeld() && !requester.hasUnanswered()) {
                requester.failAll(EfaStatus.UNRESPONSIVE);
            } else {
                giveUp(silence());
            }
            deadline = deadline(now);
        }
        long next = Math.min(deadline, requester.nextRetryNanos());
        if (framed == null && requester.isWaiting()) {
            if (now < dialAtNanos) {
                return Math.min(next, dialAtNanos);
            }
            connect();
        }
        if (framed == null || !framed.isEstablished()) {
            return next;
        }
        next = Math.min(next, write(framed, now, ackNow));
        if (loop != null && loop.hasBytes()) {
            framed.onReadable();
            return 0;
        }
        return next;
    }

    private long deadline(long now) {
        if (!requester.isWaiting()) {
            waitingSinceNanos = 0;
            return Link.NEVER;
        }
        if (waitingSinceNanos == 0 || waitingAfter != requester.answered()) {
            waitingSinceNanos = now;
            waitingAfter = requester.answered();
        }
        return waitingSinceNanos + device.timeoutNanos();
    }

    /** Whether the peer could still repeat a request that was executed. */
    boolean mayGetDuplicates() {
        return responder.executed() != 0 && !gone;
    }

    /** Dials with no work, which shows whether the peer is {@link #gone}. */
    void probe() {
        everProbed = true;
        connect();
    }

    private void connect() {
        if (gid.equals(device.gid)) {
            loop = new LoopbackConnection();
            adopt(new FramedConnection(device, loop, this), 0);
        } else if (device.gid.address().mayDial(gid.address())) {
            framed = new FramedConnection(device, device.link.dial(gid.address()), this);
        } else {
            // No program named this peer: a hello did, and the protocol owes it an answer.
            giveUp(silence());
        }
    }

    private long write(FramedConnection on, long now, boolean ackNow) {
        // A socket that was full says when it has room again. Elsewhere a try costs no system call.
        if (!on.takesFrames() && ((loop == null && on.rings() == null) || !on.flush())) {
            return Link.NEVER;
        }
        if (!on.hasUnwritten()
                && !responder.hasAnswers()
                && !requester.canWrite()
                && !ackNow
                && responder.ackDueNanos() > now) {
            return responder.ackDueNanos();
        }
        for (int writes = 0; writes < MAX_WRITES; writes++) {
            FrameWriter out = on.writer();
            responder.fill(out);
            long ackDueNanos = responder.ackDueNanos();
            if (!responder.hasAnswers() && requester.fill(out, responder.ack())) {
                responder.onAckSent();
            } else if (!responder.hasAnswers() && out.hasRoom() && ackDueNanos <= (ackNow ? Link.NEVER - 1 : now)) {
                out.frame.reset(FrameHeader.ACK, 0, responder.ack());
                out.begin();
                responder.onAckSent();
            }
            if (!on.flush()) {
                return Link.NEVER;
            }
            if (!responder.hasAnswers() && !requester.canWrite()) {
                return responder.ackDueNanos();
            }
        }
        return 0;
    }

    /** Lets go of a region that is about to go away, or with null of all. */
    void detachFrom(@Nullable MemoryRegion region) {
        if (framed != null && framed.hasUnwritten()) {
            framed.writer().detachFrom(framed.connection, region);
            device.sessions.activate(this);
            device.link.requestWork(0);
        }
    }

    void forget(QueuePair queuePair) {
        detachFrom(null);
        boolean answerWasItsOwn = requester.forget(queuePair);
        FrameReader reader = framed == null ? null : framed.reader();
        FrameHeader arriving = reader == null ? null : reader.current();
        if (reader == null || arriving == null) {
            return;
        }
        if (arriving.type == FrameHeader.WRITE && arriving.destinationQp == queuePair.number) {
            responder.abandonWrite();
            reader.discardPayload();
        } else if (arriving.type == FrameHeader.READ_DATA && answerWasItsOwn) {
            reader.discardPayload();
        }
    }
}
