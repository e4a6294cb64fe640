package org.ofi4j;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;
import org.ofi4j.internal.Encoding;
import org.ofi4j.internal.core.FabricAddress;

/**
 * Where an {@link Endpoint} is: a value to hand to its peers by any means.
 *
 * <p>Its bytes are {@code 'o'}, {@code 'A'}, the version 1, the length of the fabric's name, the length of the
 * provider's own address, that name in ASCII, and that address. Threads: it is immutable.
 */
public final class Address {
    private static final int HEADER_BYTES = 5;

    final FabricAddress core;

    Address(FabricAddress core) {
        this.core = core;
    }

    /**
     * The address that {@link #toBytes()} gave these bytes for.
     *
     * @throws IllegalArgumentException if they are anything else
     */
    public static Address fromBytes(byte[] bytes) {
        return Encoding.ADDRESS.whole(bytes, Address::readFrom);
    }

    /** Reads an address at the buffer's position and moves past it. On failure the position stays. */
    public static Address readFrom(ByteBuffer buffer) {
        ByteBuffer in = Encoding.ADDRESS.open(buffer, HEADER_BYTES);
        byte[] name = new byte[Byte.toUnsignedInt(in.get())];
        byte[] raw = new byte[Byte.toUnsignedInt(in.get())];
        Encoding.ADDRESS.requireSize(buffer, HEADER_BYTES + name.length + raw.length);
        in.get(name).get(raw);
        Address address = new Address(new FabricAddress(new String(name, StandardCharsets.ISO_8859_1), raw));
        buffer.position(buffer.position() + in.position());
        return address;
    }

    /** Its bytes, at most 515. */
    public byte[] toBytes() {
        String fabric = core.fabric;
        byte[] raw = core.raw();
        return Encoding.ADDRESS
                .create(HEADER_BYTES + fabric.length() + raw.length)
                .put((byte) fabric.length())
                .put((byte) raw.length)
                .put(fabric.getBytes(StandardCharsets.ISO_8859_1))
                .put(raw)
                .array();
    }

    /** Writes its bytes at the buffer's position and moves past them. */
    public void writeTo(ByteBuffer buffer) {
        buffer.put(toBytes());
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Address that && core.equals(that.core);
    }

    @Override
    public int hashCode() {
        return core.hashCode();
    }

    @Override
    public String toString() {
        return core.toString();
    }
}
