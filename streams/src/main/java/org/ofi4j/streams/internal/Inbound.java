package org.ofi4j.streams.internal;

import java.nio.ByteBuffer;
import org.ofi4j.FabricException;

/**
 * The receiving half of a stream. The peer may send a window beyond what the program has read, and each arriving byte
 * goes to the stream's own ring at once. So a stream that nobody reads holds nothing that other streams need.
 */
final class Inbound {
    private static final long UNKNOWN = Long.MAX_VALUE;
    private static final byte[] NO_RING = {};

    final Buffering buffering;

    private final Stream stream;
    private final Ring ring;
    private final ArrivedRanges arrived = new ArrivedRanges();
    private long readOffset;
    /** The read offset that the peer was last told. */
    private long creditedOffset;

    private long endOffset = UNKNOWN;
    private long ringReturnOffset = UNKNOWN;
    private boolean ringRequested;
    /** The payload of the answer that is due, if {@link #answerDue}. */
    private byte[] answer = NO_RING;

    private boolean answerDue;
    private boolean discarding;

    Inbound(Stream stream, RingPool pool, Buffering buffering) {
        this.stream = stream;
        this.buffering = buffering;
        ring = new Ring(pool);
    }

    int available() {
        return (int) (arrived.contiguousOffset() - readOffset);
    }

    long arrivedOffset() {
        return arrived.contiguousOffset();
    }

    /** Whether all that the peer will ever send has arrived. */
    boolean isComplete() {
        return arrivedOffset() == endOffset;
    }

    boolean isDiscarding() {
        return discarding;
    }

    int read(Copier into, int maxBytes) {
        int length = Math.min(maxBytes, available());
        if (length > 0) {
            ring.copy(readOffset, length, into);
            advance(readOffset + length);
        }
        return length;
    }

    /** From now on, drops what arrives, and goes on granting credit. */
    void discard() {
        discarding = true;
        advance(arrivedOffset());
    }

    private void advance(long offset) {
        readOffset = offset;
        if (readOffset >= ringReturnOffset) {
            ringReturnOffset = UNKNOWN;
            ring.unregister(readOffset, discarding ? readOffset : arrived.highestOffset());
            answer = NO_RING;
            answerDue = true;
        } else if (discarding || readOffset == arrived.highestOffset()) {
            ring.trim();
        }
    }

    void onData(long offset, ByteBuffer frames, int index, int length) throws BadFrameException {
        if (length > 0) {
            admit(offset, length);
            if (discarding) {
                advance(arrivedOffset());
            } else {
                ring.reserve(readOffset, offset + length);
                ring.put(offset, frames, index, length);
            }
        }
    }

    void onWritten(long offset, int length) throws BadFrameException {
        BadFrameException.unless(ring.isRegistered() && length > 0, "word of a write that cannot have been made");
        admit(offset, length);
        if (discarding) {
            advance(arrivedOffset());
        }
    }

    private void admit(long offset, int length) throws BadFrameException {
        int windowBytes = ring.isRegistered() ? ring.capacity() : buffering.heapBytes();
        BadFrameException.unless(offset >= 0 && offset - readOffset <= windowBytes - length, "bytes beyond its credit");
        BadFrameException.unless(offset + length <= endOffset, "bytes beyond their end");
        arrived.add(offset, offset + length);
    }

    void onEnd(long offset) throws BadFrameException {
        boolean fits = endOffset == UNKNOWN ? offset >= arrived.highestOffset() : offset == endOffset;
        BadFrameException.unless(fits, "an end that contradicts its earlier frames");
        endOffset = offset;
    }

    void onRingRequest() throws BadFrameException {
        BadFrameException.unless(!ring.isRegistered(), "a request for a second ring");
        ringRequested = true;
    }

    void onRingReturn(long offset) throws BadFrameException {
        BadFrameException.unless(ring.isRegistered(), "back a ring that it did not have");
        ringReturnOffset = offset;
        advance(readOffset);
    }

    /** What a frame's header tells the peer. */
    long takeCredit() {
        creditedOffset = readOffset;
        return readOffset;
    }

    /** Credit goes with any frame, and gets a frame of its own only once it is a good part of the peer's window. */
    boolean isCreditDue() {
        boolean peerHasRing = ring.isRegistered() && ringReturnOffset == UNKNOWN;
        return readOffset - creditedOffset >= (peerHasRing ? ring.capacity() / 4 : buffering.heapBytes() / 2);
    }

    boolean isAnswerDue() {
        return ringRequested || answerDue;
    }

    /** Answers a request for a ring, or its return. It returns false if the link has no room. */
    boolean tryAnswer(Link link) {
        if (ringRequested && arrivedOffset() == arrived.highestOffset()) { // A gap holds another stream's old bytes.
            ringRequested = false;
            answer = grantRing();
            answerDue = true;
        }
        if (answerDue) {
            Transmit frame = link.tryBeginFrame(stream, Frame.Type.RING, 0, answer.length);
            if (frame == null) {
                return false;
            }
            frame.bytes().put(frame.payloadIndex(), answer);
            link.post(frame, false);
            answerDue = false;
        }
        return true;
    }

    private byte[] grantRing() {
        if (discarding
                || !buffering.allowsRing()
                || !ring.tryRegister(buffering.ringBytes(), true, readOffset, arrivedOffset())) {
            return NO_RING;
        }
        try {
            return ring.lease().region().export().toBytes();
        } catch (FabricException | IllegalStateException e) {
            ring.unregister(readOffset, arrived.highestOffset());
            return NO_RING;
        }
    }

    /** Gives back its registered memory, once no more frames are taken. What has arrived can still be read. */
    void stop() {
        ringReturnOffset = UNKNOWN;
        ring.unregister(readOffset, arrivedOffset());
    }
}
