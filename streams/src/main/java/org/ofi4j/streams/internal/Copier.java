package org.ofi4j.streams.internal;

import java.nio.ByteBuffer;

/** The program's side of a read or a write. It is called under the multiplexer's lock, and may only copy. */
public interface Copier {
    /** Moves the program's next bytes to or from a range of the stream's buffer, and leaves its limit as it was. */
    void copy(ByteBuffer buffer, int index, int length);

    /** Takes from what remains of a buffer, and moves its position. */
    static Copier from(ByteBuffer source) {
        return (buffer, index, length) -> {
            buffer.put(index, source, source.position(), length);
            source.position(source.position() + length);
        };
    }

    /** Fills what remains of a buffer, and moves its position. */
    static Copier into(ByteBuffer target) {
        return (buffer, index, length) -> {
            target.put(target.position(), buffer, index, length);
            target.position(target.position() + length);
        };
    }
}
