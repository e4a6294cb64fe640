package org.ofi4j.streams.internal;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import org.ofi4j.Domain;
import org.ofi4j.Region;

/**
 * The registered memory of the frames that are under way to one peer, used in a circle. Each peer has its own, so a
 * stalled peer takes none from the others, and a send that takes effect after its timeout carries no other peer's
 * bytes.
 */
final class FrameBuffer {
    private static final int CACHE_LINE_BYTES = 64;

    final Region region;
    final ByteBuffer bytes;

    private final ArrayDeque<Transmit> frames = new ArrayDeque<>();
    private long head;
    private long tail;
    private boolean retired;

    /** Its size is a power of two. */
    FrameBuffer(Domain domain, int sizeBytes) {
        region = domain.allocate(sizeBytes);
        bytes = region.view(0, sizeBytes).order(ByteOrder.LITTLE_ENDIAN);
    }

    boolean hasRoom(int lengthBytes) {
        return startOf(lengthBytes) + lengthBytes - head <= bytes.capacity();
    }

    /** A frame that would wrap begins the next round instead. */
    private long startOf(int lengthBytes) {
        int leftBytes = bytes.capacity() - ((int) tail & (bytes.capacity() - 1));
        return lengthBytes <= leftBytes ? tail : tail + leftBytes;
    }

    /** Gives a frame its place, and returns the index of that. */
    int place(Transmit frame, int lengthBytes) {
        long start = startOf(lengthBytes);
        int index = (int) start & (bytes.capacity() - 1);
        tail = (start + lengthBytes + CACHE_LINE_BYTES - 1) & -CACHE_LINE_BYTES;
        frame.describeFrame(this, index, lengthBytes);
        frame.offset = tail;
        frames.addLast(frame);
        return index;
    }

    /** Frees the places of the oldest frames that have ended. */
    void reclaim() {
        while (!frames.isEmpty() && frames.getFirst().ended) {
            head = frames.getFirst().offset;
            frames.removeFirst().recycle();
        }
        if (frames.isEmpty()) {
            head = 0; // The first lines are the likeliest to be in the cache.
            tail = 0;
            if (retired) {
                region.close();
            }
        }
    }

    /** Closes it once its frames have ended. */
    void retire() {
        retired = true;
        reclaim();
    }
}
