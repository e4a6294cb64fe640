package org.ofi4j.emulation.device;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;
import org.ofi4j.emulation.link.Link;
import org.ofi4j.spi.EfaStatus;

/** One peer's requests: it executes them once each, in order, and answers them. */
final class Responder {
    private static final long ACK_PATIENCE = 20_000;
    /** While requests keep coming, an acknowledgement for every few would cost a system call each. */
    private static final long LONGEST_ACK_DELAY = 200_000;

    private static final int ACK_AFTER_REQUESTS = 64;
    /* In shared memory an acknowledgement costs no system call. */
    private static final long SHARED_ACK_PATIENCE = 4_000;
    private static final int SHARED_ACK_AFTER_REQUESTS = 16;
    private static final int ACK_AFTER_BYTES = 256 * 1024;

    private final Device device;
    private final Session session;
    private final byte[] outcomes = new byte[Frame.WINDOW];
    /** Requests that need more than an acknowledgement: failed ones, with their status, and reads. */
    private final ArrayDeque<Frame> answers = new ArrayDeque<>(1);

    private final ArrayDeque<Frame> spare = new ArrayDeque<>(1);
    private long executed;
    private long arrived;
    private long told;
    private long untoldBytes;
    private long owedSince;
    private long lastArrival;
    private boolean shared;
    /** The outcome so far of the write that is arriving. */
    private int writeStatus;

    private @Nullable MemoryRegion writeTarget;

    Responder(Device device, Session session) {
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
        told = 0;
        untoldBytes = 0;
    }

    void onHeader(Frame frame, FrameReader reader) throws BadFrameException {
        if (frame.sequence == 0 || (arrived != 0 && frame.sequence != arrived + 1)) {
            throw new BadFrameException("its request numbers have a gap");
        }
        if (answers.size() == Frame.WINDOW) {
            throw new BadFrameException("it has overrun its window");
        }
        if (frame.type == Frame.WRITE && frame.sequence > executed) {
            writeStatus = checkRdma(frame);
            if (writeStatus == EfaStatus.OK) {
                writeTarget = device.find(frame.key, frame.address, frame.length, true);
                if (writeTarget == null) {
                    writeStatus = EfaStatus.BAD_REMOTE_ADDRESS;
                } else {
                    reader.landIn(writeTarget, frame.address - writeTarget.address());
                }
            }
        }
    }

    /** The write that is arriving has lost its queue pair. */
    void abandonWrite() {
        writeStatus = EfaStatus.BAD_DESTINATION;
    }

    void onWhole(Frame frame, ByteBuffer payload, int at) {
        int slot = (int) frame.sequence & (Frame.WINDOW - 1);
        if (frame.sequence > executed) {
            executed = frame.sequence;
            outcomes[slot] = (byte)
                    switch (frame.type) {
                        case Frame.SEND -> deliver(frame, payload, at);
                        case Frame.WRITE -> finishWrite(frame);
                        case Frame.READ -> EfaStatus.OK;
                        default -> EfaStatus.BAD_LOCAL_KEY;
                    };
        }
        lastArrival = device.link.recentTime();
        if (arrived == told) {
            owedSince = lastArrival;
            told = frame.sequence - 1;
        }
        arrived = frame.sequence;
        untoldBytes += frame.length;
        if (frame.type == Frame.READ || outcomes[slot] != EfaStatus.OK) {
            oweAnswer(frame, frame.type == Frame.READ ? EfaStatus.OK : outcomes[slot]);
        }
    }

    private void oweAnswer(Frame request, int status) {
        Frame answer = spare.isEmpty() ? new Frame() : spare.removeFirst();
        answer.reset(request.type, request.sequence, 0).status = status;
        answer.destinationQp = request.destinationQp;
        answer.qkey = request.qkey;
        answer.key = request.key;
        answer.address = request.address;
        answer.total = request.total;
        answers.addLast(answer);
    }

    private int deliver(Frame frame, ByteBuffer payload, int at) {
        QueuePair queuePair = device.find(frame.destinationQp, frame.qkey);
        if (queuePair == null) {
            return EfaStatus.BAD_DESTINATION;
        }
        if (device.feignsRnr()) {
            return EfaStatus.RECEIVER_NOT_READY;
        }
        if (queuePair.isUpToDate()
                && queuePair.owner.tryTake(session.number, frame.sourceQp, payload, at, frame.length)) {
            return EfaStatus.OK;
        }
        return fillReceive(queuePair, frame, payload, at);
    }

