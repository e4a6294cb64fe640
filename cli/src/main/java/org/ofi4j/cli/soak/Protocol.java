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
 * stretch of a pattern that every process has, and the data says which stretch. A reply repeats the request's data.
 */
final class Protocol {
    static final int KIB = 1 << 10;
    static final int MIB = 1 << 20;
    static final int LARGEST_BYTES = MIB + 128 * KIB;
    /** The bound on untagged messages, which all clients send into the same buffers. */
    static final int LONG_BYTES = 256 * KIB;

    private static final int STRETCHES = 4093;
    private static final int KIND_BITS = 2;
    private static final Kind[] KINDS = Kind.values();

    /** Nobody writes to it. */
    static final ByteBuffer PATTERN = randomBytes(LARGEST_BYTES + STRETCHES);

    enum Kind {
        /** The server checks the bytes and sends them back, tagged if the request was. */
        ECHO,
        /** The bytes are a key to the pattern. The server reads a stretch into the client's window, then replies. */
        FETCH,
        /** The client leaves, and gets no reply. */
        GOODBYE
    }

    private Protocol() {}

    static int data(Kind kind, int number) {
        return number << KIND_BITS | kind.ordinal();
    }

    static Kind kind(int data) {
        return KINDS[data & ((1 << KIND_BITS) - 1)];
    }

    /** Where in the pattern the bytes of the message with this data begin. */
    static int stretch(int data) {
        return Integer.remainderUnsigned(data * 31, STRETCHES);
    }

    static boolean holdsStretch(Region region, long offset, int length, int data) {
        return region.view(offset, length).equals(PATTERN.slice(stretch(data), length));
    }

    /** The tag of all tagged messages to and from a client. */
    static long tag(Address client) {
        return UUID.nameUUIDFromBytes(client.toBytes()).getMostSignificantBits() >>> 1;
    }

    static int largestUntagged(Capabilities offered) {
        return (int) Math.min(LONG_BYTES, offered.limit(Limit.MESSAGE_SIZE));
    }

    private static ByteBuffer randomBytes(int size) {
        byte[] bytes = new byte[size];
        new Random(1).nextBytes(bytes);
        return ByteBuffer.allocateDirect(size).put(0, bytes);
    }
}
