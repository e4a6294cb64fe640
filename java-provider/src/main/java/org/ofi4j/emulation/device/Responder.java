package org.ofi4j.emulation.device;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;
import org.ofi4j.emulation.link.Link;
import org.ofi4j.spi.EfaStatus;

/** One peer's requests: it executes them once each, in order, and answers them. */
final class Responder {
    private static final long ACK_DELAY_NANOS = 20_000;
    /** While requests keep coming, an acknowledgement for every few would cost a system call each. */
    private static final long MAX_ACK_DELAY_NANOS = 200_000;

    private static final int ACK_AFTER_REQUESTS = 64;
    /* In shared memory an acknowledgement costs no system call. */
    private static final long SHARED_ACK_DELAY_NANOS = 4_000;
    private static final int SHARED_ACK_AFTER_REQUESTS = 16;
    private static final int ACK_AFTER_BYTES = 256 * 1024;

    private final Device device;
    private final DeviceSession session;
    private final byte[] outcomes = new byte[FrameHeader.WINDOW];
    /** Requests that need more than an acknowledgement: failed ones, with their status, and reads. */
    private final ArrayDeque<FrameHeader> answers = new ArrayDeque<>(1);

    private final ArrayDeque<FrameHeader> free = new ArrayDeque<>(1);
    private long executed;
    private long arrived;
    private long acked;
    private long unackedBytes;
    private long ackOwedSinceNanos;
    private long lastArrivalNanos;
    private boolean shared;
    /** The outcome so far of the write that is arriving. */
    private int writeStatus;

    private @Nullable MemoryRegion writeTarget;

    Responder(Device device, DeviceSession session) {
        this.device = device;
        this.session = session;
    }

    long executed() {
        return executed;
    }

    void onConnected(boolean inSharedMemory) {
        shared = inSharedMemory;
        answers.clear();
        arrived = 0;
        acked = 0;
        unackedBytes = 0;
    }

    void onHeader(FrameHeader frame, FrameReader reader) throws BadFrameException {
        if (frame.sequence == 0 || (arrived != 0 && frame.sequence != arrived + 1)) {
            throw new BadFrameException("its request numbers have a gap");
        }
        if (answers.size() == FrameHeader.WINDOW) {
            throw new BadFrameException("it has overrun its window");
        }
        if (frame.type == FrameHeader.WRITE && frame.sequence > executed) {
            writeStatus = checkRdma(frame);
            if (writeStatus == EfaStatus.OK) {
                writeTarget = device.find(frame.key, frame.address, frame.length, true);
                if (writeTarget == null) {
                    writeStatus = EfaStatus.BAD_REMOTE_ADDRESS;
                } else {
                    reader.directPayloadTo(writeTarget, frame.address - writeTarget.address);
                }
            }
        }
    }

    /** The write that is arriving has lost its queue pair. */
    void abandonWrite() {
        writeStatus = EfaStatus.BAD_DESTINATION;
    }

    /**
     * Executes the sends that lie whole and in sequence from an index, and that their queue pairs take in place, and
     * returns their size. They need no {@link FrameHeader}. It stops at any other frame, which goes to {@link
     * #onHeader}.
     */
    int takeSends(ByteBuffer bytes, int start, int end) throws BadFrameException {
        int headerBytes = FrameHeader.sendBytes(shared);
        int at = start;
        while (end - at >= headerBytes && arrived == executed && answers.isEmpty() && !device.mayInjectRnr()) {
            int length = FrameHeader.sendLengthAt(bytes, at, shared);
            long ack = FrameHeader.ackAt(bytes, at);
            long sequence = executed + 1;
            if ((length | ack) < 0
                    || length > end - at - headerBytes
                    || FrameHeader.sequenceAt(bytes, at) != sequence) {
                break;
            }
            session.requester.onAck(ack);
            long ends = FrameHeader.endsAt(bytes, at);
            QueuePair to = device.find(FrameHeader.destinationQp(ends), FrameHeader.qkey(ends));
            if (to == null
                    || !to.isOwnerReady()
                    || !to.owner.tryReceiveInPlace(
                            session.number, FrameHeader.sourceQp(ends), bytes, at + headerBytes, length)) {
                break;
            }
            executed = sequence;
            outcomes[(int) sequence & (FrameHeader.WINDOW - 1)] = EfaStatus.OK;
            noteArrival(sequence, length);
            at += headerBytes + length;
        }
        return at - start;
    }

    void onWhole(FrameHeader frame, ByteBuffer payload, int at) {
        int slot = (int) frame.sequence & (FrameHeader.WINDOW - 1);
        if (frame.sequence > executed) {
            executed = frame.sequence;
            outcomes[slot] = (byte)
                    switch (frame.type) {
                        case FrameHeader.SEND -> deliver(frame, payload, at);
                        case FrameHeader.WRITE -> finishWrite(frame);
                        case FrameHeader.READ -> EfaStatus.OK;
                        default -> EfaStatus.BAD_LOCAL_KEY;
                    };
        }
        noteArrival(frame.sequence, frame.length);
        if (frame.type == FrameHeader.READ || outcomes[slot] != EfaStatus.OK) {
            oweAnswer(frame, frame.type == FrameHeader.READ ? EfaStatus.OK : outcomes[slot]);
        }
    }

    private void noteArrival(long sequence, int length) {
        lastArrivalNanos = device.link.recentNanoTime();
        if (arrived == acked) {
            ackOwedSinceNanos = lastArrivalNanos;
            acked = sequence - 1;
        }
        arrived = sequence;
        unackedBytes += length;
    }

