package org.ofi4j.emulation.device;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;
import org.ofi4j.emulation.link.Connection;
import org.ofi4j.emulation.link.Lane;
import org.ofi4j.spi.Memory;

/** Cuts a connection's bytes into frames. The payloads of writes and reads go straight into their region. */
final class FrameReader {
    private static final int CAPACITY = 32 * 1024;
    /** So many reads at most for one event, so that one peer cannot keep the device to itself. */
    private static final int MOST_READS = 16;

    /** The same for frames that are taken where they lie. */
    private static final int MOST_IN_PLACE = 64;

    /** Takes the frames. */
    interface Handler {
        /** A header has arrived. For a write or read data, it then calls {@link #landIn} or the payload is dropped. */
        void onHeader(Frame frame, FrameReader reader) throws BadFrameException;

        /** The frame is whole. The payload of a send or a hello starts at {@code at}. */
        void onWhole(Frame frame, ByteBuffer payload, int at) throws BadFrameException;

        boolean isOpen();
    }

    private final ByteBuffer buffer = ByteBuffer.allocateDirect(CAPACITY).order(ByteOrder.LITTLE_ENDIAN);
    private final Frame frame = new Frame();
    private int start;
    private int end;
    private boolean inFrame;
    private int missing;
    private boolean afterLargeFrame;
    private @Nullable MemoryRegion target;
    private long targetOffset;

    void landIn(MemoryRegion region, long offset) {
        target = region;
        targetOffset = offset;
    }

    /** The header of the frame that is arriving, or null between frames. */
    @Nullable
    Frame current() {
        return inFrame ? frame : null;
    }

    boolean isBetweenFrames() {
        return !inFrame && end == 0;
    }

    /** Drops the rest of the payload that is arriving. */
    void stopLanding() {
        target = null;
    }

    /** Takes what a connection has. With a lane, it takes whole frames in place, and copies nothing twice but sends. */
    void read(Connection connection, @Nullable Lane lane, Handler handler) throws BadFrameException {
        if (lane == null || !isBetweenFrames() || !takeInPlace(lane, handler)) {
            copy(connection, lane != null, handler);
        }
    }

    /** Returns false if it stops at a frame that does not lie in one piece. */
    private boolean takeInPlace(Lane lane, Handler handler) throws BadFrameException {
        ByteBuffer bytes = lane.incoming();
        for (int frames = 0; frames < MOST_IN_PLACE && handler.isOpen(); frames++) {
            int readable = lane.readable();
            if (readable < Frame.BYTES) {
                return readable == 0;
            }
            int at = lane.readIndex();
            readHeader(bytes, at);
            if (frame.length > readable - Frame.BYTES) {
                return false;
            }
            handler.onHeader(frame, this);
            land(bytes, at + Frame.BYTES, frame.length);
            target = null;
            handler.onWhole(frame, bytes, at + Frame.BYTES);
            lane.consume(Frame.BYTES + frame.length);
        }
        return true;
    }

    private void copy(Connection connection, boolean readsAreCheap, Handler handler) throws BadFrameException {
        for (int reads = 0; reads < MOST_READS && handler.isOpen(); reads++) {
            int wanted;
            int count;
            if (inFrame && target != null && target.isLive()) {
                Memory memory = target.memory();
                wanted = missing;
                count = connection.read(memory.window(targetOffset), memory.index(targetOffset), wanted);
                targetOffset += count;
                missing -= count;
            } else {
                wanted = CAPACITY - end;
                if (inFrame && readsAreCheap) {
                    wanted = Math.min(wanted, missing - end);
                } else if (!inFrame && (afterLargeFrame || readsAreCheap)) {
                    // One large frame suggests another, whose payload should not take the detour through this buffer.
                    wanted = Frame.BYTES - end;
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

    private void parse(Handler handler) throws BadFrameException {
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

    private boolean takeHeader(Handler handler) throws BadFrameException {
        if (end - start < Frame.BYTES) {
            return false;
        }
        readHeader(buffer, start);
        start += Frame.BYTES;
        inFrame = true;
        missing = frame.length;
        afterLargeFrame = frame.length > CAPACITY;
        handler.onHeader(frame, this);
        return true;
    }

    private void readHeader(ByteBuffer from, int at) throws BadFrameException {
        if (!frame.read(from, at)) {
            throw new BadFrameException("a header has a wrong version, type or length");
        }
    }

    private void land(ByteBuffer from, int at, int bytes) {
        if (target != null && target.isLive()) {
            target.memory().put(targetOffset, from, at, bytes);
            targetOffset += bytes;
        }
    }

    private boolean takePayload(Handler handler) throws BadFrameException {
        int at = start;
        int here = Math.min(missing, end - start);
        if (frame.type == Frame.WRITE || frame.type == Frame.READ_DATA) {
            land(buffer, at, here);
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
