package org.ofi4j.streams.internal;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Access;
import org.ofi4j.Region;
import org.ofi4j.RemoteRegion;

/**
 * The sending half of a stream. Bytes go straight into frames while the peer has granted credit and the link has room,
 * and otherwise wait in a ring. A stream that keeps writing long runs asks the peer for a registered ring, writes such
 * runs into that by RDMA, and announces each when it has landed, since a write keeps no order with a frame.
 */
final class Outbound {
    /** A shorter run goes sooner in frames. */
    private static final int MIN_WRITE_BYTES = 32 << 10;

    /** A longer run is cut, so that its copying, its travel and its reading overlap. */
    private static final int MAX_WRITE_BYTES = 256 << 10;

    /** So many bytes in long runs repay two registrations. */
    private static final int BYTES_BEFORE_RING = 128 << 10;

    /** The stream and its peer take turns, so that requests and returns cannot overtake each other. */
    private enum RingState {
        NONE,
        REQUEST_DUE,
        REQUESTED,
        HELD,
        RETURN_DUE,
        RETURNED
    }

    private final Stream stream;
    private final Buffering buffering;
    private final Ring ring;
    /** The writes that have not been announced, oldest first. */
    private final ArrayDeque<Transmit> writes = new ArrayDeque<>(0);

    private long writtenOffset;
    private long postedOffset;
    private long consumedOffset;
    private int peerWindowBytes;
    private boolean droppedBytes;

    private RingState ringState = RingState.NONE;
    private @Nullable RemoteRegion peerRing;
    private long longRunBytes;
    private boolean hadLongRun;
    private boolean ringRefused;

    private @Nullable Loan loan;

    /** The program's own registered bytes, which stand for those of the stream from {@code startOffset} on. */
    private record Loan(Region region, long regionOffset, ByteBuffer bytes, long startOffset) {}

    Outbound(Stream stream, RingPool pool, Buffering buffering) {
        this.stream = stream;
        this.buffering = buffering;
        ring = new Ring(pool);
    }

    void open(int windowBytes) {
        peerWindowBytes = windowBytes;
    }

    long writtenOffset() {
        return writtenOffset;
    }

    /** Each byte below this is in a frame, or in a write that has been announced. */
    long sentOffset() {
        return writes.isEmpty() ? postedOffset : writes.getFirst().offset;
    }

    boolean isEmpty() {
        return sentOffset() == writtenOffset;
    }

    boolean hasDroppedBytes() {
        return droppedBytes;
    }

    private int capacity() {
        return ring.isRegistered() ? ring.capacity() : buffering.heapBytes();
    }

    private long room() {
        return loan != null ? 0 : capacity() - (writtenOffset - sentOffset());
    }

    /** Whether a writer that found it full should come back. */
    boolean hasRoomAgain() {
        return room() >= capacity() / 4;
    }

    private long credit() {
        return consumedOffset + (peerRing != null ? peerRing.size() : peerWindowBytes) - postedOffset;
    }

    /** Takes as many of the {@code totalBytes} as it can, and returns how many. */
    long write(Copier from, long totalBytes, Link link) {
        noteRun(totalBytes);
        long leftBytes = totalBytes;
        while (leftBytes > 0) {
            int length = writtenOffset == postedOffset && loan == null ? trySendAtOnce(from, leftBytes, link) : 0;
            if (length == 0) {
                length = (int) Math.min(Math.min(leftBytes, room()), MAX_WRITE_BYTES);
                if (length <= 0) {
                    break;
                }
                ring.reserve(sentOffset(), writtenOffset + length);
                ring.copy(writtenOffset, length, from);
                writtenOffset += length;
                stream.send();
            }
            leftBytes -= length;
        }
        return totalBytes - leftBytes;
    }

