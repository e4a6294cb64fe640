package org.ofi4j.emulation;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.ofi4j.DomainOptions;
import org.ofi4j.OperationKind;
import org.ofi4j.emulation.link.memory.MemoryNetwork;
import org.ofi4j.spi.ProviderRegion;
import org.ofi4j.spi.Request;

/** What frozen, flooding and idle peers hold of an endpoint is not missed by a healthy one. */
class IsolationTest {
    private final MemoryNetwork network = new MemoryNetwork();

    @ParameterizedTest
    @ValueSource(
            strings = {
                "rdma=all",
                "rdma=write",
                "rdma=read",
                "rdma=none",
                "profile=2.6",
                "profile=2.6,rdma=none,guards=partial"
            })
    void transmitsThatWaitForOthersDelayNoneOfItsOwn(String keys) {
        String target = "java:efa," + keys;
        Bare server = new Bare(network, target);
        for (int i = 0; i < 4; i++) {
            Bare stuck = new Bare(network, target);
            ProviderRegion region = stuck.export(8);
            stuck.link.freeze(i % 2 == 0);
            long accepted = IntStream.range(0, 20)
                    .filter(n -> server.access(OperationKind.WRITE, 0, stuck, region, 1, 8))
                    .count();
            assertThat(accepted).isEqualTo(16);
            IntStream.range(0, 300).forEach(n -> server.send(stuck, 0, 1, n % 100 == 0 ? 100_000 : 2000));
        }
        Bare healthy = new Bare(network, target);
        healthy.endpoint.insert(server.endpoint.address());
        ProviderRegion region = healthy.export(300_000);
        healthy.receive(0, 1, 300_000);
        healthy.send(server, 0, 2, 300_000);
        server.receive(0, 2, 300_000);
        server.send(healthy, 0, 3, 300_000);
        server.access(OperationKind.WRITE, 0, healthy, region, 4, 300_000);
        server.access(OperationKind.READ, 0, healthy, region, 5, 300_000);
        Bare.run(network, 60, 50_000, server, healthy);

        assertThat(server.seen).extracting(entry -> entry.token).containsExactlyInAnyOrder(2L, 3L, 4L, 5L);
        assertThat(server.statuses()).containsOnly(0);
    }

    @Test
    void aFloodBetweenTwoPollsLeavesItAShareOfThePackets() {
        Bare server = new Bare(network, "java:efa", 64, new DomainOptions());
        Bare flooder = new Bare(network, "java:efa").greet(network, server);
        Bare healthy = new Bare(network, "java:efa").greet(network, server);
        server.endpoint.insert(healthy.endpoint.address());
        IntStream.range(0, 200).forEach(i -> flooder.send(server, 0, 1, 8));
        Bare.settle(network, flooder);
        healthy.send(server, 0, 1, 60_000);
        healthy.access(OperationKind.WRITE, Request.DATA, server, server.export(8), 2, 8);
        Bare.settle(network, flooder, healthy);

        assertThat(flooder.seen).hasSize(64);
        assertThat(healthy.statuses()).containsExactly(0, 0);
    }

    @Test
    void floodsOfUnexpectedMessagesLeaveItRoomForItsOwn() {
        Bare server = new Bare(network, "java:efa,reorder=off", 8192, new DomainOptions());
        List<Bare> flooders = Stream.generate(() -> new Bare(network, "java:efa,reorder=off"))
                .limit(20)
                .toList();
        long taken = 0;
        for (Bare flooder : flooders) {
            Request send = flooder.request(OperationKind.SEND, 0, 1, ByteBuffer.allocateDirect(8000));
            flooder.greet(network, server);
            for (int before = -1; flooder.seen.size() > before; ) {
                before = flooder.seen.size();
                IntStream.range(0, 128).forEach(i -> flooder.post(send, server));
                network.advance(Duration.ofMillis(2));
                server.poll();
                flooder.poll();
            }
            taken += flooder.seen.size();
        }
        assertThat(taken * 8960).isBetween(64L << 20, 72L << 20);

        Bare healthy = new Bare(network, "java:efa");
        IntStream.range(0, 4).forEach(i -> healthy.send(server, Request.TAGGED, 1, 60_000));
        Bare.settle(network, server, healthy);
        assertThat(healthy.statuses()).containsExactly(0, 0, 0, 0);
    }
}
