package org.ofi4j.emulation;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.ofi4j.Feature;
import org.ofi4j.emulation.link.memory.MemoryNetwork;

/** A probe tells whether an endpoint is there, and nobody else sees it. */
class ProbeTest {
    private final MemoryNetwork network = new MemoryNetwork();

    static Stream<String> targets() {
        return Stream.of(
                "java:efa",
                "java:efa,reorder=off",
                "java:efa,rdma=read",
                "java:efa,rdma=none",
                "java:efa-direct",
                "java:efa-direct,rdma=write,reorder=off");
    }

    @ParameterizedTest
    @MethodSource("targets")
    void itSucceedsUnseenAtAPeerThatNeverPolled(String target) {
        Bare a = new Bare(network, target);
        Bare b = new Bare(network, target);
        assertThat(a.domain.capabilities().has(Feature.KEEP_ALIVE)).isTrue();
        a.probe(b, 1);
        Bare.settle(network, a);
        b.endpoint.insert(a.endpoint.address());
        a.probe(b, 2);
        Bare.settle(network, a);
        assertThat(a.seen).extracting(entry -> entry.providerError).containsExactly(0, 0);

        Bare.settle(network, a, b);
        assertThat(b.seen).isEmpty();
        assertThat(a.counter.read(false) + b.counter.read(false)).isZero();
    }

    @ParameterizedTest
    @MethodSource("targets")
    void itFailsAsASendWould(String target) {
        Bare a = new Bare(network, target);
        Bare closed = new Bare(network, target);
        Bare frozen = new Bare(network, target);
        closed.endpoint.close();
        frozen.link.freeze(true);
        a.probe(closed, 1);
        a.probe(frozen, 2);
        Bare.settle(network, a);
        network.advance(Duration.ofSeconds(11));
        a.poll();
        assertThat(a.seen).extracting(entry -> entry.providerError).containsExactly(9, 15);
        assertThat(a.counter.read(true)).isZero();
    }
}
