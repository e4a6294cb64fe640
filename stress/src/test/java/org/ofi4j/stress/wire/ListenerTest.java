package org.ofi4j.stress.wire;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.ofi4j.Address;
import org.ofi4j.Domain;
import org.ofi4j.emulation.link.LinkAddress;

/** What a Java device's listener does with callers that say nothing, or nonsense. */
class ListenerTest {
    private static final int MOST_SILENT = 1024;
    private static final int PATIENCE_MS = 60_000;
    private static final byte[] GREETING = Arrays.copyOf(new byte[] {'o', 'f', 'i', '4', 'j', 1}, 32);

    private final List<Socket> sockets = new ArrayList<>();
    private Domain domain;
    private Address address;

    private void open(String keys) {
        domain = Domain.open("java:efa," + keys);
        address = domain.endpoint(domain.completionQueue()).address();
    }

    @AfterEach
    void close() throws IOException {
        domain.close();
        for (Socket socket : sockets) {
            socket.close();
        }
    }

    private int port() {
        byte[] bytes = address.toBytes();
        return Short.toUnsignedInt(ByteBuffer.wrap(bytes).getShort(bytes.length - 32 + 6));
    }

    private Socket call(byte[] words) throws IOException {
        Socket socket = new Socket(InetAddress.getLoopbackAddress(), port());
        sockets.add(socket);
        socket.setSoTimeout(PATIENCE_MS);
        socket.getOutputStream().write(words);
        return socket;
    }

    private Socket introduce(int port) throws IOException {
        Socket socket = call(GREETING);
        socket.getOutputStream()
                .write(new Caller(address, LinkAddress.LOOPBACK, port).hello().array());
        assertThat(socket.getInputStream().readNBytes(Caller.HEADER + 32)).startsWith(1, Caller.HELLO, 0, 0);
        return socket;
    }

    @Test
    void itListensOnLoopbackAlone() throws IOException {
        open("link=auto");
        // The kernel prints each word of an address in the processor's order. State 0A is "listening".
        String loopback = ByteOrder.nativeOrder() == ByteOrder.LITTLE_ENDIAN ? "0100007F" : "7F000001";
        List<String> table = new ArrayList<>(Files.readAllLines(Path.of("/proc/net/tcp")));
        if (Files.exists(Path.of("/proc/net/tcp6"))) {
            table.addAll(Files.readAllLines(Path.of("/proc/net/tcp6")));
        }
        Stream<String> listeners = table.stream()
                .map(line -> line.strip().split(" +"))
                .filter(fields -> fields[1].endsWith(":%04X".formatted(port())) && fields[3].equals("0A"))
                .map(fields -> fields[1]);
        assertThat(listeners).isNotEmpty().allMatch(local -> local.contains(loopback + ":"));
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 5, 32})
    void aSilentCallerIsDroppedAtTheTimeout(int bytesOfGreeting) throws IOException {
        open("timeout=100ms");
        assertThat(call(Arrays.copyOf(GREETING, bytesOfGreeting))
                        .getInputStream()
                        .read())
                .isEqualTo(-1);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 32})
    void silentCallersGiveWayToAPeer(int bytesOfGreeting) throws IOException {
        open("timeout=600s");
        Socket oldest = call(Arrays.copyOf(GREETING, bytesOfGreeting));
        Socket newest = oldest;
        for (int i = 0; i < MOST_SILENT; i++) {
            newest = call(Arrays.copyOf(GREETING, bytesOfGreeting));
        }
        introduce(1);
        assertThat(oldest.getInputStream().read()).isEqualTo(-1);
        requireOpen(newest);
    }

    @Test
    void aWrongByteInTheGreetingCostsOnlyThatConnection() throws IOException {
        open("timeout=600s");
        Socket peer = introduce(1);
        for (int at = 0; at < Long.BYTES; at++) {
            byte[] wrong = GREETING.clone();
            wrong[at] ^= 2;
            assertThat(call(wrong).getInputStream().read()).isEqualTo(-1);
        }
        byte[] offerOfNoFile = GREETING.clone();
        offerOfNoFile[6] = 1;
        assertThat(call(offerOfNoFile).getInputStream().read()).isZero();
        requireOpen(peer);
    }

    private static void requireOpen(Socket socket) throws IOException {
        socket.setSoTimeout(1);
        assertThatThrownBy(() -> socket.getInputStream().read()).isInstanceOf(SocketTimeoutException.class);
    }
}
