package org.ofi4j.emulation.device;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;
import org.ofi4j.spi.Request;

/** A few ranges of regions, seen as one run of bytes. */
public final class Segments {
    /** A packet's header, and the segments of a request. */
    private static final int MOST = Request.MOST_SEGMENTS + 1;

    private final @Nullable MemoryRegion[] regions = new MemoryRegion[MOST];
    private final long[] offsets = new long[MOST];
    private final long[] lengths = new long[MOST];
    private int count;
    private long length;

    /** Empties it. */
    public Segments clear() {
        while (count > 0) {
            regions[--count] = null;
        }
        length = 0;
        return this;
    }

    /** Appends a range, unless it is empty. */
    public Segments add(MemoryRegion region, long offset, long bytes) {
        if (bytes > 0) {
            regions[count] = region;
            offsets[count] = offset;
            lengths[count++] = bytes;
            length += bytes;
        }
        return this;
    }

    /** Appends {@code bytes} of another run, from its position {@code from}. */
    public Segments add(Segments other, long from, long bytes) {
        for (int i = 0; i < other.count && bytes > 0; i++) {
            long step = Math.min(bytes, other.lengths[i] - from);
            if (step > 0) {
                add(other.region(i), other.offsets[i] + from, step);
                bytes -= step;
            }
            from = Math.max(0, from - other.lengths[i]);
        }
        return this;
    }

    /** The number of ranges. */
    public int count() {
        return count;
    }

    /** The sum of their lengths. */
    public long length() {
        return length;
    }

    /** The region of a range. */
    public MemoryRegion region(int index) {
        return requireNonNull(regions[index]);
    }

    /** Where a range starts in its region. */
    public long offset(int index) {
        return offsets[index];
    }

    /** The length of a range. */
    public long length(int index) {
        return lengths[index];
    }

    /** Whether all its regions are still registered. */
    public boolean isLive() {
        for (int i = 0; i < count; i++) {
            if (!region(i).isLive()) {
                return false;
            }
        }
        return true;
    }

    /** Whether one of its ranges lies in a region. */
    public boolean uses(MemoryRegion region) {
        for (int i = 0; i < count; i++) {
            if (regions[i] == region) {
                return true;
            }
        }
        return false;
    }

    /** Copies bytes from a buffer to its position {@code at}. What does not fit is dropped. */
    public void put(long at, ByteBuffer from, int index, int bytes) {
        copy(at, from, index, bytes, true);
    }

    /** Copies bytes from its position {@code at} to a buffer. */
    public void get(long at, ByteBuffer into, int index, int bytes) {
        copy(at, into, index, bytes, false);
    }

    private void copy(long at, ByteBuffer buffer, int index, int bytes, boolean inwards) {
        for (int i = 0; i < count && bytes > 0; i++) {
            if (at >= lengths[i]) {
                at -= lengths[i];
                continue;
            }
            int step = (int) Math.min(bytes, lengths[i] - at);
            if (inwards) {
                region(i).memory().put(offsets[i] + at, buffer, index, step);
            } else {
                region(i).memory().get(offsets[i] + at, buffer, index, step);
            }
            index += step;
            bytes -= step;
            at = 0;
        }
    }
}
