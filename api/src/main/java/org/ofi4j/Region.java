package org.ofi4j;

import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.ofi4j.internal.Checks;
import org.ofi4j.internal.core.RegionCore;
import org.ofi4j.spi.Memory;

/**
 * Memory that is registered with a {@link Domain}, so that operations can use it.
 *
 * <p>Threads: any. Bytes under an outstanding operation belong to that operation until its completion.
 */
public final class Region implements AutoCloseable {
    final RegionCore core;

    Region(RegionCore core) {
        this.core = core;
    }

    static @Nullable RegionCore coreOf(@Nullable Region region) {
        return region == null ? null : region.core;
    }

    /** Its size in bytes. */
    public long size() {
        return core.sizeBytes;
    }

    /** Whether it is {@link DeviceMemory}. If so, each {@code view}, {@code get} and {@code put} gives EOPNOTSUPP. */
    public boolean isDeviceMemory() {
        return core.onDevice;
    }

    /**
     * A buffer over some of its bytes. It stays harmless after the close, but memory from {@link Domain#allocate} may
     * lose its content at the release. In a region above 2 GiB, one view spans at most 1 GiB.
     */
    public ByteBuffer view(long offset, int length) {
        return core.range(offset, length).view(offset, length);
    }

    /** The byte at an offset. */
    public byte get(long offset) {
        Memory bytes = core.range(offset, 1);
        return bytes.window(offset).get(bytes.index(offset));
    }

    /** Fills an array from an offset. */
    public void get(long offset, byte[] into) {
        get(offset, into, 0, into.length);
    }

    /** Copies {@code length} bytes from an offset to {@code into[at]}. */
    public void get(long offset, byte[] into, int at, int length) {
        Checks.within("array", at, length, into.length);
        core.range(offset, length).get(offset, into, at, length);
    }

    /** Fills what remains of a buffer from an offset, and moves its position to its limit. */
    public void get(long offset, ByteBuffer into) {
        int length = into.remaining();
        core.range(offset, length).get(offset, into, into.position(), length);
        into.position(into.limit());
    }

    /** Sets the byte at an offset. */
    public void put(long offset, byte value) {
        Memory bytes = core.range(offset, 1);
        bytes.window(offset).put(bytes.index(offset), value);
    }

    /** Copies an array to an offset. */
    public void put(long offset, byte[] from) {
        put(offset, from, 0, from.length);
    }

    /** Copies {@code length} bytes from {@code from[at]} to an offset. */
    public void put(long offset, byte[] from, int at, int length) {
        Checks.within("array", at, length, from.length);
        core.range(offset, length).put(offset, from, at, length);
    }

    /** Copies what remains of a buffer to an offset, and moves its position to its limit. */
    public void put(long offset, ByteBuffer from) {
        int length = from.remaining();
        core.range(offset, length).put(offset, from, from.position(), length);
        from.position(from.limit());
    }

    /**
     * The descriptor that peers need to write or read it, with those of its rights that this target can serve. On EFA,
     * whoever holds it can read the region.
     */
    public RemoteRegion export() {
        return new RemoteRegion(core.export());
    }

    /**
     * Closes it, and aborts what the target can abort: see {@link Capabilities#closeAbortsTransmits()} and {@link
     * Capabilities#closeAbortsRemoteAccess()}. An aborted write may have landed in part. A posted receive is never
     * aborted, and while one uses the region, neither are its transmits. It never waits for a peer, never fails, and
     * may be repeated.
     */
    @Override
    public void close() {
        core.close();
    }

    /**
     * Whether it is closed and nothing can touch the bytes through it any more. What its close could not abort ends
     * when that operation's completion is polled, or when its endpoint closes.
     */
    public boolean isReleased() {
        return core.isReleased();
    }

    /**
     * A new future that completes once it {@linkplain #isReleased() is released}, and never fails. It does not close
     * the region, and polls no queue.
     *
     * <p>Its stages run without any lock: on a thread of the domain's {@link Scheduler}, where they must not
     * block, or on the thread that closes the domain. In a simulation, waiting for it lets the simulation run.
     */
    public CompletableFuture<Void> whenReleased() {
        return core.whenReleased();
    }

    @Override
    public String toString() {
        return (core.isOpen() ? "region of " : "closed region of ") + size() + " bytes"
                + (isDeviceMemory() ? " of device memory" : "");
    }
}
