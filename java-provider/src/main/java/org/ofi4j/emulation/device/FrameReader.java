package org.ofi4j.emulation.device;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;
import org.ofi4j.emulation.link.Connection;
import org.ofi4j.emulation.link.RingAccess;
import org.ofi4j.spi.Memory;

/** Cuts a connection's bytes into frames. The payloads of writes and reads go straight into their region. */
final class FrameReader {
    private static final int CAPACITY_BYTES = 32 * 1024;
    /** So many reads at most for one event, so that one peer cannot keep the device to itself. */
    private static final int MAX_READS = 16;

    /** The same for frames, or runs of sends, that are taken where they lie. */
    private static final int MAX_TURNS_IN_PLACE = 32;

    private final ByteBuffer buffer = ByteBuffer.allocateDirect(CAPACITY_BYTES).order(ByteOrder.LITTLE_ENDIAN);
    private final FrameHeader frame = new FrameHeader();
    private int start;
    private int end;
    private boolean inFrame;
    private int missing;
    private boolean afterLargeFrame;
    private @Nullable MemoryRegion target;
    private long targetOffset;

    void directPayloadTo(MemoryRegion region, long offset) {
        target = region;
        targetOffset = offset;
    }

    /** The header of the frame that is arriving, or null between frames. */
    @Nullable
    FrameHeader current() {
        return inFrame ? frame : null;
    }

    boolean isBetweenFrames() {
        return !inFrame && end == 0;
    }

    /** Drops the rest of the payload that is arriving. */
    void discardPayload() {
        target = null;
    }

    /** Takes what a connection has. From rings it takes whole frames in place, and copies nothing twice but sends. */
    void read(FramedConnection handler) throws BadFrameException {
        RingAccess rings = handler.rings();
        if (rings == null || !isBetweenFrames() || !takeInPlace(rings.in(), handler)) {
            copy(handler.connection, rings != null, handler);
        }
    }

    /** Returns false if it stops at a frame that does not lie in one piece. */
    private boolean takeInPlace(RingAccess.Reader ring, FramedConnection handler) throws BadFrameException {
        for (int turn = 0; turn < MAX_TURNS_IN_PLACE && handler.isOpen(); turn++) {
            int readable = ring.readable();
            if (readable < FrameHeader.SHORT_BYTES) {
                return readable == 0;
            }
            int taken = handler.takeSends(ring.buffer(), ring.index(), readable);
            taken = taken > 0 ? taken : takeFrame(ring.buffer(), ring.index(), readable, handler);
            if (taken == 0) {
                return false;
            }
            ring.consume(taken);
        }
        return true;
    }

    /** Returns the frame's size, or 0 if it is longer than what is readable. */
    private int takeFrame(ByteBuffer bytes, int at, int readable, FramedConnection handler) throws BadFrameException {
        int headerBytes = tryReadHeader(bytes, at, readable, true);
        if (headerBytes == 0 || frame.length > readable - headerBytes) {
            return 0;
        }
        handler.onHeader(frame, this);
        copyToTarget(bytes, at + headerBytes, frame.length);
        target = null;
        handler.onWhole(frame, bytes, at + headerBytes);
        return headerBytes + frame.length;
    }

    private void copy(Connection connection, boolean readsAreCheap, FramedConnection handler) throws BadFrameException {
        for (int reads = 0; reads < MAX_READS && handler.isOpen(); reads++) {
            int wanted;
            int count;
            if (inFrame && target != null && target.isLive()) {
                Memory memory = target.memory();
                wanted = missing;
                count = connection.read(memory.window(targetOffset), memory.index(targetOffset), wanted);
                targetOffset += count;
                missing -= count;
            } else {
                wanted = CAPACITY_BYTES - end;
                if (inFrame && readsAreCheap) {
                    wanted = Math.min(wanted, missing - end);
                } else if (!inFrame && (afterLargeFrame || readsAreCheap)) {
                    // One large frame suggests another, whose payload should not take the detour through this buffer.
                    wanted = (readsAreCheap && end < FrameHeader.SHORT_BYTES
                                    ? FrameHeader.SHORT_BYTES
                                    : FrameHeader.BYTES)
                            - end;
                }
                count = connection.read(buffer, end, wanted);
                end += count;
            }
            if (count > 0) {
                parse(handler);
            }
            if (count < wanted || (readsAreCheap && isBetweenFrames() && !afterLargeFrame)) {
                return;
            }
        }
    }

    private void parse(FramedConnection handler) throws BadFrameException {
        while (handler.isOpen() && (inFrame || takeHeader(handler)) && takePayload(handler)) {
            inFrame = false;
            target = null;
        }
        if (start > 0) {
            if (start < end) {
                buffer.put(0, buffer, start, end - start);
            }
            end -= start;
            start = 0;
        }
    }

    private boolean takeHeader(FramedConnection handler) throws BadFrameException {
        start += handler.takeSends(buffer, start, end - start);
        int headerBytes = tryReadHeader(buffer, start, end - start, handler.rings() != null);
        if (headerBytes == 0) {
            return false;
        }
        start += headerBytes;
        inFrame = true;
        missing = frame.length;
        afterLargeFrame = frame.length > CAPACITY_BYTES;
        handler.onHeader(frame, this);
        return true;
    }

    /** Returns the header's size, or 0 if it is not all there. */
    private int tryReadHeader(ByteBuffer from, int at, int readable, boolean shared) throws BadFrameException {
        int bytes = readable < FrameHeader.SHORT_BYTES ? FrameHeader.BYTES : FrameHeader.bytesAt(from, at, shared);
        if (readable < bytes) {
            return 0;
        }
        if (!frame.read(from, at, bytes)) {
            throw new BadFrameException("a header has a wrong version, type or length");
        }
        return bytes;
    }

    private void copyToTarget(ByteBuffer from, int at, int bytes) {
        if (target != null && target.isLive()) {
            target.memory().put(targetOffset, from, at, bytes);
            targetOffset += bytes;
        }
    }

    private boolean takePayload(FramedConnection handler) throws BadFrameException {
        int at = start;
        int here = Math.min(missing, end - start);
        if (frame.type == FrameHeader.WRITE || frame.type == FrameHeader.READ_DATA) {
            copyToTarget(buffer, at, here);
        } else if (here < missing) {
            return false;
        }
        start += here;
        missing -= here;
        if (missing == 0) {
            handler.onWhole(frame, buffer, at);
        }
        return missing == 0;
    }
}
