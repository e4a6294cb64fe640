package org.ofi4j.emulation.device;

import java.nio.ByteBuffer;
import org.ofi4j.emulation.link.Connection;
import org.ofi4j.emulation.link.GatherList;

/** A device's connection to itself: what is written can be read back. */
final class LoopbackConnection extends Connection {
    private final ByteBuffer bytes = ByteBuffer.allocateDirect(256 * 1024);
    private int start;
    private int end;

    boolean hasBytes() {
        return start < end;
    }

    @Override
    public int read(ByteBuffer into, int offset, int length) {
        int count = Math.min(length, end - start);
        into.put(offset, bytes, start, count);
        start += count;
        if (start == end) {
            start = 0;
            end = 0;
        }
        return count;
    }

    @Override
    public int write(GatherList pieces) {
        int before = end;
        for (int i = 0; i < pieces.count(); i++) {
            int count = Math.min(pieces.length(i), bytes.capacity() - end);
            bytes.put(end, pieces.buffer(i), pieces.offset(i), count);
            end += count;
        }
        return end - before;
    }

    @Override
    public void close() {
        start = end;
    }
}
