package org.ofi4j.emulation.device;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** A few ranges of regions, seen as one run of bytes. It is its first range, and a run of the further ones. */
public final class Segments {
    /** It stays while the run is empty, since it is likely the next one, and is small once it has closed. */
    private @Nullable MemoryRegion region;

    private long offset;
    private long firstLength;
    private int count;
    private long length;
    private @Nullable Segments rest;

    public Segments clear() {
        count = 0;
        length = 0;
        firstLength = 0;
        return this;
    }

    /** Appends a range, unless it is empty. */
    public Segments add(MemoryRegion in, long from, long bytes) {
        if (bytes > 0) {
            if (count == 0) {
                if (region != in) {
                    region = in;
                }
                offset = from;
                firstLength = bytes;
            } else {
                rest = rest != null ? rest : new Segments();
                (count == 1 ? rest.clear() : rest).add(in, from, bytes);
            }
            count++;
            length += bytes;
        }
        return this;
    }

    /** Appends {@code bytes} of another run, from its position {@code from}. */
    public Segments add(Segments other, long from, long bytes) {
        for (int i = 0; i < other.count && bytes > 0; i++) {
            long step = Math.min(bytes, other.length(i) - from);
            if (step > 0) {
                add(other.region(i), other.offset(i) + from, step);
                bytes -= step;
            }
            from = Math.max(0, from - other.length(i));
        }
        return this;
    }

    /** Adds a frame's payload. Only a run of one range is cut into fragments, so only there is {@code from} not 0. */
    void addTo(FrameWriter out, long from, int bytes) {
        for (int i = 0; i < count; i++) {
            out.add(region(i), offset(i) + from, (int) Math.min(bytes, length(i)));
        }
    }

    public int count() {
        return count;
    }

    /** The sum of their lengths. */
    public long length() {
        return length;
    }

    public long length(int index) {
        return from(index).firstLength;
    }

    public MemoryRegion region(int index) {
        return requireNonNull(from(index).region);
    }

    /** Where a range starts in its region. */
    public long offset(int index) {
        return from(index).offset;
    }

    private Segments from(int index) {
        return index == 0 ? this : requireNonNull(rest).from(index - 1);
    }

    public boolean isLive() {
        return count == 0
                || (requireNonNull(region).isLive()
                        && (count == 1 || requireNonNull(rest).isLive()));
    }

    /** Changes the {@linkplain MemoryRegion#pin pins} of all its regions. */
    public void pin(int change) {
        for (int i = 0; i < count; i++) {
            region(i).pin(change);
        }
    }

    /** Copies bytes from a buffer to its position {@code at}. What does not fit is dropped. */
    public void put(long at, ByteBuffer from, int index, int bytes) {
        if (bytes > 0 && at + bytes <= firstLength) {
            requireNonNull(region).memory().put(offset + at, from, index, bytes);
        } else if (bytes > 0) {
            copy(at, from, index, bytes, true);
        }
    }

    /** Copies bytes from its position {@code at} to a buffer. */
    public void get(long at, ByteBuffer into, int index, int bytes) {
        copy(at, into, index, bytes, false);
    }

    private void copy(long at, ByteBuffer buffer, int index, int bytes, boolean inwards) {
        int step = (int) Math.max(0, Math.min(bytes, firstLength - at));
        if (step > 0 && inwards) {
            requireNonNull(region).memory().put(offset + at, buffer, index, step);
        } else if (step > 0) {
            requireNonNull(region).memory().get(offset + at, buffer, index, step);
        }
        if (count > 1 && step < bytes) {
            requireNonNull(rest).copy(Math.max(0, at - firstLength), buffer, index + step, bytes - step, inwards);
        }
    }
}
