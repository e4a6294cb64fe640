package org.ofi4j.netty;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.ofi4j.netty.Fixture.ANY_PORT;

import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelException;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelOption;
import io.netty.channel.ConnectTimeoutException;
import java.net.BindException;
import java.net.ConnectException;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.ofi4j.Acceptor;
import org.ofi4j.Acceptor.Greeting;
import org.ofi4j.Domain;
import org.ofi4j.harness.ChildCommand;
import org.ofi4j.harness.ChildProcess;
import org.ofi4j.streams.internal.Buffering;
import org.ofi4j.streams.internal.Multiplexer;

/** Connects and accepts that go wrong, or that have to wait. */
@Timeout(120)
class ConnectTest {
    @AutoClose
    private final Fixture fixture = new Fixture();

    @Test
    void aClosedPortIsRefusedAtOnceAndATakenOneCannotBeBound() throws Exception {
        fixture.clients.option(ChannelOption.CONNECT_TIMEOUT_MILLIS, 0);
        try (Socket vacant = new Socket()) {
            vacant.bind(ANY_PORT);
            assertFails(vacant.getLocalSocketAddress(), ConnectException.class, "Connection refused");
        }
        assertThat(fixture.servers.bind(fixture.server().localAddress()).await().cause())
                .isInstanceOf(BindException.class);
    }

    @Test
    void aConnectToASilentServerTimesOutOrIsCancelled() throws Exception {
        try (ServerSocket silent = new ServerSocket(0, 8, ANY_PORT.getAddress())) {
            ChannelFuture cancelled = fixture.clients.connect(silent.getLocalSocketAddress());
            try (Socket caller = silent.accept()) {
                assertThat(cancelled.cancel(false)).isTrue();
                cancelled.channel().closeFuture().sync();
                caller.getInputStream().readAllBytes();
            }
            fixture.clients.option(ChannelOption.CONNECT_TIMEOUT_MILLIS, 50);
            assertFails(silent.getLocalSocketAddress(), ConnectTimeoutException.class, "after 50 ms");
        }
    }

    @Test
    void aServerThatTheFabricDoesNotReachIsNoConnection() throws Exception {
        Greeting gone;
        try (Domain domain = Domain.open("java:efa")) {
            Multiplexer endpoint = new Multiplexer(domain, 1, 0);
            gone = endpoint.open(Buffering.DEFAULT, Buffering.DEFAULT).greeting();
            endpoint.close();
            try (Acceptor server = Acceptor.listenAsync(ANY_PORT, client -> CompletableFuture.completedFuture(gone))) {
                assertFails(server.address(), ConnectException.class, "is gone or cut off");
            }
        }
    }

    @Test
    void strangersAndOtherFabricsAreToldAndHarmNoChannel() throws Exception {
        Fixture.Pair pair = fixture.pair();
        try (Socket stranger = new Socket();
                Socket slow = new Socket()) {
            slow.connect(fixture.server().localAddress());
            stranger.connect(fixture.server().localAddress());
            stranger.getOutputStream().write("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n".getBytes(UTF_8));
            assertThat(new String(stranger.getInputStream().readAllBytes(), UTF_8))
                    .contains("not a bootstrap frame");
            try (Domain direct = Domain.open("java:efa-direct")) {
                Channel foreign = new FabricSocketChannel(direct);
                fixture.group(1).register(foreign).sync();
                assertThat(foreign.connect(fixture.server().localAddress())
                                .await()
                                .cause())
                        .isInstanceOf(ConnectException.class)
                        .hasMessageContainingAll("the server refused", "efa-direct");
            }
        }
        try (ServerSocket plain = new ServerSocket(0, 8, ANY_PORT.getAddress())) {
            ChannelFuture connect = fixture.clients.connect(plain.getLocalSocketAddress());
            try (Socket caller = plain.accept()) {
                caller.getOutputStream().write("HTTP/1.1 400 Bad Request\r\n\r\n".getBytes(UTF_8));
                assertThat(connect.await().cause()).hasMessageContaining("is not this ofi4j");
            }
        }
        Fixture.assertCarries(pair.client(), pair.accepted(), 1000);
    }

    @Test
    void clientsWaitInTheBacklogUpToItsLimitAndItsCloseResetsThem() throws Exception {
        fixture.servers.option(ChannelOption.AUTO_READ, false).option(ChannelOption.SO_BACKLOG, 2);
        fixture.servers.childOption(ChannelOption.AUTO_READ, false);
        Channel first = fixture.connect(fixture.clients);
        CompletableFuture<byte[]> second = Fixture.inputOf(fixture.connect(fixture.clients));
        assertFails(fixture.server().localAddress(), ConnectException.class, "2 channels wait to be accepted");
        first.writeAndFlush(Unpooled.wrappedBuffer(Fixture.bytes(1000)))
                .sync()
                .channel()
                .close()
                .sync();
        fixture.server().read();
        Channel accepted = fixture.accept();
        CompletableFuture<byte[]> input = Fixture.inputOf(accepted);
        accepted.config().setAutoRead(true);
        assertThat(input.get()).isEqualTo(Fixture.bytes(1000));
        fixture.server().close();
        assertThatThrownBy(second::get).hasMessageContaining("Connection reset");
    }

    @Test
    void withoutTheDeviceAChannelFailsWithTheReason() {
        try (ChildProcess child = ChildCommand.java(WithoutDevice.class)
                .options("-Dofi4j.target=native:efa,device=absent")
                .start()) {
            assertThat(child.finish(Duration.ofSeconds(100))).contains("will not use TCP instead", "native:efa");
        }
    }

    static final class WithoutDevice {
        public static void main(String[] arguments) {
            assertThatThrownBy(FabricServerSocketChannel::new).isInstanceOf(ChannelException.class);
            assertThatThrownBy(FabricSocketChannel::new).satisfies(e -> System.out.println(e.getMessage()));
        }
    }

    private void assertFails(SocketAddress server, Class<?> type, String why) throws InterruptedException {
        ChannelFuture connect = fixture.clients.connect(server).await();
        assertThat(connect.cause()).isInstanceOf(type).hasMessageContaining(why);
        connect.channel().closeFuture().sync();
    }
}
