package org.ofi4j.stress.wire;

import java.nio.ByteBuffer;

/** A fuzzer's input, read as a series of choices. After its end every choice is the first. */
public final class Script {
    private final byte[] bytes;
    private int at;

    public Script(byte[] bytes) {
        this.bytes = bytes;
    }

    public boolean hasMore() {
        return at < bytes.length;
    }

    /** A number below a bound of at most 256. */
    public int below(int bound) {
        return hasMore() ? Byte.toUnsignedInt(bytes[at++]) % bound : 0;
    }

    public boolean oneIn(int odds) {
        return below(odds) == odds - 1;
    }

    public long pick(long... choices) {
        return choices[below(choices.length)];
    }

    /** In one call of so many, changes up to three of the bytes before the buffer's position. */
    void damage(ByteBuffer buffer, int odds) {
        for (int left = oneIn(odds) ? 1 + below(3) : 0; left > 0; left--) {
            int index = below(256) % buffer.position();
            buffer.put(index, (byte) (buffer.get(index) ^ below(256)));
        }
    }
}