    private void oweAnswer(FrameHeader request, int status) {
        FrameHeader answer = free.isEmpty() ? new FrameHeader() : free.removeFirst();
        answer.reset(request.type, request.sequence, 0).status = status;
        answer.destinationQp = request.destinationQp;
        answer.qkey = request.qkey;
        answer.key = request.key;
        answer.address = request.address;
        answer.total = request.total;
        answers.addLast(answer);
    }

    private int deliver(FrameHeader frame, ByteBuffer payload, int at) {
        QueuePair queuePair = device.find(frame.destinationQp, frame.qkey);
        if (queuePair == null) {
            return EfaStatus.BAD_DESTINATION;
        }
        int length = frame.length;
        boolean admitted =
                !device.injectsRnr() && queuePair.owner.admits(session.number, frame.sourceQp, payload, at, length);
        WorkRequest receive = admitted ? queuePair.owner.takeReceive(session.number, frame.sourceQp, length) : null;
        if (receive == null) {
            return EfaStatus.RECEIVER_NOT_READY;
        }
        int status = EfaStatus.OK;
        if (length > receive.segments.length()) {
            receive.status = EfaStatus.LOCAL_BAD_LENGTH;
            status = EfaStatus.REMOTE_BAD_LENGTH;
        } else if (!receive.segments.isLive()) {
            receive.status = EfaStatus.BAD_LOCAL_KEY;
            status = EfaStatus.REMOTE_ABORT;
        } else {
            receive.segments.put(0, payload, at, length);
        }
        report(queuePair, receive.as(WorkRequest.Opcode.RECEIVE), frame, length);
        return status;
    }

    private int finishWrite(FrameHeader frame) {
        MemoryRegion target = writeTarget;
        writeTarget = null;
        if (writeStatus != EfaStatus.OK) {
            return writeStatus;
        }
        if (!requireNonNull(target).isLive()) {
            return EfaStatus.BAD_REMOTE_ADDRESS;
        }
        if (frame.has(FrameHeader.DATA)) {
            QueuePair queuePair = requireNonNull(device.find(frame.destinationQp, frame.qkey));
            WorkRequest receive = !queuePair.unsolicited
                    ? queuePair.owner.takeReceive(session.number, frame.sourceQp, 0)
                    : queuePair.owner.hasRoomToReport() ? device.pool.take(0) : null;
            if (receive == null) {
                return EfaStatus.RECEIVER_NOT_READY;
            }
            report(queuePair, receive.as(WorkRequest.Opcode.WRITTEN), frame, frame.total);
        }
        return EfaStatus.OK;
    }

    private void report(QueuePair queuePair, WorkRequest receive, FrameHeader frame, int length) {
        receive.length = length;
        receive.hasData = frame.has(FrameHeader.DATA);
        receive.data = frame.data;
        receive.sourceDevice = session.number;
        receive.sourceQp = frame.sourceQp;
        queuePair.complete(receive);
    }

    /** The checks of a write or read that come before its key's. */
    private int checkRdma(FrameHeader frame) {
        QueuePair queuePair = device.find(frame.destinationQp, frame.qkey);
        if (queuePair == null) {
            return EfaStatus.BAD_DESTINATION;
        }
        if (frame.type == FrameHeader.READ ? !device.generation.reads() : !device.generation.writes()) {
            return EfaStatus.FEATURE_MISMATCH;
        }
        if (session.handles == 0 && !device.domain.knows(session.gid)) {
            return EfaStatus.UNKNOWN_PEER;
        }
        boolean differs = frame.has(FrameHeader.DATA) && frame.has(FrameHeader.UNSOLICITED) != queuePair.unsolicited;
        return differs ? EfaStatus.FEATURE_MISMATCH : EfaStatus.OK;
    }

    boolean hasAnswers() {
        return !answers.isEmpty();
    }

    /** Adds answers while there is room. */
    void fill(FrameWriter out) {
        while (!answers.isEmpty() && out.hasRoom()) {
            FrameHeader request = answers.removeFirst();
            int status = request.type == FrameHeader.READ ? checkRdma(request) : request.status;
            MemoryRegion source =
                    status == EfaStatus.OK ? device.find(request.key, request.address, request.total, false) : null;
            FrameHeader frame = out.frame.reset(FrameHeader.NAK, request.sequence, request.sequence - 1);
            if (source == null) {
                frame.status = status == EfaStatus.OK ? EfaStatus.BAD_REMOTE_ADDRESS : status;
                out.begin();
            } else {
                frame.type = FrameHeader.READ_DATA;
                frame.length = request.total;
                out.begin();
                if (request.total > 0) {
                    out.add(source, request.address - source.address, request.total);
                }
            }
            acked = request.sequence;
            free.addFirst(request);
        }
    }

    /** The acknowledgement for any frame that follows all answers. */
    long ack() {
        return arrived;
    }

    void onAckSent() {
        acked = arrived;
        unackedBytes = 0;
    }

    /** When an acknowledgement has to go alone. */
    long ackDueNanos() {
        if (arrived == acked) {
            return Link.NEVER;
        }
        long unackedRequests = arrived - acked;
        if (unackedRequests >= (shared ? SHARED_ACK_AFTER_REQUESTS : 2 * ACK_AFTER_REQUESTS)
                || unackedBytes >= ACK_AFTER_BYTES) {
            return 0;
        }
        if (unackedRequests >= ACK_AFTER_REQUESTS) {
            return lastArrivalNanos
                    + 1; // That is the next poll, so that it can ride on the program's answer to this one.
        }
        return shared
                ? ackOwedSinceNanos + SHARED_ACK_DELAY_NANOS
                : Math.min(lastArrivalNanos + ACK_DELAY_NANOS, ackOwedSinceNanos + MAX_ACK_DELAY_NANOS);
    }
}