    private int trySendAtOnce(Copier from, long leftBytes, Link link) {
        int length = (int) Math.min(Math.min(leftBytes, credit()), Frame.MAX_PAYLOAD_BYTES);
        if (length <= 0 || (peerRing != null && leftBytes >= MIN_WRITE_BYTES)) {
            return 0;
        }
        Transmit frame = link.tryBeginFrame(stream, Frame.Type.DATA, postedOffset, length);
        if (frame == null) {
            return 0;
        }
        try {
            from.copy(frame.bytes(), frame.payloadIndex(), length);
        } catch (RuntimeException | Error e) { // A frame that is never posted would hold up the link's later ones.
            frame.lengthBytes = Frame.HEADER_BYTES;
            link.post(frame, false);
            throw e;
        }
        writtenOffset += length;
        postedOffset += length;
        link.post(frame, length < leftBytes);
        return length;
    }

    /** Sends bytes of the program's region from where they are. It must be empty, and takes no more until it is. */
    void borrow(Region region, long offset, ByteBuffer view) {
        assert isEmpty();
        noteRun(view.remaining());
        loan = new Loan(region, offset, view, writtenOffset);
        writtenOffset += view.remaining();
    }

    private void noteRun(long lengthBytes) {
        if (writtenOffset - postedOffset + lengthBytes < MIN_WRITE_BYTES || !buffering.allowsRing()) {
            return;
        }
        hadLongRun = true;
        longRunBytes += lengthBytes;
        if (ringState == RingState.NONE && !ringRefused && longRunBytes >= BYTES_BEFORE_RING && loan == null) {
            ringRefused = !ring.isRegistered()
                    && !ring.tryRegister(buffering.ringBytes(), false, postedOffset, writtenOffset);
            ringState = ringRefused ? RingState.NONE : RingState.REQUEST_DUE;
            stream.watchRing();
            stream.send();
        }
    }

    /** Gives up the rings if no long run has come since the last call. It returns whether it wants another. */
    boolean checkRing() {
        if (!hadLongRun && isEmpty()) {
            longRunBytes = 0;
            if (ringState == RingState.HELD) {
                ringState = RingState.RETURN_DUE;
                peerRing = null;
            }
            if (ringState != RingState.REQUEST_DUE && ringState != RingState.REQUESTED) {
                ring.free();
            }
        }
        hadLongRun = false;
        ringRefused = false;
        return ring.isRegistered();
    }

    void onCredit(long offset) throws BadFrameException {
        BadFrameException.unless(offset <= postedOffset, "credit for bytes that it cannot have read");
        consumedOffset = Math.max(consumedOffset, offset);
    }

    void onRing(ByteBuffer payload) throws BadFrameException {
        boolean requested = ringState == RingState.REQUESTED;
        BadFrameException.unless(
                requested || (ringState == RingState.RETURNED && !payload.hasRemaining()), "an answer to no question");
        peerRing = payload.hasRemaining() ? parseRing(payload) : null;
        ringRefused = requested && peerRing == null;
        ringState = peerRing == null ? RingState.NONE : RingState.HELD;
    }

    private static RemoteRegion parseRing(ByteBuffer payload) throws BadFrameException {
        RemoteRegion granted;
        try {
            granted = RemoteRegion.readFrom(payload);
        } catch (IllegalArgumentException e) {
            throw new BadFrameException("a ring that makes no sense: " + e.getMessage());
        }
        long size = granted.size();
        BadFrameException.unless(
                Long.bitCount(size) == 1
                        && size >= Buffering.MIN_RING_BYTES
                        && size <= Buffering.MAX_BYTES
                        && granted.allows(Access.REMOTE_WRITE),
                "a ring that cannot be used");
        return granted;
    }

    /** Whether {@link #trySend} may have something to do. */
    boolean hasWork() {
        return !isEmpty() || ringState == RingState.REQUEST_DUE || ringState == RingState.RETURN_DUE;
    }

