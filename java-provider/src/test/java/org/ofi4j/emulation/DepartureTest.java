package org.ofi4j.emulation;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.management.ManagementFactory;
import java.lang.management.MemoryType;
import java.time.Duration;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.ofi4j.Address;
import org.ofi4j.Endpoint;
import org.ofi4j.EndpointOptions;
import org.ofi4j.ErrorCode;
import org.ofi4j.Operation;
import org.ofi4j.Peer;
import org.ofi4j.emulation.link.memory.MemoryLink;
import org.ofi4j.emulation.link.memory.MemoryNetwork;

/** A server forgets the clients that are gone, and no others. */
class DepartureTest {
    /** Enough for several sweeps. */
    private static final int PASSERS_BY = 200;

    private static final EndpointOptions SMALL =
            new EndpointOptions().transmitDepth(4).receiveDepth(4);

    enum Ending {
        CLOSED,
        KILLED,
        KILLED_INSIDE_A_LONG_MESSAGE
    }

    private final MemoryNetwork network = new MemoryNetwork();

    @ParameterizedTest
    @CsvSource({
        "java:efa, CLOSED, true",
        "java:efa, KILLED, false",
        "java:efa, KILLED_INSIDE_A_LONG_MESSAGE, true",
        "'java:efa,profile=2.6,rdma=none', KILLED_INSIDE_A_LONG_MESSAGE, true",
        "java:efa-direct, KILLED, true"
    })
    void memoryStaysFlatAsProcessesComeAndGo(String target, Ending ending, boolean named) {
        try (Side server = open(target)) {
            assertFlat(1000, () -> visit(server, target, ending, named));
        }
    }

    @Test
    void memoryStaysFlatAsEndpointsOfOneProcessComeAndGo() {
        try (Side server = open("java:efa");
                Side process = open("java:efa")) {
            assertFlat(10_000, () -> {
                try (Endpoint client = process.domain.endpoint(process.queue, SMALL)) {
                    server.endpoint.tryReceive(null, 0, 0, 0);
                    client.trySend(client.peer(server.endpoint.address()), null, 0, 0, 0);
                    awaitOneSuccessEach(server, process);
                }
            });
        }
    }

    @Test
    void aClientThatWasOnlyCutOffKeepsItsPlaceInTheOrder() {
        MemoryLink link = network.open();
        try (Side server = open("java:efa");
                Side client = Side.open(link, "java:efa", SMALL)) {
            send(client, server);
            network.settle(); // An unanswered handshake would time out, and take the next send with it.
            link.freeze(true);
            link.cut();
            IntStream.range(0, PASSERS_BY).forEach(i -> {
                visit(server, "java:efa", Ending.CLOSED, false);
                network.skip(Duration.ofSeconds(10));
            });

            link.freeze(false);
            send(client, server);
            assertThat(client.seen).isEmpty();
        }
    }

    @Test
    void theMessageOfAClientThatIsGoneStillNamesIt() {
        try (Side server = open("java:efa")) {
            Side client = open("java:efa");
            client.endpoint.trySendTagged(client.endpoint.peer(server.endpoint.address()), 7, null, 0, 0, 0);
            until(List.of(server, client), () -> !client.seen.isEmpty());
            Address address = client.endpoint.address();
            client.close();
            IntStream.range(0, PASSERS_BY).forEach(i -> visit(server, "java:efa", Ending.CLOSED, false));

            server.endpoint.tryPost(new Operation().receive(null, 0, 0).tag(7).from(server.endpoint.peer(address)));
            until(List.of(server), () -> !server.seen.isEmpty());
            assertThat(server.seen).extracting(Side.Seen::tag).containsExactly(7L);
        }
    }

    @Test
    void aPacketThatNobodyHasPolledOutlivesItsSender() {
        try (Side server = open("java:efa")) {
            Side idle = new Side(server.domain, SMALL);
            idle.endpoint.tryReceive(null, 0, 0, 0);
            idle.poll();
            try (Side client = open("java:efa")) {
                client.endpoint.trySend(client.endpoint.peer(idle.endpoint.address()), null, 0, 0, 0);
                until(List.of(client), () -> !client.seen.isEmpty());
            }
            IntStream.range(0, PASSERS_BY).forEach(i -> visit(server, "java:efa", Ending.CLOSED, false));

            idle.poll();
            assertThat(idle.seen).extracting(Side.Seen::error).containsExactly(ErrorCode.SUCCESS);
        }
    }

    private Side open(String target) {
        return Side.open(network.open(), target, SMALL);
    }

    private void visit(Side server, String target, Ending ending, boolean named) {
        MemoryLink link = network.open();
        try (Side client = Side.open(link, target, SMALL)) {
            Peer held = named ? server.endpoint.peer(client.endpoint.address()) : null;
            send(client, server);
            if (ending == Ending.KILLED_INSIDE_A_LONG_MESSAGE) {
                client.endpoint.trySendTagged(client.peer, 1, client.region(70_000), 0, 70_000, 0);
                network.settle();
                server.poll();
            }
            if (ending != Ending.CLOSED) {
                link.close();
            }
            if (held != null) {
                held.close();
            }
        }
    }

    private void send(Side client, Side server) {
        client.peer = client.endpoint.peer(server.endpoint.address());
        server.endpoint.tryReceive(null, 0, 0, 0);
        client.endpoint.trySend(client.peer, null, 0, 0, 0);
        awaitOneSuccessEach(server, client);
    }

    private void awaitOneSuccessEach(Side server, Side client) {
        until(List.of(server, client), () -> !server.seen.isEmpty() && !client.seen.isEmpty());
        for (Side side : List.of(server, client)) {
            assertThat(side.seen).extracting(Side.Seen::error).containsExactly(ErrorCode.SUCCESS);
            side.seen.clear();
        }
    }

    private void until(List<Side> polled, BooleanSupplier condition) {
        for (int steps = 0; !condition.getAsBoolean(); steps++) {
            assertThat(steps).isLessThan(10_000);
            polled.forEach(Side::poll);
            network.step();
            network.skip(Duration.ofNanos(50_000));
        }
    }

    /** A remembered process takes 900 bytes or more, and up to 128 wait for a sweep. */
    private static void assertFlat(int clients, Runnable visit) {
        IntStream.range(0, PASSERS_BY).forEach(i -> visit.run());
        long before = liveHeapBytes();
        IntStream.range(0, clients).forEach(i -> visit.run());
        assertThat(liveHeapBytes() - before).as("growth in bytes").isLessThan(300_000);
    }

    /** The serial collector leaves some garbage in place in three of four full collections. */
    private static long liveHeapBytes() {
        long least = Long.MAX_VALUE;
        for (int i = 0; i < 4; i++) {
            System.gc();
            long bytes = ManagementFactory.getMemoryPoolMXBeans().stream()
                    .filter(pool -> pool.getType() == MemoryType.HEAP)
                    .mapToLong(pool -> pool.getCollectionUsage().getUsed())
                    .sum();
            least = Math.min(least, bytes);
        }
        return least;
    }
}
