package org.ofi4j.emulation;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import org.ofi4j.EndpointOptions;
import org.ofi4j.Statistic;
import org.ofi4j.emulation.link.memory.MemoryLink;
import org.ofi4j.emulation.link.memory.MemoryNetwork;

/** Two sides that know each other, on a network in memory with no thread and a clock of its own. */
final class Bench {
    final MemoryNetwork network;
    final MemoryLink linkA;
    final MemoryLink linkB;
    final Side a;
    final Side b;

    Bench(String target, long seed) {
        this(target, target, seed, new EndpointOptions());
    }

    Bench(String targetA, String targetB, long seed, EndpointOptions options) {
        network = new MemoryNetwork(seed);
        linkA = network.open();
        linkB = network.open();
        a = Side.open(linkA, targetA + ",seed=" + seed, options);
        b = Side.open(linkB, targetB + ",seed=" + ~seed, options);
        Side.introduce(a, b);
    }

    void step() {
        a.poll();
        b.poll();
        network.step();
        network.skip(Duration.ofNanos(50_000));
    }

    void until(BooleanSupplier condition) {
        for (int steps = 0; !condition.getAsBoolean(); steps++) {
            assertThat(steps).as("steps; seen %s and %s", a.seen, b.seen).isLessThan(100_000);
            step();
        }
    }

    void untilSeen(int atA, int atB) {
        until(() -> a.seen.size() >= atA && b.seen.size() >= atB);
    }

    /** Runs for long enough that anything still under way would show. */
    void settle() {
        IntStream.range(0, 300).forEach(i -> step());
    }

    /** One message from A to B, after which the devices are connected and the handshakes are done. */
    Bench connected() {
        b.endpoint.tryReceive(null, 0, 0, 0);
        a.endpoint.trySend(a.peer, null, 0, 0, 0);
        untilSeen(1, 1);
        settle();
        a.seen.clear();
        b.seen.clear();
        return this;
    }

    void close() {
        a.close();
        b.close();
    }

    /**
     * Closes the endpoints, at which the provider asserts that no work request has leaked, and checks that nothing
     * ended twice.
     */
    void closeWithoutLeaks() {
        for (Side side : List.of(a, b)) {
            side.endpoint.close();
            assertThat(side.domain.statistic(Statistic.DUPLICATE_COMPLETIONS)).isZero();
        }
    }
}
