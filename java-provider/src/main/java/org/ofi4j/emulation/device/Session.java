package org.ofi4j.emulation.device;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;
import org.ofi4j.emulation.link.Lane;
import org.ofi4j.emulation.link.Link;
import org.ofi4j.emulation.link.Log;
import org.ofi4j.emulation.link.Loss;
import org.ofi4j.spi.EfaStatus;

/** All that a device knows of one other: the connection to it, and the work in both directions, which outlives that. */
final class Session {
    private static final long SHORTEST_REDIAL = 10_000_000;
    private static final long REDIAL_SPREAD = 90_000_000;
    private static final long SUSPICIOUS_SILENCE = 250_000_000;
    /** So many writes at most in one step, so that reading gets its turn. */
    private static final int MOST_WRITES = 8;

    /**
     * A timeout starts in a step, by the true clock. Work that needs a step for nothing else gets it this much later.
     */
    private static final long LEISURE = 1_000_000;

    /* The frames of a batch. The peer works on one batch while the next is made. */
    private static final int SHARED_BATCH = 8;
    private static final int SOCKET_BATCH = 64;

    final Gid gid;
    final int number;
    final Requester requester;
    final Responder responder;
    int handles;
    boolean active;
    long due = Link.NEVER;
    long lastUsed;
    /** The peer's listener has refused a dial, or belongs to another device by now. */
    boolean gone;

    boolean everProbed;

    private final Device device;
    private @Nullable Wire wire;
    private @Nullable Loop loop;
    private boolean everConnected;
    private long burst;
    /** How many frames wait for their batch to fill. */
    private int held;

    private long dialAt;
    /** Since when work has waited without an answer, or 0; and the last answered request at that time. */
    private long waitingSince;

    private long waitingAfter;

    Session(Device device, Gid gid, int number) {
        this.device = device;
        this.gid = gid;
        this.number = number;
        requester = new Requester(device);
        responder = new Responder(device, this);
    }

    @Nullable
    Wire wire() {
        return wire;
    }

    void submit(WorkRequest work) {
        requester.submit(work);
        device.sessions.activate(this);
    }

    /** Whether it has had a post since the last poll. From now on it has. */
    boolean continuesBurst() {
        long last = burst;
        burst = device.bursts.serial();
        return last == burst;
    }

    /**
     * Makes a small request's frame at once and returns true, if nothing is to go before it. With {@code hold}, that
     * waits for a full batch or the next step.
     */
    boolean tryStart(WorkRequest work, boolean hold) {
        long length = work.segments.length();
        if (wire == null
                || !wire.takesFrames()
                || loop != null
                || responder.hasAnswers()
                || !requester.isClear()
                || !work.segments.isLive()) {
            return false;
        }
        Lane lane = hold || length > Lane.LARGEST_CLAIM || wire.hasUnwritten() ? null : wire.lane();
        int at = lane == null ? Lane.FULL : lane.claim(Frame.BYTES + (int) length);
        if (lane != null && at != Lane.FULL) {
            lane.commit(frame(work, lane.outgoing(), at));
        } else if (length <= FrameWriter.COPY_UP_TO) {
            FrameWriter out = wire.writer();
            out.addStaged(frame(work, out.staging, out.staged()));
            if (hold && out.hasRoom() && ++held < (wire.lane() == null ? SOCKET_BATCH : SHARED_BATCH)) {
                device.sessions.activate(this);
            } else {
                held = 0;
                wire.flush();
            }
        } else {
            return false;
        }
        device.sessions.stepBy(this, device.link.recentTime() + LEISURE);
        device.link.requestWork(due);
        return true;
    }

    /** Writes the frame of work that has one fragment, and returns its size. */
    private int frame(WorkRequest work, ByteBuffer into, int at) {
        Frame frame = device.frame;
        requester.startWhole(work, frame, responder.ack());
        responder.onAckSent();
        frame.write(into, at);
        if (frame.length > 0) {
            work.copyTo(into, at + Frame.BYTES);
        }
        return Frame.BYTES + frame.length;
    }

    boolean holdsFrames() {
        return held > 0;
    }

    /** Makes a connection whose hellos are done the one to use. */
    void adopt(Wire greeted, long peerExecuted) {
        if (wire != null && wire != greeted) {
            wire.close();
        }
        wire = greeted;
        greeted.establish();
        everConnected = true;
        gone = false;
        requester.onConnected(peerExecuted);
        responder.onConnected(greeted.lane() != null);
        device.sessions.activate(this);
    }

    void onHeader(Frame frame, FrameReader reader) throws BadFrameException {
        if (frame.ack > requester.answered() || frame.type == Frame.NAK || frame.type == Frame.READ_DATA) {
            requester.onHeader(frame, reader);
        }
        if (frame.isRequest()) {
            responder.onHeader(frame, reader);
        }
    }

    void onWhole(Frame frame, ByteBuffer payload, int at) {
        if (frame.isRequest()) {
            responder.onWhole(frame, payload, at);
        } else if (frame.type != Frame.ACK) {
            requester.onAnswer(frame);
        }
    }

