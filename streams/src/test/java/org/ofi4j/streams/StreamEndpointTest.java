package org.ofi4j.streams;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.BindException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.ofi4j.Domain;
import org.ofi4j.Region;
import org.ofi4j.Scheduler;
import org.ofi4j.harness.ChildCommand;
import org.ofi4j.harness.ChildProcess;
import org.ofi4j.harness.ParentProcess;
import org.ofi4j.junit.Fabric;
import org.ofi4j.junit.FabricTest;

/** The blocking streams, with real threads, sockets and processes. */
@Timeout(120)
class StreamEndpointTest {
    private static final InetSocketAddress ANY_PORT = new InetSocketAddress("127.0.0.1", 0);
    private static final Duration LONG = Duration.ofSeconds(60);
    private static final Duration SHORT = Duration.ofMillis(20);

    @FabricTest(on = {"java:efa,profile=full", "java:efa-direct,profile=2.6,link=tcp", "soft:efa", "soft:efa-direct"})
    void bytesGoEachWayAndOutliveTheWritersEndpoint(Fabric fabric) throws Exception {
        byte[] bytes = new byte[5_000_000];
        new SplittableRandom(1).nextBytes(bytes);
        Domain domain = fabric.domain();
        try (StreamEndpoint client = StreamEndpoint.open(domain);
                StreamEndpoint server = StreamEndpoint.open(fabric.domain());
                Region region = domain.allocate(bytes.length)) {
            StreamListener listener = server.listen(ANY_PORT);
            StreamChannel channel = client.connect(listener.address(), LONG);
            Future<?> served = spawn(() -> {
                try (server) {
                    StreamChannel accepted = listener.accept();
                    assertThat(accepted.remoteAddress()).isEqualTo(channel.localAddress());
                    return accepted.write(ByteBuffer.wrap(accepted.inputStream().readAllBytes()));
                }
            });
            region.put(0, bytes);
            channel.outputStream().write(bytes[0]);
            channel.write(region, 1, 2_999_999);
            channel.outputStream().write(bytes, 3_000_000, 2_000_000);
            channel.shutdownOutput();
            assertThatThrownBy(() -> channel.outputStream().write(1)).isInstanceOf(ClosedChannelException.class);
            assertThat(ByteBuffer.wrap(channel.inputStream().readAllBytes())).isEqualTo(ByteBuffer.wrap(bytes));
            served.get();
        }
    }

    @FabricTest(on = "java:efa,profile=full")
    void aWaitEndsByTimeoutResetInterruptOrClose(Fabric fabric) throws Exception {
        Domain domain = fabric.domain();
        try (StreamEndpoint endpoint = StreamEndpoint.open(domain)) {
            StreamListener listener = endpoint.listen(ANY_PORT);
            assertThatThrownBy(() -> listener.accept(SHORT)).isInstanceOf(SocketTimeoutException.class);
            StreamChannel first = endpoint.connect(listener.address(), LONG).readTimeout(SHORT);
            assertThatThrownBy(() -> first.inputStream().read()).isInstanceOf(SocketTimeoutException.class);
            StreamChannel accepted = listener.accept();
            accepted.outputStream().write(200);
            accepted.reset();
            assertThat(first.readTimeout(LONG).inputStream().read()).isEqualTo(200);
            assertThatThrownBy(() -> first.inputStream().read()).hasMessage("Connection reset by peer");

            StreamChannel second = endpoint.connect(listener.address(), LONG);
            Thread.currentThread().interrupt();
            assertThatThrownBy(() -> second.inputStream().read()).isInstanceOf(ClosedByInterruptException.class);
            assertThat(Thread.interrupted()).isTrue();
            assertThat(listener.accept().inputStream().read()).isEqualTo(-1);

            StreamChannel third = endpoint.connect(listener.address(), LONG);
            StreamChannel other = listener.accept();
            Future<?> writing = spawn(() -> third.write(ByteBuffer.allocate(10 << 20)));
            assertThat(other.inputStream().read()).isZero();
            Future<?> accepting = spawn(listener::accept);
            domain.close();
            assertThatThrownBy(writing::get).cause().isInstanceOf(SocketException.class);
            assertThatThrownBy(accepting::get).cause().isInstanceOf(ClosedChannelException.class);
        }
    }

