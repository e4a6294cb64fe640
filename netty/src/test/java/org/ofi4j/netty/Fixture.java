package org.ofi4j.netty;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.SocketChannel;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import org.ofi4j.Domain;

/** A server and its clients, each side with a domain and a group. Its close checks that the groups left nothing. */
final class Fixture implements AutoCloseable {
    static final InetSocketAddress ANY_PORT = new InetSocketAddress("127.0.0.1", 0);

    final Domain serverDomain = Domain.open("java:efa");
    final Domain clientDomain = Domain.open("java:efa");
    final ServerBootstrap servers;
    final Bootstrap clients;

    private final List<EventLoopGroup> groups = new ArrayList<>();
    private final BlockingQueue<SocketChannel> accepted = new LinkedBlockingQueue<>();
    private Channel server;

    record Pair(SocketChannel client, SocketChannel accepted) {}

    Fixture() {
        servers = new ServerBootstrap()
                .group(group(1))
                .channelFactory(FabricServerSocketChannel.factory(serverDomain))
                .childHandler(new ChannelInitializer<SocketChannel>() {
                    @Override
                    protected void initChannel(SocketChannel channel) {
                        channel.pipeline().addLast(new Sink());
                        accepted.add(channel);
                    }
                });
        clients = clientsOn(group(1));
    }

    Bootstrap clientsOn(EventLoopGroup group) {
        ChannelHandler sinks = new ChannelInitializer<SocketChannel>() {
            @Override
            protected void initChannel(SocketChannel channel) {
                channel.pipeline().addLast(new Sink());
            }
        };
        return new Bootstrap()
                .group(group)
                .channelFactory(FabricSocketChannel.factory(clientDomain))
                .handler(sinks);
    }

    EventLoopGroup group(int threads) {
        groups.add(new MultiThreadIoEventLoopGroup(threads, NioIoHandler.newFactory()));
        return groups.get(groups.size() - 1);
    }

    Channel server() throws InterruptedException {
        if (server == null) {
            server = servers.bind(ANY_PORT).sync().channel();
        }
        return server;
    }

    SocketChannel connect(Bootstrap from) throws InterruptedException {
        return (SocketChannel) from.connect(server().localAddress()).sync().channel();
    }

    SocketChannel accept() throws InterruptedException {
        return accepted.take();
    }

    Pair pair() throws InterruptedException {
        return new Pair(connect(clients), accept());
    }

    /** Call it while the channel is open. */
    static CompletableFuture<byte[]> inputOf(Channel channel) {
        return channel.pipeline().get(Sink.class).all;
    }

    static byte[] bytes(int length) {
        byte[] bytes = new byte[length];
        new SplittableRandom(length).nextBytes(bytes);
        return bytes;
    }

    /** Sends bytes and closes, and checks that they arrive. */
    static void assertCarries(Channel from, Channel to, int length) throws Exception {
        CompletableFuture<byte[]> input = inputOf(to);
        to.config().setAutoRead(true);
        from.writeAndFlush(Unpooled.wrappedBuffer(bytes(length)))
                .sync()
                .channel()
                .close();
        assertThat(Unpooled.wrappedBuffer(input.get())).isEqualTo(Unpooled.wrappedBuffer(bytes(length)));
    }

    static void stop(EventLoopGroup group) {
        group.shutdownGracefully(0, 10, SECONDS).syncUninterruptibly();
    }

    @Override
    public void close() {
        try (serverDomain;
                clientDomain) {
            groups.forEach(Fixture::stop);
            assertThat(serverDomain.unclosed()).isEmpty();
            assertThat(clientDomain.unclosed()).isEmpty();
        }
    }
}
