package org.ofi4j.stress.wire;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.ofi4j.Acceptor;
import org.ofi4j.Address;
import org.ofi4j.Bootstrap;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;

/** Gives an input to both ends of the bootstrap wire, on loopback ports that it has opened itself. */
final class Meetings {
    private static final InetSocketAddress ANY_PORT = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
    private static final Duration PATIENCE = Duration.ofSeconds(60);
    private static final Address ADDRESS = Address.fromBytes(new byte[] {'o', 'A', 1, 1, 1, 'x', 1});
    private static final ExecutorService ANSWERER = Executors.newSingleThreadExecutor();

    /** More than any frame that a caller takes, so that it never meets the end and calls again. */
    private static final byte[] PADDING = new byte[40_000];

    private Meetings() {}

    static List<byte[]> frames() {
        byte[] join = Caller.bytes(8).putInt(1).putInt(2).array();
        byte[] step = Caller.bytes(15).putLong(1000).put(ADDRESS.toBytes()).array();
        ByteBuffer values = Caller.bytes(22).putInt(7).put(ADDRESS.toBytes());
        byte[] region = Values.addresses().get(3);
        return List.of(
                joined(frame(1, join), frame(5, step), frame(3, new byte[8])),
                frame(8, ADDRESS.toBytes()),
                frame(9, joined(ADDRESS.toBytes(), region)),
                frame(0, new byte[] {22, 0, 0, 0, 'n', 'o'}),
                joined(
                        frame(2, new byte[0]),
                        frame(7, values.putInt(7).put(ADDRESS.toBytes()).array())));
    }

    private static byte[] frame(int type, byte[] body) {
        return joined(
                Caller.bytes(8)
                        .put(new byte[] {'o', 'B', 1, (byte) type})
                        .putInt(body.length)
                        .array(),
                body);
    }

    private static byte[] joined(byte[]... parts) {
        ByteBuffer all = ByteBuffer.allocate(
                List.of(parts).stream().mapToInt(part -> part.length).sum());
        List.of(parts).forEach(all::put);
        return all.array();
    }

    static void play(byte[] input) throws IOException, InterruptedException {
        try (Acceptor acceptor = Acceptor.listen(ANY_PORT, client -> new Acceptor.Welcome(client, List.of()))) {
            tell(acceptor.address(), input);
            assertThat(Acceptor.introduce(acceptor.address(), ADDRESS, PATIENCE).address())
                    .isEqualTo(ADDRESS);
        }
        try (Bootstrap first = Bootstrap.join(ANY_PORT, 0, 2, PATIENCE)) {
            tell(first.address(), input);
            assertThat(tell(first.address(), frame(0, new byte[0])))
                    .as("the listener still answers")
                    .isPositive();
        }
        try (ServerSocket server = new ServerSocket(0, 1, ANY_PORT.getAddress())) {
            InetSocketAddress address = (InetSocketAddress) server.getLocalSocketAddress();
            answer(server, input, () -> Acceptor.introduce(address, ADDRESS, PATIENCE));
            answer(server, input, () -> {
                try (Bootstrap second = Bootstrap.join(address, 1, 2, PATIENCE)) {
                    second.exchange(ADDRESS, PATIENCE);
                }
            });
        }
    }

    /** Returns how many bytes came back before the listener hung up. */
    private static long tell(InetSocketAddress listener, byte[] input) throws IOException {
        try (Socket socket = new Socket(listener.getAddress(), listener.getPort())) {
            socket.setSoTimeout((int) PATIENCE.toMillis());
            return converse(socket, input);
        }
    }

    private static long converse(Socket socket, byte[] input) throws IOException {
        try {
            socket.getOutputStream().write(input);
            socket.shutdownOutput();
            return socket.getInputStream().transferTo(OutputStream.nullOutputStream());
        } catch (SocketException e) {
            return 0;
        }
    }

    private interface Call {
        void run() throws InterruptedException;
    }

    private static void answer(ServerSocket server, byte[] input, Call call) throws InterruptedException {
        CompletableFuture<Void> answered = CompletableFuture.runAsync(
                () -> {
                    try (Socket socket = server.accept()) {
                        converse(socket, joined(input, PADDING));
                    } catch (IOException e) {
                        throw new UncheckedIOException(e);
                    }
                },
                ANSWERER);
        try {
            call.run();
        } catch (FabricException e) {
            assertThat(e.code()).isNotEqualTo(ErrorCode.SUCCESS);
            assertThat(e.getMessage()).doesNotContainPattern("\\p{Cc}");
        }
        answered.join();
    }
}