    private int fillReceive(QueuePair queuePair, Frame frame, ByteBuffer payload, int at) {
        boolean admitted = queuePair.owner.admits(session.number, frame.sourceQp, payload, at, frame.length);
        WorkRequest receive =
                admitted ? queuePair.owner.takeReceive(session.number, frame.sourceQp, frame.length) : null;
        if (receive == null) {
            return EfaStatus.RECEIVER_NOT_READY;
        }
        int status = EfaStatus.OK;
        if (frame.length > receive.segments.length()) {
            receive.status = EfaStatus.LOCAL_BAD_LENGTH;
            status = EfaStatus.REMOTE_BAD_LENGTH;
        } else if (!receive.segments.isLive()) {
            receive.status = EfaStatus.BAD_LOCAL_KEY;
            status = EfaStatus.REMOTE_ABORT;
        } else {
            receive.segments.put(0, payload, at, frame.length);
        }
        report(queuePair, receive, WorkRequest.Opcode.RECEIVE, frame, frame.length);
        return status;
    }

    private int finishWrite(Frame frame) {
        MemoryRegion target = writeTarget;
        writeTarget = null;
        if (writeStatus != EfaStatus.OK) {
            return writeStatus;
        }
        if (!requireNonNull(target).isLive()) {
            return EfaStatus.BAD_REMOTE_ADDRESS;
        }
        if (frame.has(Frame.DATA)) {
            QueuePair queuePair = requireNonNull(device.find(frame.destinationQp, frame.qkey));
            WorkRequest receive = !queuePair.unsolicited
                    ? queuePair.owner.takeReceive(session.number, frame.sourceQp, 0)
                    : queuePair.owner.hasRoomToReport() ? device.pool().take(0) : null;
            if (receive == null) {
                return EfaStatus.RECEIVER_NOT_READY;
            }
            report(queuePair, receive, WorkRequest.Opcode.WRITTEN, frame, frame.total);
        }
        return EfaStatus.OK;
    }

    private void report(QueuePair queuePair, WorkRequest receive, WorkRequest.Opcode opcode, Frame frame, int length) {
        receive.as(opcode).length = length;
        receive.hasData = frame.has(Frame.DATA);
        receive.data = frame.data;
        receive.sourceDevice = session.number;
        receive.sourceQp = frame.sourceQp;
        queuePair.complete(receive);
    }

    /** The checks of a write or read that come before its key's. */
    private int checkRdma(Frame frame) {
        QueuePair queuePair = device.find(frame.destinationQp, frame.qkey);
        if (queuePair == null) {
            return EfaStatus.BAD_DESTINATION;
        }
        if (frame.type == Frame.READ
                ? !device.generation().reads()
                : !device.generation().writes()) {
            return EfaStatus.FEATURE_MISMATCH;
        }
        if (session.handles == 0) {
            return EfaStatus.UNKNOWN_PEER;
        }
        boolean differs = frame.has(Frame.DATA) && frame.has(Frame.UNSOLICITED) != queuePair.unsolicited;
        return differs ? EfaStatus.FEATURE_MISMATCH : EfaStatus.OK;
    }

    boolean hasAnswers() {
        return !answers.isEmpty();
    }

    /** Adds answers while there is room. */
    void fill(FrameWriter out) {
        while (!answers.isEmpty() && out.hasRoom()) {
            Frame request = answers.removeFirst();
            int status = request.type == Frame.READ ? checkRdma(request) : request.status;
            MemoryRegion source =
                    status == EfaStatus.OK ? device.find(request.key, request.address, request.total, false) : null;
            Frame frame = out.frame.reset(Frame.NAK, request.sequence, request.sequence - 1);
            if (source == null) {
                frame.status = status == EfaStatus.OK ? EfaStatus.BAD_REMOTE_ADDRESS : status;
                out.begin();
            } else {
                frame.type = Frame.READ_DATA;
                frame.length = request.total;
                out.begin();
                if (request.total > 0) {
                    out.add(source, request.address - source.address(), request.total);
                }
            }
            told = request.sequence;
            spare.addFirst(request);
        }
    }

    /** The acknowledgement for any frame that follows all answers. */
    long ack() {
        return arrived;
    }

    void onAckSent() {
        told = arrived;
        untoldBytes = 0;
    }

    /** When an acknowledgement has to go alone. */
    long ackDue() {
        if (arrived == told) {
            return Link.NEVER;
        }
        long untold = arrived - told;
        if (untold >= (shared ? SHARED_ACK_AFTER_REQUESTS : 2 * ACK_AFTER_REQUESTS) || untoldBytes >= ACK_AFTER_BYTES) {
            return 0;
        }
        if (untold >= ACK_AFTER_REQUESTS) {
            return lastArrival + 1; // That is the next poll, so that it can ride on the program's answer to this one.
        }
        return shared
                ? owedSince + SHARED_ACK_PATIENCE
                : Math.min(lastArrival + ACK_PATIENCE, owedSince + LONGEST_ACK_DELAY);
    }
}
