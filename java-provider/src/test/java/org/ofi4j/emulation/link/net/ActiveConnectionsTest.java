package org.ofi4j.emulation.link.net;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.ofi4j.emulation.link.Connection;
import org.ofi4j.emulation.link.DisconnectReason;
import org.ofi4j.emulation.link.GatherList;
import org.ofi4j.emulation.link.Link;
import org.ofi4j.emulation.link.LinkHandler;

/**
 * A hub with many connections. Both links have one lock, which the test gives up only while it leaves the work to the
 * device threads. So they cannot make up for what a poll misses.
 */
@Timeout(60)
@SuppressWarnings({"NullAway.Init", "LockNotBeforeTry"}) // Each test calls connect, and close unlocks.
class ActiveConnectionsTest {
    private static final int CONNECTIONS = 80;
    private static final long IDLE_NANOS = TimeUnit.MILLISECONDS.toNanos(5);
    private static final long GREETING_TIMEOUT_NANOS = TimeUnit.SECONDS.toNanos(2);

    private final Lock lock = new ReentrantLock();
    private final ByteBuffer buffer = ByteBuffer.allocateDirect(1 << 20);
    private final List<End> accepted = new ArrayList<>();
    private final List<End> dialled = new ArrayList<>();
    private Link hub;
    private Link peers;

    enum Polling {
        ALWAYS,
        SELDOM,
        NEVER
    }

    static Stream<Arguments> links() {
        return Stream.of(IoBackend.values())
                .filter(io -> io.whyUnavailable() == null)
                .flatMap(io -> Stream.of(LinkMode.TCP, LinkMode.AUTO).map(mode -> Arguments.of(io, mode)));
    }

    @AfterEach
    void close() {
        peers.close();
        hub.close();
        lock.unlock();
    }

    @ParameterizedTest
    @MethodSource("links")
    void anIdlePeersMessageAndDeathAreSeenWhoeverServedBefore(IoBackend io, LinkMode mode) {
        connect(io, mode);
        int next = 0;
        for (Polling before : Polling.values()) {
            for (Polling polling : Polling.values()) {
                End peer = dialled.get(next++);
                for (int repeat = 0; repeat < 2; repeat++) {
                    idle(before);
                    long expected = received() + 1;
                    peer.write(1);
                    serveUntil(polling, () -> received() == expected);
                }
                idle(before);
                long lost = next;
                peer.connection.close();
                serveUntil(polling, () -> lost() == lost);
            }
        }
    }

    @ParameterizedTest
    @MethodSource("links")
    void onePollFindsTheMessagesOfAllIdlePeers(IoBackend io, LinkMode mode) {
        connect(io, mode);
        idle(Polling.ALWAYS);
        // Fast polls share a reading of the clock, which slow ones use up.
        for (int poll = 0; poll < 20; poll++) {
            serve(Polling.SELDOM);
        }

        dialled.forEach(peer -> peer.write(1));
        LockSupport.parkNanos(10 * IDLE_NANOS);
        hub.poll();

        assertThat(received()).isEqualTo(CONNECTIONS);
    }

    @ParameterizedTest
    @MethodSource("links")
    void aWriterThatHasLongWaitedForRoomHearsOfIt(IoBackend io, LinkMode mode) {
        connect(io, mode);
        End writer = accepted.get(0);
        for (Polling polling : Polling.values()) {
            dialled.forEach(peer -> peer.reads = false);
            writer.fills = true;
            writer.onWritable();
            idle(Polling.ALWAYS);
            long written = writer.written;

            dialled.forEach(peer -> peer.reads = true);
            serveUntil(polling, () -> {
                peers.poll();
                return writer.written > written;
            });
        }
    }

    @ParameterizedTest
    @MethodSource("links")
    void theLastFewConnectionsGoOn(IoBackend io, LinkMode mode) {
        connect(io, mode);
        idle(Polling.ALWAYS);
        dialled.stream().skip(1).forEach(peer -> peer.connection.close());
        serveUntil(Polling.ALWAYS, () -> lost() == CONNECTIONS - 1);

        for (Polling polling : Polling.values()) {
            long expected = received() + 1;
            dialled.get(0).write(1);
            serveUntil(polling, () -> received() == expected);
        }
    }

