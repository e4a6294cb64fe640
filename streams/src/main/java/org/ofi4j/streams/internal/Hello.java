package org.ofi4j.streams.internal;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.ofi4j.Acceptor.Greeting;
import org.ofi4j.Address;

/** What each side of a new stream tells the other. Its payload is 'o', 'S', the version, and the three numbers. */
record Hello(Address address, int stream, long token, int windowBytes) {
    private static final byte VERSION = 1;
    private static final int MARK_BYTES = 3;
    private static final int BYTES = MARK_BYTES + Integer.BYTES + Long.BYTES + Integer.BYTES;

    /** Throws {@link IllegalArgumentException} if the greeting is not that of a stream of this version. */
    static Hello of(Greeting greeting) {
        ByteBuffer in = greeting.payload().order(ByteOrder.LITTLE_ENDIAN);
        if (in.remaining() < MARK_BYTES || in.get() != 'o' || in.get() != 'S') {
            throw new IllegalArgumentException("the greeting is not that of an ofi4j stream");
        }
        int version = Byte.toUnsignedInt(in.get());
        if (version != VERSION) {
            throw new IllegalArgumentException(
                    "the greeting is for streams of version " + version + ", and its reader has version " + VERSION);
        }
        if (in.limit() != BYTES) {
            throw new IllegalArgumentException("a stream's greeting has " + BYTES + " bytes, not " + in.limit());
        }
        Hello hello = new Hello(greeting.address(), in.getInt(), in.getLong(), in.getInt());
        if (hello.windowBytes < Buffering.MIN_BYTES || hello.windowBytes > Buffering.MAX_BYTES) {
            throw new IllegalArgumentException("a stream cannot have a window of " + hello.windowBytes + " bytes");
        }
        return hello;
    }

    Greeting toGreeting() {
        ByteBuffer out = ByteBuffer.allocate(BYTES).order(ByteOrder.LITTLE_ENDIAN);
        out.put((byte) 'o').put((byte) 'S').put(VERSION);
        return new Greeting(
                address, out.putInt(stream).putLong(token).putInt(windowBytes).flip());
    }

    /** Leaves out the secret. */
    @Override
    public String toString() {
        return "stream " + stream + " at " + address;
    }
}