    @Test
    void whatCannotConnectIsToldWhyAndHarmsNoStream() throws Exception {
        try (Domain domain = Domain.open("java:efa");
                Domain direct = Domain.open("java:efa-direct");
                StreamEndpoint server = StreamEndpoint.open(domain, new StreamOptions().maxStreams(1));
                StreamEndpoint client = StreamEndpoint.open(domain);
                StreamEndpoint foreign = StreamEndpoint.open(direct);
                Socket vacant = new Socket();
                Socket slow = new Socket();
                Socket stranger = new Socket()) {
            InetSocketAddress place = server.listen(ANY_PORT).address();
            assertThatThrownBy(() -> server.listen(place)).isInstanceOf(BindException.class);
            vacant.bind(ANY_PORT);
            assertRefused(client, (InetSocketAddress) vacant.getLocalSocketAddress(), "Connection refused");
            assertRefused(foreign, place, "efa-direct");
            slow.connect(place);
            slow.getOutputStream().write('o');
            stranger.connect(place);
            stranger.getOutputStream().write("GET / HTTP/1.1\r\n\r\n".getBytes(UTF_8));
            assertThat(new String(stranger.getInputStream().readAllBytes(), UTF_8))
                    .contains("not a bootstrap frame");

            StreamChannel channel = client.connect(place, LONG);
            assertRefused(client, place, "its limit of 1 streams");
            channel.outputStream().write(7);
            assertThat(server.listeners.iterator().next().accept().inputStream().read())
                    .isEqualTo(7);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    @EnabledOnOs(OS.LINUX)
    void aKilledOrFrozenProcessFailsItsStreamsAndNoOther(boolean frozen) throws Exception {
        try (Domain domain = Domain.open("java:efa,timeout=2s");
                StreamEndpoint endpoint = StreamEndpoint.open(domain);
                StreamListener listener = endpoint.listen(ANY_PORT);
                ChildProcess child = ChildCommand.java(
                                Client.class, listener.address().getPort())
                        .start()) {
            StreamChannel idle = listener.accept();
            StreamChannel busy = listener.accept();
            child.receive(LONG);
            StreamChannel healthy = endpoint.connect(listener.address(), LONG);
            StreamChannel accepted = listener.accept();
            if (frozen) {
                child.suspend();
            } else {
                child.close();
            }
            Future<?> writing = spawn(() -> busy.write(ByteBuffer.allocate(10 << 20)));
            do {
                healthy.outputStream().write(1);
                assertThat(accepted.inputStream().read()).isOne();
                Scheduler.system().sleep(SHORT);
            } while (!writing.isDone());
            assertThatThrownBy(writing::get).cause().isInstanceOf(SocketException.class);
            assertThatThrownBy(() -> idle.inputStream().read()).hasMessageContaining("is gone or cut off");
        }
    }

    /** Opens two streams, and waits. */
    static final class Client {
        public static void main(String[] arguments) throws IOException, InterruptedException {
            ParentProcess.watch();
            StreamEndpoint endpoint = StreamEndpoint.open(Domain.open("java:efa"));
            InetSocketAddress server = new InetSocketAddress("127.0.0.1", Integer.parseInt(arguments[0]));
            endpoint.connect(server, LONG);
            endpoint.connect(server, LONG);
            ParentProcess.send("connected");
            ParentProcess.receive();
        }
    }

    private static void assertRefused(StreamEndpoint client, InetSocketAddress server, String why) {
        assertThatThrownBy(() -> client.connect(server, Duration.ofSeconds(-1)))
                .isInstanceOf(ConnectException.class)
                .hasMessageContaining(why);
    }

    private static <T> Future<T> spawn(Callable<T> task) {
        return Scheduler.system().spawn("party", task);
    }
}
