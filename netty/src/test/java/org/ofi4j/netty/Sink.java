package org.ofi4j.netty;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;

/** Collects a channel's bytes until their end. */
final class Sink extends SimpleChannelInboundHandler<ByteBuf> {
    final CompletableFuture<byte[]> all = new CompletableFuture<>();

    private final ByteArrayOutputStream bytes = new ByteArrayOutputStream(0);

    @Override
    protected void channelRead0(ChannelHandlerContext context, ByteBuf buffer) throws IOException {
        buffer.readBytes(bytes, buffer.readableBytes());
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
        if (event == ChannelInputShutdownEvent.INSTANCE) {
            channelInactive(context);
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        all.complete(bytes.toByteArray());
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        all.completeExceptionally(cause);
    }
}
