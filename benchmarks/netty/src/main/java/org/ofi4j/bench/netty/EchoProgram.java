package org.ofi4j.bench.netty;

import static org.ofi4j.bench.netty.Workload.LARGE_BYTES;
import static org.ofi4j.bench.netty.Workload.SMALL_BYTES;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.WriteBufferWaterMark;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;

/**
 * Plain Netty. With round trips, the server echoes each small message before the next is sent. Otherwise the client
 * writes large messages while its channel is writable, and the server answers the last of them with one byte.
 */
@SuppressWarnings("FutureReturnValueIgnored") // A write's failure reaches exceptionCaught by its void promise.
record EchoProgram(boolean roundTrips) implements Workload.Program {
    /** A large message ends with this byte if it is the last. */
    private static final byte LAST = 1;

    @Override
    public int serve(Transport transport) {
        Channel server = new ServerBootstrap()
                .group(transport.group())
                .channelFactory(transport.servers())
                .childHandler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel channel) {
                        channel.pipeline().addLast(new Server());
                    }
                })
                .bind(Workload.ANY_PORT)
                .syncUninterruptibly()
                .channel();
        return ((InetSocketAddress) server.localAddress()).getPort();
    }

    private final class Server extends SimpleChannelInboundHandler<ByteBuf> {
        @Override
        protected void channelRead0(ChannelHandlerContext context, ByteBuf bytes) {
            if (roundTrips) {
                context.writeAndFlush(bytes.retain(), context.voidPromise());
            } else if (bytes.getByte(bytes.writerIndex() - 1) == LAST) {
                context.writeAndFlush(Unpooled.copyBoolean(true), context.voidPromise());
            }
        }
    }

    @Override
    public Workload.Client connect(Transport transport, InetSocketAddress server) {
        Client client = new Client();
        Channel channel = new Bootstrap()
                .group(transport.group())
                .channelFactory(transport.clients())
                .option(
                        ChannelOption.WRITE_BUFFER_WATER_MARK,
                        new WriteBufferWaterMark(4 * LARGE_BYTES, 8 * LARGE_BYTES))
                .handler(client)
                .connect(server)
                .syncUninterruptibly()
                .channel();
        return untilNanos -> {
            CompletableFuture<Long> result = new CompletableFuture<>();
            channel.eventLoop().execute(() -> client.start(channel, untilNanos, result));
            return result;
        };
    }

    private final class Client extends SimpleChannelInboundHandler<ByteBuf> {
        private final ByteBuf zeros = Unpooled.directBuffer(LARGE_BYTES).writeZero(LARGE_BYTES);
        private CompletableFuture<Long> result = new CompletableFuture<>();
        private long untilNanos;
        private long count;
        private int echoedBytes;
        private boolean writing;

        void start(Channel channel, long endNanos, CompletableFuture<Long> future) {
            result = future;
            untilNanos = endNanos;
            count = 0;
            writing = !roundTrips;
            send(channel);
        }

        private void send(Channel channel) {
            if (roundTrips) {
                channel.writeAndFlush(zeros.retainedSlice(0, SMALL_BYTES), channel.voidPromise());
                return;
            }
            while (writing && channel.isWritable()) {
                count++;
                writing = System.nanoTime() - untilNanos < 0;
                ByteBuf message =
                        writing ? zeros.retainedDuplicate() : zeros.copy().setByte(LARGE_BYTES - 1, LAST);
                channel.write(message, channel.voidPromise());
            }
            channel.flush();
        }

        @Override
        public void channelWritabilityChanged(ChannelHandlerContext context) {
            if (context.channel().isWritable()) {
                send(context.channel());
            }
        }

        @Override
        protected void channelRead0(ChannelHandlerContext context, ByteBuf bytes) {
            echoedBytes += bytes.readableBytes();
            if (roundTrips && echoedBytes < SMALL_BYTES) {
                return;
            }
            echoedBytes = 0;
            count += roundTrips ? 1 : 0;
            if (roundTrips && System.nanoTime() - untilNanos < 0) {
                send(context.channel());
            } else {
                result.complete(count);
            }
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            result.completeExceptionally(cause);
        }
    }
}
