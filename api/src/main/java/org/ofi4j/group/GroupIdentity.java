package org.ofi4j.group;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.ByteBuffer;
import java.util.List;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.internal.Checks;
import org.ofi4j.internal.Encoding;

/** What a group's address and its descriptors begin with: which group it is, how large, and on which fabric. */
record GroupIdentity(long id, int adapters, String fabric) {
    private static final int FIXED_BYTES = 13;

    GroupIdentity {
        Checks.inRange("the number of a group's adapters", adapters, 1, DomainGroup.MAX_ADAPTERS);
        if (!fabric.matches("[ -~]{1,255}")) {
            throw new IllegalArgumentException("a group's fabric name must be 1 to 255 letters of printable ASCII");
        }
    }

    /** Reads the start of a value, and moves past it. */
    static GroupIdentity readFrom(Encoding encoding, ByteBuffer buffer) {
        ByteBuffer in = encoding.open(buffer, FIXED_BYTES);
        int adapters = Byte.toUnsignedInt(in.get());
        long id = in.getLong();
        byte[] name = new byte[Byte.toUnsignedInt(in.get())];
        encoding.requireSize(buffer, FIXED_BYTES + name.length);
        in.get(name);
        buffer.position(buffer.position() + in.position());
        return new GroupIdentity(id, adapters, new String(name, ISO_8859_1));
    }

    /** The bytes of a value that has one part for each adapter. */
    @SuppressWarnings("ByteBufferBackingArray") // The encoding allocates the buffer.
    byte[] toBytes(Encoding encoding, List<byte[]> parts) {
        int partBytes = parts.stream().mapToInt(part -> part.length).sum();
        ByteBuffer out = encoding.create(FIXED_BYTES + fabric.length() + partBytes);
        out.put((byte) adapters).putLong(id).put((byte) fabric.length()).put(fabric.getBytes(ISO_8859_1));
        parts.forEach(out::put);
        return out.array();
    }

    void requireSameFabric(GroupIdentity other, String what) {
        if (!fabric.equals(other.fabric)) {
            throw new FabricException(
                    ErrorCode.EINVAL,
                    "a group on " + fabric + " cannot use " + what + " of the fabric " + other.fabric
                            + ": open the same fabric on both sides");
        }
    }

    @Override
    public String toString() {
        return "group " + Long.toHexString(id) + " of " + adapters + " on " + fabric;
    }
}
