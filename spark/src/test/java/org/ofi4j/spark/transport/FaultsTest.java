package org.ofi4j.spark.transport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.ofi4j.spark.transport.Host.MIB;
import static org.ofi4j.spark.transport.Host.block;

import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.ofi4j.sim.Fault;
import org.ofi4j.sim.Simulation;

/** {@code -Dofi4j.seeds=N} runs more seeds, and {@code -Dofi4j.seed=N} names the first. */
class FaultsTest {
    static Stream<Arguments> seeds() {
        int first = Integer.getInteger("ofi4j.seed", 0);
        return IntStream.range(first, first + Integer.getInteger("ofi4j.seeds", 8))
                .mapToObj(seed -> Arguments.of(seed, seed % 2 == 0 ? "sim:efa,profile=2.6" : "sim:efa-direct"));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void afterAnyBreakEachFetchEndsWithRightBytesAndTheBuffersReturn(int seed, String target) throws Exception {
        Random random = new Random(seed * 7919L);
        try (Simulation simulation = new Simulation(seed);
                Host client = new Host(simulation.open("client", target));
                Host other = new Host(simulation.open("other", target));
                Host server = new Host(simulation.open("server", target))) {
            simulation.inject(new Fault.FullQueue("server", 0.2));
            simulation.inject(new Fault.ReceiverNotReady("client", 0.2));
            List<Outcome> outcomes = List.of(
                    client.fetch(server, block(0, 5 * MIB)),
                    client.fetch(server, new Outcome(List.of(block(1, MIB), block(2, 3 * MIB)), true)),
                    other.fetch(server, block(3, 4 * MIB)));
            long bytesBeforeBreak = random.nextInt(5) * (long) MIB;
            client.await(() -> server.transport.servedBytes() >= bytesBeforeBreak);
            Duration length = Duration.ofSeconds(1 + random.nextInt(45));
            String host = random.nextBoolean() ? "client" : "server";
            simulation.inject(random.nextBoolean() ? new Fault.Stall(host, length) : new Fault.Partition(Set.of(host)));
            simulation.inject(length, new Fault.Heal());
            // What was sent during the break can still time out, and would take a new fetch with it.
            simulation.sleep(length.plusSeconds(11));
            for (Outcome outcome : outcomes) {
                Throwable failure = client.await(outcome).check();
                assertThat(failure == null || failure instanceof IOException)
                        .as("%s", failure)
                        .isTrue();
            }
            for (Host each : List.of(client, other, server)) {
                each.awaitIdle();
            }
            client.await(client.fetch(server, block(4, 2 * MIB))).assertWhole();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"sim:efa", "sim:efa-direct"})
    void aDeadServerFailsItsFetchesWithinTheDevicesTimeout(String target) throws Exception {
        try (Simulation simulation = new Simulation(1);
                Host client = new Host(simulation.open("client", target));
                Host server = new Host(simulation.open("server", target))) {
            List<Outcome> outcomes = client.fetchMany(server, 3);
            client.await(() -> client.transport.fetchedBytes() > 0);
            simulation.inject(new Fault.Kill("server"));
            for (Outcome outcome : outcomes) {
                assertThat(client.await(outcome).check()).isInstanceOf(IOException.class);
            }
            assertThat(simulation.nanoTime()).isLessThan(Duration.ofSeconds(13).toNanos());
            client.awaitIdle();
        }
    }

    /** On hardware, the adapter of a frozen process goes on answering. Here the client's thread sleeps instead. */
    @ParameterizedTest
    @ValueSource(strings = {"sim:efa", "sim:efa-direct"})
    void aFrozenClientHoldsUpNoOtherAndFailsWhenItWakes(String target) throws Exception {
        try (Simulation simulation = new Simulation(1);
                Host frozen = new Host(simulation.open("frozen", target));
                Host other = new Host(simulation.open("other", target));
                Host server = new Host(simulation.open("server", target))) {
            Outcome late = frozen.fetch(server, new Outcome(List.of(block(0, 8 * MIB)), false) {
                private boolean hasSlept;

                @Override
                public void accept(ByteBuf part, boolean endsBlock) throws IOException {
                    super.accept(part, endsBlock);
                    try {
                        simulation.sleep(hasSlept ? Duration.ZERO : Host.TIMEOUT.multipliedBy(2));
                        hasSlept = true;
                    } catch (InterruptedException e) {
                        throw new AssertionError(e);
                    }
                }
            });
            frozen.await(() -> frozen.transport.fetchedBytes() > 0);
            other.await(() -> server.transport.usedBytes() == 0);
            other.await(other.fetch(server, block(77, 7 * MIB))).assertWhole();
            assertThat(late.hasEnded()).isFalse();
            assertThat(frozen.await(late).check()).isInstanceOf(IOException.class);
            frozen.awaitIdle();
        }
    }
}
