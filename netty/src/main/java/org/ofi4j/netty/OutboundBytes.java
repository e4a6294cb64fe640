package org.ofi4j.netty;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.FileRegion;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.WritableByteChannel;
import java.util.ArrayList;
import java.util.List;
import org.ofi4j.streams.internal.Copier;
import org.ofi4j.streams.internal.Stream;

/**
 * Moves a channel's flushed messages into its stream. It never changes a buffer's indexes, so one that was written
 * twice arrives twice. Each event loop has one, which holds nothing while the program's listeners run.
 */
final class OutboundBytes implements Copier, ChannelOutboundBuffer.MessageProcessor {
    private static final int MAX_BUFFERS = 1024;
    private static final int ENOUGH_BYTES = 1 << 20;

    private final List<ByteBuf> buffers = new ArrayList<>();
    private long totalBytes;
    private int current;
    /** How many bytes of the current buffer are taken. */
    private int takenBytes;

    /** Writes the oldest buffers together, and returns false if the stream is full. */
    boolean writeBuffers(ChannelOutboundBuffer from, Stream to) throws Exception {
        current = 0;
        takenBytes = (int) from.currentProgress();
        totalBytes = -takenBytes;
        long writtenBytes;
        try {
            from.forEachFlushedMessage(this);
            writtenBytes = totalBytes == 0 ? 0 : to.write(this, totalBytes);
        } finally {
            buffers.clear();
        }
        boolean all = writtenBytes == totalBytes;
        while (from.current() instanceof ByteBuf buffer) {
            long leftBytes = buffer.readableBytes() - from.currentProgress();
            long stepBytes = Math.min(leftBytes, writtenBytes);
            writtenBytes -= stepBytes;
            if (stepBytes > 0) {
                from.progress(stepBytes);
            }
            if (stepBytes < leftBytes) {
                break;
            }
            from.remove();
        }
        return all;
    }

    @Override
    public boolean processMessage(Object message) {
        if (!(message instanceof ByteBuf buffer)) {
            return false;
        }
        buffers.add(buffer);
        totalBytes += buffer.readableBytes();
        return buffers.size() < MAX_BUFFERS && totalBytes < ENOUGH_BYTES;
    }

    @Override
    public void copy(ByteBuffer into, int index, int length) {
        try {
            for (int at = index; at < index + length; ) {
                ByteBuf buffer = buffers.get(current);
                int piece = Math.min(index + length - at, buffer.readableBytes() - takenBytes);
                if (piece > 0) {
                    buffer.getBytes(
                            buffer.readerIndex() + takenBytes,
                            into.limit(at + piece).position(at));
                }
                at += piece;
                takenBytes += piece;
                if (takenBytes == buffer.readableBytes()) {
                    current++;
                    takenBytes = 0;
                }
            }
        } finally {
            into.clear();
        }
    }

    /** Writes some of a file, which is the oldest message. It returns false if the stream is full. */
    static boolean writeFile(ChannelOutboundBuffer from, FileRegion file, Stream to) throws IOException {
        final class Target implements WritableByteChannel {
            boolean full;

            @Override
            public int write(ByteBuffer bytes) throws IOException {
                int start = bytes.position();
                int length = (int) to.write(Copier.from(bytes), bytes.remaining());
                full = bytes.position(start + length).hasRemaining();
                return length;
            }

            @Override
            public boolean isOpen() {
                return true;
            }

            @Override
            public void close() {}
        }
        Target target = new Target();
        long writtenBytes = file.transferred() < file.count() ? file.transferTo(target, file.transferred()) : 0;
        if (writtenBytes > 0) {
            from.progress(writtenBytes);
        }
        if (file.transferred() >= file.count()) {
            from.remove();
        }
        return !target.full;
    }
}
