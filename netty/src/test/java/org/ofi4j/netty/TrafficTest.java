package org.ofi4j.netty;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.ofi4j.netty.Fixture.assertCarries;
import static org.ofi4j.netty.Fixture.bytes;
import static org.ofi4j.netty.Fixture.inputOf;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelOption;
import io.netty.channel.socket.SocketChannel;
import java.net.InetSocketAddress;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.ofi4j.netty.Fixture.Pair;
import org.ofi4j.streams.StreamChannel;
import org.ofi4j.streams.StreamEndpoint;

/** What Netty's own suite checks only against a plain TCP socket, or not at all. */
@Timeout(120)
class TrafficTest {
    @AutoClose
    private final Fixture fixture = new Fixture();

    @Test
    void aChannelThatNobodyReadsBecomesUnwritableAndDelaysNoOther() throws Exception {
        fixture.servers.childOption(ChannelOption.AUTO_READ, false);
        Pair unread = fixture.pair();
        ChannelFuture write = unread.client().writeAndFlush(Unpooled.wrappedBuffer(bytes(3 << 20)));
        Pair other = fixture.pair();
        assertCarries(other.client(), other.accepted(), 10 << 20);
        assertThat(write.isDone()).isFalse();
        assertThat(unread.client().isWritable()).isFalse();

        CompletableFuture<byte[]> input = inputOf(unread.accepted());
        unread.accepted().config().setAutoRead(true);
        write.sync();
        assertThat(unread.client()
                        .eventLoop()
                        .submit(unread.client()::isWritable)
                        .get())
                .isTrue();
        unread.client().close();
        assertThat(input.get()).hasSize(3 << 20);
    }

    @Test
    void eachDirectionEndsOnItsOwn() throws Exception {
        fixture.servers.childOption(ChannelOption.ALLOW_HALF_CLOSURE, true);
        Pair pair = fixture.pair();
        CompletableFuture<byte[]> request = inputOf(pair.accepted());
        pair.client().writeAndFlush(Unpooled.wrappedBuffer(bytes(200_000))).sync();
        pair.client().shutdownOutput().sync();
        assertThat(request.get()).isEqualTo(bytes(200_000));
        assertThat(pair.client().writeAndFlush(Unpooled.copyInt(1)).await().cause())
                .isInstanceOf(ClosedChannelException.class);
        assertThat(pair.client()).matches(each -> each.isOutputShutdown() && !each.isInputShutdown());
        assertThat(pair.accepted()).matches(each -> each.isInputShutdown() && !each.isOutputShutdown());
        assertCarries(pair.accepted(), pair.client(), 500_000);
    }

    @Test
    void aHalfClosedChannelClosesWhenItsPeerDies() throws Exception {
        fixture.servers.childOption(ChannelOption.ALLOW_HALF_CLOSURE, true);
        Pair pair = fixture.pair();
        CompletableFuture<byte[]> request = inputOf(pair.accepted());
        CompletableFuture<byte[]> reply = inputOf(pair.client());
        pair.client().shutdownOutput();
        request.get();
        fixture.clientDomain.close();
        assertThatThrownBy(reply::get).hasMessageContaining("the stream's endpoint has ended");
        pair.client().closeFuture().sync();
        pair.accepted().closeFuture().sync();
    }

    @Test
    void itsPeerMayBeABlockingStream() throws Exception {
        try (StreamEndpoint endpoint = StreamEndpoint.open(fixture.clientDomain)) {
            StreamChannel client =
                    endpoint.connect((InetSocketAddress) fixture.server().localAddress(), Duration.ofMinutes(1));
            fixture.accept()
                    .writeAndFlush(Unpooled.wrappedBuffer(bytes(300_000)))
                    .addListener(ChannelFutureListener.CLOSE);
            assertThat(client.inputStream().readAllBytes()).isEqualTo(bytes(300_000));
        }
    }

    @Test
    void aReadBeforeTheConnectWaitsForIt() throws Exception {
        Channel client = fixture.clients
                .option(ChannelOption.AUTO_READ, false)
                .register()
                .sync()
                .channel();
        CompletableFuture<byte[]> input = inputOf(client);
        client.read().connect(fixture.server().localAddress()).sync();
        fixture.accept().writeAndFlush(Unpooled.copyInt(42)).sync().channel().close();
        assertThat(input.get()).containsExactly(0, 0, 0, 42);
    }

    @Test
    void aBufferThatIsWrittenTwiceArrivesTwice() throws Exception {
        Pair pair = fixture.pair();
        CompletableFuture<byte[]> input = inputOf(pair.accepted());
        ByteBuf buffer = Unpooled.wrappedBuffer(bytes(1_500_000), bytes(7));
        pair.client().write(buffer.retain());
        pair.client().writeAndFlush(buffer.retain()).sync().channel().close();
        assertThat(Unpooled.wrappedBuffer(input.get())).isEqualTo(Unpooled.wrappedBuffer(buffer, buffer));
    }

    @Test
    void aLingeringCloseEndsOnceTheBytesAreDelivered() throws Exception {
        fixture.servers.option(ChannelOption.SO_RCVBUF, 4096).childOption(ChannelOption.AUTO_READ, false);
        fixture.clients.option(ChannelOption.SO_LINGER, 1000);
        Pair pair = fixture.pair();
        SocketChannel client = pair.client();
        CompletableFuture<byte[]> input = inputOf(pair.accepted());
        ChannelFuture close = client.writeAndFlush(Unpooled.wrappedBuffer(bytes(20_000)))
                .sync()
                .channel()
                .close();
        assertThat(close.await(50)).isFalse();
        pair.accepted().config().setAutoRead(true);
        close.sync();
        fixture.clientDomain.close();
        assertThat(input.get()).isEqualTo(bytes(20_000));
    }
}
