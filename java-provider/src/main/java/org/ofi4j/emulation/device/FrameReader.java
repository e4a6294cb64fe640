package org.ofi4j.emulation.device;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;
import org.ofi4j.emulation.link.Connection;
import org.ofi4j.spi.Memory;

/** Cuts a connection's bytes into frames. The payloads of writes and reads go straight into their region. */
final class FrameReader {
    private static final int CAPACITY = 32 * 1024;
    /** So many reads at most for one event, so that one peer cannot keep the device to itself. */
    private static final int MOST_READS = 16;

    /** Takes the frames. */
    interface Handler {
        /** A header has arrived. For a write or read data, it then calls {@link #landIn} or the payload is dropped. */
        void onHeader(Frame frame) throws BadFrameException;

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

    void read(Connection connection, Handler handler) throws BadFrameException {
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
                // One large frame suggests another, whose payload should not take the detour through this buffer.
                wanted = afterLargeFrame && !inFrame ? Frame.BYTES - end : CAPACITY - end;
                count = connection.read(buffer, end, wanted);
                end += count;
            }
            if (count > 0) {
                parse(handler);
            }
            if (count < wanted) {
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
        if (!frame.read(buffer, start)) {
            throw new BadFrameException("a header has a wrong version, type or length");
        }
        start += Frame.BYTES;
        inFrame = true;
        missing = frame.length;
        afterLargeFrame = frame.length > CAPACITY;
        handler.onHeader(frame);
        return true;
    }

    private boolean takePayload(Handler handler) throws BadFrameException {
        int at = start;
        int here = Math.min(missing, end - start);
        if (frame.type == Frame.WRITE || frame.type == Frame.READ_DATA) {
            if (target != null && target.isLive()) {
                target.memory().put(targetOffset, buffer, at, here);
                targetOffset += here;
            }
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