    /** Sends what the credit allows. It returns false if the link's room ran out first. */
    boolean trySend(Link link) {
        boolean done = tryAnnounce(link) && tryAskOrReturn(link) && tryPostBytes(link);
        if (isEmpty()) {
            loan = null;
            ring.trim();
        }
        return done;
    }

    private boolean tryAnnounce(Link link) {
        while (!writes.isEmpty() && writes.getFirst().ended) {
            long start = writes.getFirst().offset;
            Transmit frame = link.tryBeginFrame(stream, Frame.Type.WRITTEN, start, Integer.BYTES);
            if (frame == null) {
                return false;
            }
            int length = 0;
            while (!writes.isEmpty() && writes.getFirst().ended && writes.getFirst().offset == start + length) {
                length += writes.getFirst().lengthBytes;
                writes.removeFirst().recycle();
            }
            frame.bytes().putInt(frame.payloadIndex(), length);
            link.post(frame, false);
        }
        return true;
    }

    private boolean tryAskOrReturn(Link link) {
        boolean asks = ringState == RingState.REQUEST_DUE;
        if (asks || ringState == RingState.RETURN_DUE) {
            if (!link.trySignal(stream, asks ? Frame.Type.RING_REQUEST : Frame.Type.RING_RETURN, postedOffset)) {
                return false;
            }
            ringState = asks ? RingState.REQUESTED : RingState.RETURNED;
        }
        return true;
    }

    private boolean tryPostBytes(Link link) {
        while (postedOffset < writtenOffset) {
            long waitingBytes = writtenOffset - postedOffset;
            boolean isLong = waitingBytes >= MIN_WRITE_BYTES;
            RemoteRegion target = isLong ? peerRing : null;
            boolean awaitsRing = isLong && loan != null && ringState == RingState.REQUESTED;
            if (credit() < (target != null ? MIN_WRITE_BYTES : 1) || awaitsRing) {
                return true;
            }
            int length = (int) Math.min(waitingBytes, credit());
            if (!(target != null ? tryPostWrite(link, target, length) : tryPostFrame(link, length))) {
                return false;
            }
        }
        return true;
    }

    private boolean tryPostFrame(Link link, int maxBytes) {
        int length = Math.min(maxBytes, Frame.MAX_PAYLOAD_BYTES);
        Transmit frame = link.tryBeginFrame(stream, Frame.Type.DATA, postedOffset, length);
        if (frame == null) {
            return false;
        }
        if (loan != null) {
            frame.bytes().put(frame.payloadIndex(), loan.bytes, (int) (postedOffset - loan.startOffset), length);
        } else {
            ring.get(postedOffset, frame.bytes(), frame.payloadIndex(), length);
        }
        postedOffset += length;
        link.post(frame, length < maxBytes);
        return true;
    }

    private boolean tryPostWrite(Link link, RemoteRegion target, int maxBytes) {
        Transmit write = link.tryBeginWrite(stream);
        if (write == null) {
            return false;
        }
        Region source = loan != null ? loan.region : ring.lease().region();
        long from = loan != null
                ? loan.regionOffset + postedOffset - loan.startOffset
                : postedOffset & (ring.capacity() - 1);
        long beforeWrapBytes = Math.min(source.size() - from, target.size() - (postedOffset & (target.size() - 1)));
        write.describeWrite(source, from, (int) Math.min(Math.min(maxBytes, MAX_WRITE_BYTES), beforeWrapBytes), target);
        write.offset = postedOffset;
        writes.addLast(write);
        postedOffset += write.lengthBytes;
        link.post(write, false);
        return true;
    }

    /** Drops what is not sent. Closing the ring's region aborts its writes, where the target can do that. */
    void abort() {
        droppedBytes |= !isEmpty();
        writes.forEach(Transmit::abandon);
        writes.clear();
        writtenOffset = postedOffset;
        loan = null;
        peerRing = null;
        ringState = RingState.NONE;
        ring.free();
    }
}
