package org.ofi4j.spark.transport;

import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Copies the blocks of one fetch from their files into chunks. Each block follows its length, and no length spans two
 * chunks. It holds no file open between chunks. Threads: one at a time.
 */
final class ChunkWriter {
    private final BlockSource source;
    private final List<BlockName> blocks;
    private int index;
    private BlockSource.@Nullable Range current;
    private long copiedBytes;

    ChunkWriter(BlockSource source, List<BlockName> blocks) {
        this.source = source;
        this.blocks = blocks;
    }

    boolean isDone() {
        return index == blocks.size();
    }

    /** Fills a chunk from its position, until it is full or the blocks end. */
    void fill(ByteBuffer chunk) throws IOException {
        try {
            while (!isDone() && chunk.remaining() >= Long.BYTES) {
                BlockSource.Range range = current;
                if (range == null) {
                    range = locate(blocks.get(index));
                    chunk.putLong(range.sizeBytes());
                    current = range;
                    copiedBytes = 0;
                }
                copy(range, chunk);
                if (copiedBytes == range.sizeBytes()) {
                    current = null;
                    index++;
                }
            }
        } catch (Exception e) { // Scala code throws checked exceptions without declaring them.
            throw new IOException("cannot serve " + blocks.get(index) + ": " + e, e);
        }
    }

    private BlockSource.Range locate(BlockName block) throws IOException {
        if (!block.isWellFormed()) {
            throw new IOException("no block has such a name");
        }
        BlockSource.Range range = source.locate(block);
        if (range.offsetBytes() < 0 || range.sizeBytes() < 0) {
            throw new IOException("its index is damaged");
        }
        return range;
    }

    private void copy(BlockSource.Range range, ByteBuffer chunk) throws IOException {
        int lengthBytes = (int) Math.min(range.sizeBytes() - copiedBytes, chunk.remaining());
        if (lengthBytes == 0) {
            return;
        }
        ByteBuffer part = chunk.slice(chunk.position(), lengthBytes);
        try (FileChannel file = FileChannel.open(range.file())) {
            while (part.hasRemaining()) {
                if (file.read(part, range.offsetBytes() + copiedBytes + part.position()) < 0) {
                    throw new EOFException(range.file() + " is shorter than its index says");
                }
            }
        }
        chunk.position(chunk.position() + lengthBytes);
        copiedBytes += lengthBytes;
    }
}
