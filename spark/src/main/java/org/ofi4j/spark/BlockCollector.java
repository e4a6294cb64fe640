package org.ofi4j.spark;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.CompositeByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.buffer.NettyManagedBuffer;
import org.apache.spark.network.shuffle.BlockFetchingListener;
import org.apache.spark.network.shuffle.DownloadFile;
import org.apache.spark.network.shuffle.DownloadFileManager;
import org.apache.spark.network.shuffle.DownloadFileWritableChannel;
import org.apache.spark.network.util.TransportConf;
import org.jspecify.annotations.Nullable;
import org.ofi4j.spark.transport.BlockSink;

/**
 * Gathers each block of a fetch, and hands it to Spark when it is whole. In memory it copies nothing. If Spark has
 * asked for that, it writes each block to a file of Spark's instead. Threads: the transport's, one at a time.
 */
abstract class BlockCollector implements BlockSink {
    private record Download(DownloadFile file, DownloadFileWritableChannel channel) {}

    private final String[] blockIds;
    private final BlockFetchingListener listener;
    private final @Nullable DownloadFileManager files;
    private final TransportConf conf;
    private int index;
    private @Nullable CompositeByteBuf parts;
    private @Nullable Download download;

    BlockCollector(
            String[] blockIds,
            BlockFetchingListener listener,
            @Nullable DownloadFileManager files,
            TransportConf conf) {
        this.blockIds = blockIds;
        this.listener = listener;
        this.files = files;
        this.conf = conf;
    }

    /** Says that the fetch has ended, without a cause if no block is missing. */
    abstract void onEnd(String[] missing, @Nullable Throwable cause);

    @Override
    public boolean writesToDisk() {
        return files != null;
    }

    @Override
    public void accept(ByteBuf part, boolean endsBlock) throws IOException {
        ManagedBuffer block = files == null ? keep(part, endsBlock) : write(files, part, endsBlock);
        if (block != null) {
            try {
                listener.onBlockFetchSuccess(blockIds[index], block); // It retains the block if it still wants it.
            } finally {
                block.release();
            }
            if (++index == blockIds.length) {
                onEnd(new String[0], null);
            }
        }
    }

    private @Nullable ManagedBuffer keep(ByteBuf part, boolean endsBlock) {
        if (parts == null && endsBlock) {
            return new NettyManagedBuffer(part.retain());
        }
        CompositeByteBuf all = parts == null ? Unpooled.compositeBuffer(Integer.MAX_VALUE) : parts;
        parts = all;
        all.addComponent(true, part.retain());
        if (!endsBlock) {
            return null;
        }
        parts = null;
        return new NettyManagedBuffer(all);
    }

    private @Nullable ManagedBuffer write(DownloadFileManager manager, ByteBuf part, boolean endsBlock)
            throws IOException {
        Download current = download;
        if (current == null) {
            DownloadFile file = manager.createTempFile(conf);
            current = new Download(file, file.openForWriting());
            download = current;
        }
        for (ByteBuffer bytes = part.nioBuffer(); bytes.hasRemaining(); ) {
            current.channel().write(bytes);
        }
        if (!endsBlock) {
            return null;
        }
        ManagedBuffer block = current.channel().closeAndRead();
        download = null;
        if (!manager.registerTempFileToClean(current.file())) {
            current.file().delete(); // The task has ended.
        }
        return block;
    }

    @Override
    public void fail(Throwable cause) {
        if (parts != null) {
            parts.release();
        }
        if (download != null) {
            try {
                download.channel().close();
            } catch (IOException e) {
                cause.addSuppressed(e);
            }
            download.file().delete();
        }
        onEnd(Arrays.copyOfRange(blockIds, index, blockIds.length), cause);
    }
}
