package org.ofi4j.netty;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.RecvByteBufAllocator;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.ChannelInputShutdownReadComplete;
import io.netty.channel.socket.SocketChannel;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;
import org.ofi4j.streams.internal.Copier;
import org.ofi4j.streams.internal.Stream;

/**
 * Moves a stream's bytes, its end and its failure into a channel's pipeline, on the channel's event loop. Bytes wait
 * until the pipeline asks for them. An end or a failure that no bytes precede does not, as with Netty's epoll.
 */
final class InboundBytes implements Copier {
    private final SocketChannel channel;
    private @Nullable ByteBuf target;
    /** The pipeline has asked since the last buffer. */
    private boolean asked;
    /** It has asked, or auto-read goes on. */
    private boolean wanted;

    private boolean reading;
    private boolean ended;
    private volatile boolean shut;

    InboundBytes(SocketChannel channel) {
        this.channel = channel;
    }

    /** Notes the pipeline's request, and returns whether no read is under way that will see it. */
    boolean ask() {
        asked = true;
        wanted = true;
        return !reading;
    }

    void stopAsking() {
        asked = false;
        wanted = false;
    }

    boolean isShut() {
        return shut;
    }

    void shut(Stream stream) {
        shut = true;
        stream.shutdownInput();
    }

    /** Whether {@link #deliver} has something to do. */
    boolean isDue(Stream stream) {
        if (stream.isClosed()) {
            return false;
        }
        if (ended) {
            return stream.failure() != null;
        }
        return stream.isReadable() && (wanted || stream.available() == 0);
    }

    @SuppressWarnings("deprecation") // Netty's own channels take their handle from there.
    void deliver(Stream stream) {
        if (ended) {
            fail(requireNonNull(stream.failure()));
            return;
        }
        RecvByteBufAllocator.Handle sizes = channel.unsafe().recvBufAllocHandle();
        sizes.reset(channel.config());
        Throwable failure = null;
        boolean atEnd = false;
        reading = true;
        try {
            atEnd = readBuffers(stream, sizes);
        } catch (IOException | RuntimeException | Error e) {
            failure = e;
        }
        sizes.readComplete();
        channel.pipeline().fireChannelReadComplete();
        reading = false;
        wanted &= asked || channel.config().isAutoRead();
        if (failure != null) {
            fail(failure);
        } else if (atEnd) {
            end();
        }
    }

    /** Returns whether it met the end. */
    @SuppressWarnings("deprecation")
    private boolean readBuffers(Stream stream, RecvByteBufAllocator.Handle sizes) throws IOException {
        do {
            ByteBuf buffer = sizes.allocate(channel.alloc());
            int length = 0;
            target = buffer;
            try {
                sizes.attemptedBytesRead(buffer.writableBytes());
                length = stream.read(this, buffer.writableBytes());
                sizes.lastBytesRead(length);
            } finally {
                target = null;
                if (length <= 0) {
                    buffer.release();
                }
            }
            if (length <= 0) {
                return length < 0;
            }
            sizes.incMessagesRead(1);
            asked = false;
            channel.pipeline().fireChannelRead(buffer);
        } while (sizes.continueReading() && !stream.isClosed());
        return false;
    }

    @Override
    public void copy(ByteBuffer from, int index, int length) {
        try {
            requireNonNull(target).writeBytes(from.limit(index + length).position(index));
        } finally {
            from.clear();
        }
    }

    private void end() {
        boolean byPeer = !shut;
        ended = true;
        shut = true;
        ChannelPipeline pipeline = channel.pipeline();
        if (channel.config().isAllowHalfClosure()) {
            if (byPeer) {
                pipeline.fireUserEventTriggered(ChannelInputShutdownEvent.INSTANCE);
            }
            pipeline.fireUserEventTriggered(ChannelInputShutdownReadComplete.INSTANCE);
        } else if (byPeer) {
            close();
        }
    }

    private void fail(Throwable cause) {
        channel.pipeline().fireExceptionCaught(cause);
        if (cause instanceof IOException || cause instanceof OutOfMemoryError) {
            close();
        }
    }

    private void close() {
        Channel.Unsafe unsafe = channel.unsafe();
        unsafe.close(unsafe.voidPromise());
    }
}
