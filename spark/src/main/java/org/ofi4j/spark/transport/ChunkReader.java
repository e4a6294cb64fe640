package org.ofi4j.spark.transport;

import io.netty.buffer.ByteBuf;
import java.io.IOException;

/** Cuts what a {@link ChunkWriter} wrote into blocks again. Threads: one at a time. */
final class ChunkReader {
    private final BlockSink sink;
    private int missingBlocks;
    /** Of the current block. It is 0 where a length comes next. */
    private long missingBytes;

    ChunkReader(BlockSink sink, int blocks) {
        this.sink = sink;
        missingBlocks = blocks;
    }

    boolean isDone() {
        return missingBlocks == 0;
    }

    /** Passes the next chunk to the sink, and releases it. */
    void consume(ByteBuf chunk) throws IOException {
        try {
            while (chunk.isReadable() && !isDone()) {
                if (missingBytes == 0) {
                    missingBytes = chunk.readLong();
                }
                int lengthBytes = (int) Math.min(missingBytes, chunk.readableBytes());
                missingBytes -= lengthBytes;
                sink.accept(chunk.readSlice(lengthBytes), missingBytes == 0);
                missingBlocks -= missingBytes == 0 ? 1 : 0;
            }
        } finally {
            chunk.release();
        }
    }
}
