package org.ofi4j.group;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Address;
import org.ofi4j.internal.Encoding;

/**
 * Where a {@link DomainGroup} is: a value to hand to its peers by any means.
 *
 * <p>Its bytes are {@code 'o'}, {@code 'G'}, the version 1, the number of adapters, the group's little-endian 64-bit
 * id, the length of the fabric's name, that name in ASCII, and an {@link Address} for each adapter. Threads: it is
 * immutable.
 */
public final class GroupAddress {
    final GroupIdentity identity;
    final List<Address> adapters;

    GroupAddress(GroupIdentity identity, List<Address> adapters) {
        this.identity = identity;
        this.adapters = adapters;
    }

    /**
     * The address that {@link #toBytes()} gave these bytes for.
     *
     * @throws IllegalArgumentException if they are anything else
     */
    public static GroupAddress fromBytes(byte[] bytes) {
        return Encoding.GROUP_ADDRESS.whole(bytes, GroupAddress::readFrom);
    }

    private static GroupAddress readFrom(ByteBuffer buffer) {
        GroupIdentity identity = GroupIdentity.readFrom(Encoding.GROUP_ADDRESS, buffer);
        Stream<Address> addresses = Stream.generate(() -> Address.readFrom(buffer));
        return new GroupAddress(identity, addresses.limit(identity.adapters()).toList());
    }

    /** Its bytes. */
    public byte[] toBytes() {
        return identity.toBytes(
                Encoding.GROUP_ADDRESS, adapters.stream().map(Address::toBytes).toList());
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof GroupAddress that && identity.equals(that.identity) && adapters.equals(that.adapters);
    }

    @Override
    public int hashCode() {
        return identity.hashCode();
    }

    @Override
    public String toString() {
        return identity.toString();
    }
}
