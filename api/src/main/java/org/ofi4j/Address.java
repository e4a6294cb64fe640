package org.ofi4j;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/**
 * Where an {@link Endpoint} is: a value to hand to its peers by any means.
 *
 * <p>Its bytes are {@code 'o'}, {@code 'A'}, the version 1, the length of the fabric's name, the length of the
 * provider's own address, that name in ASCII, and that address. Threads: it is immutable.
 */
public final class Address {
    private static final int HEADER = 5;
    private static final int LONGEST_PART = 255;

    private final String fabric;
    private final byte[] raw;

    Address(String fabric, byte[] raw) {
        Checks.inRange("the length of an address's fabric name", fabric.length(), 1, LONGEST_PART);
        Checks.inRange("the length of a provider's address", raw.length, 1, LONGEST_PART);
        if (!fabric.chars().allMatch(letter -> letter >= ' ' && letter <= '~')) {
            throw new IllegalArgumentException("an address's fabric name must be printable ASCII");
        }
        this.fabric = fabric;
        this.raw = raw.clone();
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
        ByteBuffer in = Encoding.ADDRESS.open(buffer, HEADER);
        byte[] name = new byte[Byte.toUnsignedInt(in.get())];
        byte[] raw = new byte[Byte.toUnsignedInt(in.get())];
        Encoding.ADDRESS.requireSize(buffer, HEADER + name.length + raw.length);
        in.get(name).get(raw);
        Address address = new Address(new String(name, StandardCharsets.ISO_8859_1), raw);
        buffer.position(buffer.position() + in.position());
        return address;
    }

    /** Its bytes, at most 515. */
    public byte[] toBytes() {
        return Encoding.ADDRESS
                .create(HEADER + fabric.length() + raw.length)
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

    String fabric() {
        return fabric;
    }

    byte[] raw() {
        return raw.clone();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Address that && fabric.equals(that.fabric) && Arrays.equals(raw, that.raw);
    }

    @Override
    public int hashCode() {
        return Arrays.hashCode(raw);
    }

    @Override
    public String toString() {
        return fabric + "://" + HexFormat.of().formatHex(raw);
    }
}
