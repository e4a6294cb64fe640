package org.ofi4j.cli.soak;

import java.nio.ByteBuffer;
import java.util.Random;
import java.util.UUID;
import org.ofi4j.Address;
import org.ofi4j.Capabilities;
import org.ofi4j.Limit;
import org.ofi4j.Region;

/**
 * What the server and its clients agree on. A message's 32 bits of data hold its kind and its number. Its bytes are a
 * part of a pattern that every process has, and the data says which part. A reply repeats the request's data.
 */
final class SoakProtocol {
    static final int KIB = 1 << 10;
    static final int MIB = 1 << 20;
    static final int MAX_BYTES = MIB + 128 * KIB;
    /** The bound on untagged messages, which all clients send into the same buffers. */
    static final int LONG_BYTES = 256 * KIB;

    private static final int OFFSETS = 4093;
    private static final int KIND_BITS = 2;
    private static final Kind[] KINDS = Kind.values();

    /** Nobody writes to it. */
    static final ByteBuffer PATTERN = randomBytes(MAX_BYTES + OFFSETS);

    enum Kind {
        /** The server checks the bytes and sends them back, tagged if the request was. */
        ECHO,
        /** The bytes are a key to the pattern. The server reads a part of it into the client's window, then replies. */
        FETCH,
        /** The client leaves, and gets no reply. */
        GOODBYE
    }

    private SoakProtocol() {}

    static int data(Kind kind, int number) {
        return number << KIND_BITS | kind.ordinal();
    }

    static Kind kind(int data) {
        return KINDS[data & ((1 << KIND_BITS) - 1)];
    }

    /** Where in the pattern the bytes of the message with this data begin. */
    static int patternOffset(int data) {
        return Integer.remainderUnsigned(data * 31, OFFSETS);
    }

    static boolean holdsPattern(Region region, long offset, int length, int data) {
        return region.view(offset, length).equals(PATTERN.slice(patternOffset(data), length));
    }

    /** The tag of all tagged messages to and from a client. */
    static long tag(Address client) {
        return UUID.nameUUIDFromBytes(client.toBytes()).getMostSignificantBits() >>> 1;
    }

    static int maxUntaggedBytes(Capabilities offered) {
        return (int) Math.min(LONG_BYTES, offered.limit(Limit.MESSAGE_SIZE));
    }

    private static ByteBuffer randomBytes(int size) {
        byte[] bytes = new byte[size];
        new Random(1).nextBytes(bytes);
        return ByteBuffer.allocateDirect(size).put(0, bytes);
    }
}