    @Test
    void pollsLeaveIdleSocketsUnread() {
        connect(IoBackend.best(), LinkMode.TCP);
        idle(Polling.ALWAYS);
        accepted.forEach(end -> end.visits = 0);

        idle(Polling.ALWAYS);

        assertThat(accepted).allSatisfy(end -> assertThat(end.visits).isZero());
    }

    @Test
    void pollsDropAPeerThatNeverGreets() throws IOException {
        connect(IoBackend.best(), LinkMode.TCP);
        try (Socket silent = new Socket(hub.address().host(), hub.address().port())) {
            silent.setSoTimeout(1);
            serveUntil(Polling.ALWAYS, () -> hasEnded(silent));
        }
        assertThat(lost()).isZero();
    }

    private static boolean hasEnded(Socket socket) {
        try {
            return socket.getInputStream().read() < 0;
        } catch (IOException timeout) {
            return false;
        }
    }

    private void connect(IoBackend io, LinkMode mode) {
        lock.lock();
        NetworkLinkFactory links =
                new NetworkLinkFactory(InetAddress.getLoopbackAddress(), io, mode, GREETING_TIMEOUT_NANOS);
        hub = links.open(lock);
        peers = links.open(lock);
        LinkHandler handler = new LinkHandler() {
            @Override
            public long work() {
                return Link.NEVER;
            }

            @Override
            public void onAccepted(Connection connection) {
                accepted.add(new End(connection));
            }
        };
        hub.start(handler);
        peers.start(handler);
        while (dialled.size() < CONNECTIONS) {
            End end = new End(peers.dial(hub.address()));
            dialled.add(end);
            serveUntil(Polling.ALWAYS, () -> {
                peers.poll();
                return end.connected && accepted.size() == dialled.size();
            });
        }
    }

    /** Lets so much time pass that each connection counts as idle. */
    private void idle(Polling polling) {
        long end = System.nanoTime() + IDLE_NANOS;
        serveUntil(polling, () -> System.nanoTime() > end);
        for (int poll = 0; poll < 40 && polling == Polling.ALWAYS; poll++) {
            hub.poll();
        }
    }

    private void serveUntil(Polling polling, BooleanSupplier condition) {
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(20);
        while (!condition.getAsBoolean()) {
            assertThat(System.nanoTime() < deadline)
                    .as("in time, polling %s", polling)
                    .isTrue();
            serve(polling);
        }
    }

    private void serve(Polling polling) {
        if (polling == Polling.NEVER) {
            lock.unlock();
            LockSupport.parkNanos(1_000_000);
            lock.lock();
        } else {
            LockSupport.parkNanos(polling == Polling.SELDOM ? 500_000 : 0);
            hub.poll();
        }
    }

    private long received() {
        return accepted.stream().mapToLong(end -> end.received).sum();
    }

    private long lost() {
        return accepted.stream().filter(end -> end.lost).count();
    }

    private final class End implements Connection.Listener {
        final Connection connection;
        boolean reads = true;
        boolean fills;
        boolean connected;
        boolean lost;
        long visits;
        long received;
        long written;

        End(Connection connection) {
            this.connection = connection;
            connection.setListener(this);
        }

        /** Returns whether there was room for all. */
        boolean write(int bytes) {
            int count = connection.write(new GatherList().add(buffer, 0, bytes));
            written += count;
            return count == bytes;
        }

        @Override
        public void onConnected() {
            connected = true;
        }

        @Override
        public void onReadable() {
            visits++;
            received += reads ? connection.read(buffer, 0, buffer.capacity()) : 0;
        }

        @Override
        public void onWritable() {
            for (boolean room = fills; room; ) {
                room = write(buffer.capacity());
            }
        }

        @Override
        public void onLost(DisconnectReason reason, String detail) {
            lost = true;
        }
    }
}
