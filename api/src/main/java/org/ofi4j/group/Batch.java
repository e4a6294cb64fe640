package org.ofi4j.group;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicInteger;
import org.ofi4j.Access;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.internal.Checks;

/**
 * A list of ranges and pages to write to one peer or read from it, for {@link DomainGroup#submit}. They move in any
 * order, so none should overlap the destination of another.
 *
 * <p>A call that throws adds nothing. A range outside its region throws {@link IndexOutOfBoundsException}, a missing
 * right {@link FabricException} with EACCES, and more than {@link #MAX_ENTRIES} one with EMSGSIZE.
 *
 * <p>It can be submitted again and again, and keeps its memory through {@link #clear()}. While one of its transfers has
 * not ended, a change throws {@link IllegalStateException}. Threads: one at a time.
 */
public final class Batch {
    /** The most pages and ranges in one batch. Each takes 28 bytes of heap. */
    public static final int MAX_ENTRIES = 1 << 22;

    /** A direction and two regions, which consecutive entries share. */
    record Regions(boolean writes, GroupRegion local, RemoteGroupRegion remote) {}

    final List<Regions> regions = new ArrayList<>();
    /** Its transfers that have not ended. */
    final AtomicInteger transfers = new AtomicInteger();

    /* The entries, none of which is empty. */
    int[] regionIndexes = {};
    long[] localOffsets = {};
    long[] remoteOffsets = {};
    long[] lengths = {};
    int entries;

    long bytes;
    OptionalLong notice = OptionalLong.empty();

    /** An empty batch. */
    public Batch() {}

    /** Adds a write of a range to the offset {@code at} of a peer's region. */
    public Batch write(GroupRegion from, long offset, long length, RemoteGroupRegion target, long at) {
        return addRange(true, from, offset, length, target, at);
    }

    /** Adds a read of a range from the offset {@code at} of a peer's region. */
    public Batch read(GroupRegion into, long offset, long length, RemoteGroupRegion source, long at) {
        return addRange(false, into, offset, length, source, at);
    }

    /**
     * Adds a write of each page {@code pages[i]} to the page {@code targetPages[i]} of a peer's region. Page n of a
     * region starts at the offset n × {@code pageBytes}. It keeps neither array.
     */
    public Batch writePages(GroupRegion from, int[] pages, RemoteGroupRegion target, int[] targetPages, int pageBytes) {
        return addPages(true, from, pages, target, targetPages, pageBytes);
    }

    /** Adds a read into each page {@code pages[i]} from the page {@code sourcePages[i]}, as {@link #writePages}. */
    public Batch readPages(GroupRegion into, int[] pages, RemoteGroupRegion source, int[] sourcePages, int pageBytes) {
        return addPages(false, into, pages, source, sourcePages, pageBytes);
    }

    /** Gives the peer one {@link Notice} with this value, once all of the batch is done. By default it gets none. */
    public Batch notice(long value) {
        requireIdle();
        notice = OptionalLong.of(value);
        return this;
    }

    /** Forgets its entries and its notice. */
    public Batch clear() {
        requireIdle();
        regions.clear();
        entries = 0;
        bytes = 0;
        notice = OptionalLong.empty();
        return this;
    }

    /** How many bytes it moves. */
    public long bytes() {
        return bytes;
    }

    @Override
    public String toString() {
        return "batch of " + bytes + " bytes in " + entries + " pages and ranges";
    }

    private Batch addRange(
            boolean writes, GroupRegion local, long offset, long length, RemoteGroupRegion remote, long at) {
        Checks.within("region", offset, length, local.size());
        Checks.within("remote region", at, length, remote.size());
        int index = prepare(writes, local, remote, length == 0 ? 0 : 1);
        if (length > 0) {
            add(index, offset, at, length);
        }
        return this;
    }

    private Batch addPages(
            boolean writes,
            GroupRegion local,
            int[] pages,
            RemoteGroupRegion remote,
            int[] remotePages,
            int pageBytes) {
        Checks.inRange("the size of a page", pageBytes, 1, Integer.MAX_VALUE);
        if (pages.length != remotePages.length) {
            throw new IllegalArgumentException(
                    "each page needs a remote one, but the lists have " + pages.length + " and " + remotePages.length);
        }
        checkPages("region", pages, pageBytes, local.size());
        checkPages("remote region", remotePages, pageBytes, remote.size());
        int index = prepare(writes, local, remote, pages.length);
        for (int i = 0; i < pages.length; i++) {
            add(index, (long) pages[i] * pageBytes, (long) remotePages[i] * pageBytes, pageBytes);
        }
        return this;
    }

    private static void checkPages(String what, int[] pages, int pageBytes, long regionBytes) {
        long count = regionBytes / pageBytes;
        for (int i = 0; i < pages.length; i++) {
            if (pages[i] < 0 || pages[i] >= count) {
                throw new IndexOutOfBoundsException(
                        "page " + pages[i] + ", at index " + i + " of its list, lies outside" + " the " + what + " of "
                                + count + " pages of " + pageBytes + " bytes");
            }
        }
    }

    /** Makes the last checks, and room for more entries. It returns the index of their regions. */
    private int prepare(boolean writes, GroupRegion local, RemoteGroupRegion remote, int more) {
        requireIdle();
        Regions last = regions.isEmpty() ? null : regions.get(regions.size() - 1);
        boolean same = last != null && last.writes == writes && last.local.equals(local) && last.remote.equals(remote);
        if (more > MAX_ENTRIES - entries || (!same && regions.size() == MAX_ENTRIES)) {
            throw new FabricException(
                    ErrorCode.EMSGSIZE, "a batch has at most " + MAX_ENTRIES + " pages and ranges: submit several");
        }
        if (entries + more > lengths.length) {
            grow(Math.min(MAX_ENTRIES, Math.max(entries + more, 2 * lengths.length)));
        }
        if (!same) {
            checkRights(writes, local, remote);
            regions.add(new Regions(writes, local, remote));
        }
        return regions.size() - 1;
    }

    private static void checkRights(boolean writes, GroupRegion local, RemoteGroupRegion remote) {
        Access right = writes ? Access.REMOTE_WRITE : Access.REMOTE_READ;
        if (!remote.allows(right)) {
            throw new FabricException(ErrorCode.EACCES, "the remote region's owner did not register it with " + right);
        }
        if (!writes && local.readOnly) {
            throw new IllegalArgumentException("a read-only region cannot be filled by a read");
        }
    }

    private void grow(int capacity) {
        regionIndexes = Arrays.copyOf(regionIndexes, capacity);
        localOffsets = Arrays.copyOf(localOffsets, capacity);
        remoteOffsets = Arrays.copyOf(remoteOffsets, capacity);
        lengths = Arrays.copyOf(lengths, capacity);
    }

    private void add(int regionIndex, long offset, long at, long length) {
        regionIndexes[entries] = regionIndex;
        localOffsets[entries] = offset;
        remoteOffsets[entries] = at;
        lengths[entries++] = length;
        bytes += length;
    }

    private void requireIdle() {
        if (transfers.get() > 0) {
            throw new IllegalStateException("the batch is under way: wait for its transfer to end, or make another");
        }
    }
}
