package org.ofi4j.emulation;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.ofi4j.Access;
import org.ofi4j.Endpoint;
import org.ofi4j.EndpointOptions;
import org.ofi4j.ErrorCode;
import org.ofi4j.Feature;
import org.ofi4j.Operation;
import org.ofi4j.Peer;
import org.ofi4j.Region;
import org.ofi4j.RemoteRegion;

/** What holds on efa with each generation of device and both profiles. */
class GenerationsTest {
    private static final int HUGE = 2 << 20;

    static Stream<String> targets() {
        return Stream.of("all", "write", "read", "none")
                .flatMap(rdma ->
                        Stream.of("full", "2.6").map(profile -> "java:efa,rdma=" + rdma + ",profile=" + profile));
    }

    static Stream<String> targetsThatRead() {
        return targets().filter(target -> !target.endsWith("none,profile=2.6"));
    }

    @ParameterizedTest
    @MethodSource("targetsThatRead")
    void aClosedRegionRefusesAccessAndKeepsItsBytes(String target) {
        Bench bench = new Bench(target, 0).connected();
        Side a = bench.a;
        Region memory = bench.b.region(HUGE);
        Region closed = bench.b.domain.register(memory, 0, HUGE, Access.values());
        RemoteRegion stale = closed.export();
        closed.close();
        Region local = a.region(Side.pattern(HUGE, 1));
        int posted = 0;
        for (int length : new int[] {8, 30_000, HUGE}) {
            posted += a.endpoint.tryRead(a.peer, local, 0, length, stale, 0, 0) ? 1 : 0;
            if (a.domain.capabilities().has(Feature.RMA)) {
                posted += a.endpoint.tryWrite(a.peer, local, 0, length, stale, 0, 0) ? 1 : 0;
            }
        }
        bench.untilSeen(posted, 0);

        assertThat(a.seen).hasSizeGreaterThan(2).allMatch(seen -> seen.providerError() == 7);
        assertThat(memory.view(0, HUGE)).isEqualTo(bench.b.region(HUGE).view(0, HUGE));
        assertThat(closed.isReleased()).isTrue();
        bench.close();
    }

    @ParameterizedTest
    @MethodSource("targets")
    void aTruncatedOrDiscardedLongMessageEndsItsSend(String target) {
        Bench bench = new Bench(target, 0).connected();
        Side a = bench.a;
        Side b = bench.b;
        Region source = a.region(Side.pattern(HUGE, 1));
        Region inbox = b.region(1000);
        a.endpoint.trySendTagged(a.peer, 1, source, 0, HUGE, 0);
        a.endpoint.trySend(a.peer, source, 0, HUGE, 0);
        b.endpoint.tryReceive(inbox, 0, 1000, 0);
        bench.untilSeen(1, 1);
        b.endpoint.tryPost(new Operation().peek(1, 0).discard());
        bench.untilSeen(2, 2);

        assertThat(a.seen).extracting(Side.Seen::error).containsOnly(ErrorCode.SUCCESS);
        assertThat(b.seen).extracting(Side.Seen::error).containsExactly(ErrorCode.ETRUNC, ErrorCode.SUCCESS);
        assertThat(Side.content(inbox, 1000)).isEqualTo(Side.pattern(1000, 1));
        bench.close();
    }

    @ParameterizedTest
    @MethodSource("targets")
    void anEndpointMeetsMoreClientsThanAnAdapterHasAddresses(String target) {
        Bench bench = new Bench(target, 0);
        Side server = bench.b;
        EndpointOptions small = new EndpointOptions().transmitDepth(4).receiveDepth(4);
        int clients = 4200;
        IntStream.rangeClosed(1, clients).forEach(served -> {
            try (Endpoint client = bench.a.domain.endpoint(bench.a.queue, small);
                    Peer handle = server.endpoint.peer(client.address())) {
                client.tryReceive(null, 0, 0, 0);
                bench.a.poll();
                server.endpoint.trySend(handle, null, 0, 0, 0);
                bench.untilSeen(served, served);
            }
        });
        assertThat(server.seen).hasSize(clients).allMatch(seen -> seen.error() == ErrorCode.SUCCESS);
        bench.close();
    }
}
