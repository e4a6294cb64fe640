package org.ofi4j.emulation.device;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;
import org.ofi4j.emulation.link.LinkAddress;

/**
 * A device's identity: where it listens, and which of the devices that ever listened there it is.
 *
 * @param address its listener
 * @param incarnation drawn at random when it starts
 */
public record Gid(LinkAddress address, long incarnation) implements Comparable<Gid> {
    public static final int BYTES = 16;

    private static final long PREFIX = 0xfe80;

    /** The GID at an index of a little-endian buffer, or null if those bytes are no emulated device's. */
    public static @Nullable Gid read(ByteBuffer from, int at) {
        long high = Long.reverseBytes(from.getLong(at));
        LinkAddress address = new LinkAddress((int) (high >>> 16), (int) high & 0xffff);
        boolean valid = high >>> 48 == PREFIX && address.ipv4() != 0 && address.port() != 0;
        return valid ? new Gid(address, Long.reverseBytes(from.getLong(at + Long.BYTES))) : null;
    }

    /** Writes it at an index of a little-endian buffer. */
    public void write(ByteBuffer into, int at) {
        into.putLong(at, Long.reverseBytes(high())).putLong(at + Long.BYTES, Long.reverseBytes(incarnation));
    }

    private long high() {
        return PREFIX << 48 | Integer.toUnsignedLong(address.ipv4()) << 16 | address.port();
    }

    @Override
    public int compareTo(Gid other) {
        int order = Long.compareUnsigned(high(), other.high());
        return order != 0 ? order : Long.compareUnsigned(incarnation, other.incarnation);
    }
}
