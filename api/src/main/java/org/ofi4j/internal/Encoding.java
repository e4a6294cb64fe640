package org.ofi4j.internal;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.function.Function;

/** The first three bytes of each serialised value: {@code 'o'}, a letter for its type, and the format's version. */
public enum Encoding {
    ADDRESS('A', "an address"),
    REMOTE_REGION('R', "a region descriptor"),
    BOOTSTRAP('B', "a bootstrap frame"),
    GROUP_ADDRESS('G', "a group's address"),
    GROUP_REGION('D', "a group's region descriptor"),
    GROUP_MESSAGE('M', "a group's message");

    private static final byte VERSION = 1;

    private final byte letter;
    private final String noun;

    Encoding(char letter, String noun) {
        this.letter = (byte) letter;
        this.noun = noun;
    }

    /** A little-endian buffer with the three bytes written. */
    public ByteBuffer create(int size) {
        return ByteBuffer.allocate(size)
                .order(ByteOrder.LITTLE_ENDIAN)
                .put((byte) 'o')
                .put(letter)
                .put(VERSION);
    }

    /** A little-endian slice of at least {@code size} bytes, with the three bytes checked and passed. */
    public ByteBuffer open(ByteBuffer buffer, int size) {
        requireSize(buffer, 3);
        ByteBuffer in = buffer.slice().order(ByteOrder.LITTLE_ENDIAN);
        if (in.get() != 'o' || in.get() != letter) {
            throw new IllegalArgumentException("these bytes are not " + noun + ": they lack its two-byte mark");
        }
        int version = Byte.toUnsignedInt(in.get());
        if (version != VERSION) {
            throw new IllegalArgumentException(
                    "this is " + noun + " of version " + version + ", but this ofi4j reads version " + VERSION);
        }
        requireSize(buffer, size);
        return in;
    }

    public void requireSize(ByteBuffer buffer, int size) {
        if (buffer.remaining() < size) {
            throw new IllegalArgumentException(
                    noun + " is cut short: " + buffer.remaining() + " bytes, where " + size + " are needed");
        }
    }

    /** Reads a value that must fill the array. */
    public <T> T whole(byte[] bytes, Function<ByteBuffer, T> reader) {
        ByteBuffer buffer = ByteBuffer.wrap(bytes);
        T value = reader.apply(buffer);
        if (buffer.hasRemaining()) {
            throw new IllegalArgumentException(buffer.remaining() + " stray bytes follow " + noun);
        }
        return value;
    }
}
