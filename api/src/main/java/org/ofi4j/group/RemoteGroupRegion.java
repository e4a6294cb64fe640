package org.ofi4j.group;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Access;
import org.ofi4j.RemoteRegion;
import org.ofi4j.internal.Encoding;

/**
 * The descriptor of a peer's {@link GroupRegion}: a value that lets its holder write or read it through any of that
 * peer's adapters.
 *
 * <p>Its bytes are {@code 'o'}, {@code 'D'}, the version 1, the number of adapters, the owning group's little-endian
 * 64-bit id, the length of the fabric's name, that name in ASCII, and a {@link RemoteRegion} for each adapter. Threads:
 * it is immutable.
 */
public final class RemoteGroupRegion {
    final GroupIdentity owner;
    final List<RemoteRegion> byAdapter;

    RemoteGroupRegion(GroupIdentity owner, List<RemoteRegion> byAdapter) {
        this.owner = owner;
        this.byAdapter = byAdapter;
    }

    /**
     * The descriptor that {@link #toBytes()} gave these bytes for.
     *
     * @throws IllegalArgumentException if they are anything else
     */
    public static RemoteGroupRegion fromBytes(byte[] bytes) {
        return Encoding.GROUP_REGION.whole(bytes, RemoteGroupRegion::readFrom);
    }

    private static RemoteGroupRegion readFrom(ByteBuffer buffer) {
        GroupIdentity owner = GroupIdentity.readFrom(Encoding.GROUP_REGION, buffer);
        Stream<RemoteRegion> parts = Stream.generate(() -> RemoteRegion.readFrom(buffer));
        RemoteGroupRegion region =
                new RemoteGroupRegion(owner, parts.limit(owner.adapters()).toList());
        if (region.byAdapter.stream().anyMatch(part -> part.size() != region.size())) {
            throw new IllegalArgumentException("the adapters of a group's descriptor differ in the region's size");
        }
        return region;
    }

    /** Its bytes. */
    public byte[] toBytes() {
        return owner.toBytes(
                Encoding.GROUP_REGION,
                byAdapter.stream().map(RemoteRegion::toBytes).toList());
    }

    /** The region's size in bytes. */
    public long size() {
        return byAdapter.get(0).size();
    }

    /** Whether its owner granted this right. */
    public boolean allows(Access access) {
        return byAdapter.stream().allMatch(part -> part.allows(access));
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof RemoteGroupRegion that && owner.equals(that.owner) && byAdapter.equals(that.byAdapter);
    }

    @Override
    public int hashCode() {
        return byAdapter.hashCode();
    }

    /** Leaves out the keys, which grant access. */
    @Override
    public String toString() {
        return "remote region of " + size() + " bytes in " + owner;
    }
}