    /** Asks for the step that the frames just read call for. */
    void onRead() {
        long time = 0;
        if (!responder.hasAnswers() && !requester.canWrite()) {
            time = Math.min(responder.ackDue(), requester.nextRetry());
            if (waitingSince != 0 && waitingAfter != requester.answered()) {
                time = Math.min(time, device.link.recentTime() + LEISURE);
            }
        }
        device.sessions.stepBy(this, time);
    }

    void onWritable() {
        device.sessions.activate(this);
    }

    void onLost(Loss loss, String detail, boolean established) {
        wire = null;
        gone |= loss == Loss.REFUSED;
        if (loss == Loss.FORBIDDEN) {
            Log.write(System.Logger.Level.WARNING, "cannot reach " + gid.address() + ": " + detail);
        }
        if (loss == Loss.REFUSED || loss == Loss.FORBIDDEN) {
            giveUp(silence());
        } else if (!established) {
            dialAt = device.link.nanoTime() + SHORTEST_REDIAL + Math.floorMod(device.link.randomLong(), REDIAL_SPREAD);
        }
        device.sessions.activate(this);
    }

    /** Whether the connection is lost, or the peer's device has not answered for longer than a healthy one takes. */
    boolean isUnreachable() {
        if (everConnected && (wire == null || !wire.isEstablished())) {
            return true;
        }
        long now = device.link.nanoTime();
        return waitingSince != 0
                && due > now // Otherwise this device is the one that is behind.
                && waitingAfter == requester.answered()
                && (requester.hasUnanswered() || !everConnected)
                && now - waitingSince > SUSPICIOUS_SILENCE;
    }

    private int silence() {
        return everConnected ? EfaStatus.UNRESPONSIVE : EfaStatus.UNREACHABLE;
    }

    /** Drops the connection and fails all work. Later work dials afresh. */
    void giveUp(int status) {
        closeWire();
        gone |= status == EfaStatus.BAD_DESTINATION;
        waitingSince = 0;
        requester.failAll(status);
    }

    void closeWire() {
        if (wire != null) {
            wire.close();
            wire = null;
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
        if (wire != null || requester.isWaiting() || !everProbed) { // A failed probe is no use of it.
            lastUsed = now;
        }
        held = 0;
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
        long next = Math.min(deadline, requester.nextRetry());
        if (wire == null && requester.isWaiting()) {
            if (now < dialAt) {
                return Math.min(next, dialAt);
            }
            connect();
        }
        if (wire == null || !wire.isEstablished()) {
            return next;
        }
        next = Math.min(next, write(wire, now, ackNow));
        if (loop != null && loop.hasBytes()) {
            wire.onReadable();
            return 0;
        }
        return next;
    }

    private long deadline(long now) {
        if (!requester.isWaiting()) {
            waitingSince = 0;
            return Link.NEVER;
        }
        if (waitingSince == 0 || waitingAfter != requester.answered()) {
            waitingSince = now;
            waitingAfter = requester.answered();
        }
        return waitingSince + device.timeout();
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
        if (gid.equals(device.gid())) {
            loop = new Loop();
            adopt(new Wire(device, loop, this), 0);
        } else if (device.gid().address().mayDial(gid.address())) {
            wire = new Wire(device, device.link.dial(gid.address()), this);
        } else {
            // No program named this peer: a hello did, and the protocol owes it an answer.
            giveUp(silence());
        }
    }

    private long write(Wire on, long now, boolean ackNow) {
        // A socket that was full says when it has room again. Elsewhere a try costs no system call.
        if (!on.takesFrames() && ((loop == null && on.lane() == null) || !on.flush())) {
            return Link.NEVER;
        }
        if (!on.hasUnwritten()
                && !responder.hasAnswers()
                && !requester.canWrite()
                && !ackNow
                && responder.ackDue() > now) {
            return responder.ackDue();
        }
        for (int writes = 0; writes < MOST_WRITES; writes++) {
            FrameWriter out = on.writer();
            responder.fill(out);
            long ackDue = responder.ackDue();
            if (!responder.hasAnswers() && requester.fill(out, responder.ack())) {
                responder.onAckSent();
            } else if (!responder.hasAnswers() && out.hasRoom() && ackDue <= (ackNow ? Link.NEVER - 1 : now)) {
                out.frame.reset(Frame.ACK, 0, responder.ack());
                out.begin();
                responder.onAckSent();
            }
            if (!on.flush()) {
                return Link.NEVER;
            }
            if (!responder.hasAnswers() && !requester.canWrite()) {
                return responder.ackDue();
            }
        }
        return 0;
    }

    /** Lets go of a region that is about to go away, or with null of all. */
    void stopBorrowing(@Nullable MemoryRegion region) {
        if (wire != null && wire.hasUnwritten()) {
            wire.writer().stopBorrowing(wire.connection, region);
            device.sessions.activate(this);
            device.link.requestWork(0);
        }
    }

    void forget(QueuePair queuePair) {
        stopBorrowing(null);
        boolean answerWasItsOwn = requester.forget(queuePair);
        FrameReader reader = wire == null ? null : wire.reader();
        Frame arriving = reader == null ? null : reader.current();
        if (reader == null || arriving == null) {
            return;
        }
        if (arriving.type == Frame.WRITE && arriving.destinationQp == queuePair.number()) {
            responder.abandonWrite();
            reader.stopLanding();
        } else if (arriving.type == Frame.READ_DATA && answerWasItsOwn) {
            reader.stopLanding();
        }
    }
}
