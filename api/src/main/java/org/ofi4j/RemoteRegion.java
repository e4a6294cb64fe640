package org.ofi4j;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;
import org.ofi4j.internal.Checks;
import org.ofi4j.internal.Encoding;
import org.ofi4j.internal.core.RegionDescriptor;

/**
 * A peer's {@link Region}: a value that lets its holder write or read it.
 *
 * <p>Its 28 bytes are {@code 'o'}, {@code 'R'}, the version 1, the rights (1 read, 2 write), and then key, base address
 * and size as little-endian 64-bit numbers. The byte of the rights also says that the region is device memory (4), and
 * that its owner's EFA provider emulates reads (8) or writes (16). Threads: it is immutable.
 */
public final class RemoteRegion {
    /** The length of {@link #toBytes()}. */
    public static final int BYTES = 28;

    final RegionDescriptor core;

    RemoteRegion(RegionDescriptor core) {
        this.core = core;
    }

    static @Nullable RegionDescriptor coreOf(@Nullable RemoteRegion region) {
        return region == null ? null : region.core;
    }

    /**
     * The descriptor that {@link #toBytes()} gave these bytes for.
     *
     * @throws IllegalArgumentException if they are anything else
     */
    public static RemoteRegion fromBytes(byte[] bytes) {
        return Encoding.REMOTE_REGION.whole(bytes, RemoteRegion::readFrom);
    }

    /** Reads a descriptor at the buffer's position and moves past it. On failure the position stays. */
    public static RemoteRegion readFrom(ByteBuffer buffer) {
        ByteBuffer in = Encoding.REMOTE_REGION.open(buffer, BYTES);
        int rights = Checks.inRange("a region descriptor's rights", in.get(), 0, RegionDescriptor.ALL_BITS);
        RemoteRegion region = new RemoteRegion(new RegionDescriptor(in.getLong(), in.getLong(), in.getLong(), rights));
        if (region.size() < 0) {
            throw new IllegalArgumentException("a region descriptor's size must be at least 0, not " + region.size());
        }
        buffer.position(buffer.position() + BYTES);
        return region;
    }

    /** Its bytes. */
    public byte[] toBytes() {
        return Encoding.REMOTE_REGION
                .create(BYTES)
                .put((byte) core.rights())
                .putLong(core.key())
                .putLong(core.address())
                .putLong(size())
                .array();
    }

    /** Writes its bytes at the buffer's position and moves past them. */
    public void writeTo(ByteBuffer buffer) {
        buffer.put(toBytes());
    }

    /** The region's size in bytes. */
    public long size() {
        return core.sizeBytes();
    }

    /** Whether its owner granted this right. */
    public boolean allows(Access access) {
        return core.allows(access);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof RemoteRegion that && core.equals(that.core);
    }

    @Override
    public int hashCode() {
        return core.hashCode();
    }

    /** Leaves out the key, which grants access. */
    @Override
    public String toString() {
        return "remote region of " + size() + " bytes";
    }
}
