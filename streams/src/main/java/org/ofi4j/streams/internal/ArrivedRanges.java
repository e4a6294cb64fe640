package org.ofi4j.streams.internal;

import java.util.Arrays;

/** Which of a stream's bytes have arrived: all up to some offset, and the ranges that overtook the rest. */
final class ArrivedRanges {
    /** Each gap needs a transmit that is under way, and a sender has far fewer. */
    private static final int MAX_RANGES = 4096;

    private static final long[] NONE = {};

    /** The start and the end of each range, in order. No two touch. */
    private long[] bounds = NONE;

    private int count;
    private long contiguousOffset;

    /** All bytes below this have arrived. */
    long contiguousOffset() {
        return contiguousOffset;
    }

    /** No byte from here on has arrived. */
    long highestOffset() {
        return count == 0 ? contiguousOffset : bounds[count - 1];
    }

    void add(long start, long end) throws BadFrameException {
        if (start == contiguousOffset && count == 0) {
            contiguousOffset = end;
            return;
        }
        int at = count;
        while (at > 0 && bounds[at - 2] > start) {
            at -= 2;
        }
        long below = at == 0 ? contiguousOffset : bounds[at - 1];
        BadFrameException.unless(start >= below && (at == count || end <= bounds[at]), "some bytes twice");
        long newEnd = end;
        if (at < count && end == bounds[at]) {
            newEnd = bounds[at + 1];
            count -= 2;
            System.arraycopy(bounds, at + 2, bounds, at, count - at);
        }
        if (start > below) {
            insert(at, start, newEnd);
        } else if (at == 0) {
            contiguousOffset = newEnd;
        } else {
            bounds[at - 1] = newEnd;
        }
    }

    private void insert(int at, long start, long end) throws BadFrameException {
        BadFrameException.unless(count < 2 * MAX_RANGES, "bytes with too many gaps");
        if (count == bounds.length) {
            bounds = Arrays.copyOf(bounds, Math.max(8, 2 * count));
        }
        System.arraycopy(bounds, at, bounds, at + 2, count - at);
        bounds[at] = start;
        bounds[at + 1] = end;
        count += 2;
    }
}
