package org.ofi4j.emulation.device;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** A few ranges of regions, seen as one run of bytes. */
public final class Segments {
    private final Range first = new Range();
    private int count;
    private long length;

    /** One that is out of use keeps its region, which is likely the next, and is small once it has closed. */
    private static final class Range {
        @Nullable
        MemoryRegion region;

        long offset;
        long length;
        private @Nullable Range next;

        MemoryRegion region() {
            return requireNonNull(region);
        }

        void get(ByteBuffer into, int index) {
            region().memory().get(offset, into, index, (int) length);
        }

        Range next() {
            if (next == null) {
                next = new Range();
            }
            return next;
        }
    }

    public Segments clear() {
        count = 0;
        length = 0;
        return this;
    }

    /** Appends a range, unless it is empty. */
    public Segments add(MemoryRegion region, long offset, long bytes) {
        if (bytes > 0) {
            Range range = range(count++);
            if (range.region != region) {
                range.region = region;
            }
            range.offset = offset;
            range.length = bytes;
            length += bytes;
        }
        return this;
    }

    private Range range(int index) {
        Range range = first;
        if (index > 0) {
            range = range.next();
            for (int i = 1; i < index; i++) {
                range = range.next();
            }
        }
        return range;
    }

    /** Appends {@code bytes} of another run, from its position {@code from}. */
    public Segments add(Segments other, long from, long bytes) {
        for (int i = 0; i < other.count && bytes > 0; i++) {
            Range range = other.range(i);
            long step = Math.min(bytes, range.length - from);
            if (step > 0) {
                add(range.region(), range.offset + from, step);
                bytes -= step;
            }
            from = Math.max(0, from - range.length);
        }
        return this;
    }

    /** Adds a frame's payload. Only a run of one range is cut into fragments, so only there is {@code from} not 0. */
    void addTo(FrameWriter out, long from, int bytes) {
        for (int i = 0; i < count; i++) {
            Range range = range(i);
            out.add(range.region(), range.offset + from, (int) Math.min(bytes, range.length));
        }
    }

    public int count() {
        return count;
    }

    /** The sum of their lengths. */
    public long length() {
        return length;
    }

    public MemoryRegion region(int index) {
        return range(index).region();
    }

    /** Where a range starts in its region. */
    public long offset(int index) {
        return range(index).offset;
    }

    public long length(int index) {
        return range(index).length;
    }

    public boolean isLive() {
        // Nearly all runs are one range, or a header and one range, and a loop costs more than their checks.
        if (count <= 2) {
            return count == 0
                    || (first.region().isLive()
                            && (count == 1 || first.next().region().isLive()));
        }
        for (int i = 0; i < count; i++) {
            if (!region(i).isLive()) {
                return false;
            }
        }
        return true;
    }

    /** Changes the {@linkplain MemoryRegion#pin pins} of all its regions. */
    public void pin(int change) {
        for (int i = 0; i < count; i++) {
            region(i).pin(change);
        }
    }

    /** Copies bytes from a buffer to its position {@code at}. What does not fit is dropped. */
    public void put(long at, ByteBuffer from, int index, int bytes) {
        if (count > 0 && bytes > 0 && at + bytes <= first.length) {
            first.region().memory().put(first.offset + at, from, index, bytes);
        } else {
            copy(at, from, index, bytes, true);
        }
    }

    /** Copies bytes from its position {@code at} to a buffer. */
    public void get(long at, ByteBuffer into, int index, int bytes) {
        copy(at, into, index, bytes, false);
    }

    /** Copies its ranges to a buffer, but for the first if that is there already. */
    void getAll(ByteBuffer into, int index, boolean skipFirst) {
        if (count > 2) {
            get(0, into, index, (int) length);
            return;
        }
        if (!skipFirst) {
            first.get(into, index);
        }
        if (count == 2) {
            first.next().get(into, index + (int) first.length);
        }
    }

    private void copy(long at, ByteBuffer buffer, int index, int bytes, boolean inwards) {
        for (int i = 0; i < count && bytes > 0; i++) {
            Range range = range(i);
            if (at >= range.length) {
                at -= range.length;
                continue;
            }
            int step = (int) Math.min(bytes, range.length - at);
            if (inwards) {
                range.region().memory().put(range.offset + at, buffer, index, step);
            } else {
                range.region().memory().get(range.offset + at, buffer, index, step);
            }
            index += step;
            bytes -= step;
            at = 0;
        }
    }
}
