package org.ofi4j.sim;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.ofi4j.Completion;
import org.ofi4j.CompletionListener;
import org.ofi4j.CompletionQueue;
import org.ofi4j.Domain;
import org.ofi4j.Endpoint;
import org.ofi4j.EndpointOptions;
import org.ofi4j.ErrorCode;
import org.ofi4j.OperationKind;
import org.ofi4j.Scheduler;

@Timeout(120)
class SimulationTest {
    private final Simulation simulation = new Simulation(1);

    @AfterEach
    void close() {
        simulation.close();
    }

    /** Three parties pass messages of each protocol around a ring, under faults. */
    private static String traceOf(long seed) throws Exception {
        StringBuilder trace = new StringBuilder();
        try (Simulation ring = new Simulation(seed)) {
            ring.trace(line -> trace.append(line).append('\n'));
            List<Station> stations = Stream.of("a", "b", "c")
                    .map(host -> new Station(ring, host, "sim:efa"))
                    .toList();
            ring.inject(new Fault.ReceiverNotReady("b", 0.3));
            ring.inject(new Fault.FullQueue("a", 0.3));
            ring.inject(Duration.ofNanos(300_000), new Fault.Partition(Set.of("a", "c")));
            ring.inject(Duration.ofMillis(20), new Fault.Heal());
            List<Future<ErrorCode>> parties = new ArrayList<>();
            for (int i = 0; i < 3; i++) {
                Station self = stations.get(i);
                Station next = stations.get((i + 1) % 3);
                parties.add(ring.spawn("party " + i, () -> {
                    for (int length : new int[] {8, 30_000, 200_000, 2 << 20}) {
                        self.receive();
                        self.send(next, length);
                    }
                    self.await(8);
                    self.queue.await(self, 1, Duration.ofSeconds(1));
                    return self.outcomes.stream().max(Comparator.naturalOrder()).orElseThrow();
                }));
            }
            for (Future<ErrorCode> party : parties) {
                assertThat(party.get()).isEqualTo(ErrorCode.SUCCESS);
            }
        }
        return trace.toString();
    }

    /** The digest changes with the protocol or the simulation. It is here to show that no JDK or machine changes it. */
    @Test
    void aSeedGivesOneTraceEverywhere() throws Exception {
        String trace = traceOf(7);

        assertThat(trace)
                .contains(" runs\n", " posts SEND", " reports RECEIVE", " fault Heal")
                .isEqualTo(traceOf(7));
        assertThat(trace).isNotEqualTo(traceOf(8));
        byte[] digest = MessageDigest.getInstance("SHA-256").digest(trace.getBytes(StandardCharsets.UTF_8));
        assertThat(HexFormat.of().formatHex(digest, 0, 8)).isEqualTo("69f2f6b2c893f05f");
    }

    @Test
    void aWaitOfAYearTakesThatLongOnlyOnItsClock() throws InterruptedException {
        Station a = new Station(simulation, "a", "sim:efa");

        assertThat(a.queue.await(a, 1, Duration.ofDays(365))).isZero();
        assertThat(Duration.ofNanos(simulation.nanoTime()).toSeconds())
                .isEqualTo(Duration.ofDays(365).toSeconds());
    }

    @Test
    void pollingAloneReachesATimeout() throws InterruptedException {
        Station a = new Station(simulation, "a", "sim:efa-direct");
        Station b = new Station(simulation, "b", "sim:efa-direct");
        simulation.inject(new Fault.Partition(Set.of("b")));
        a.send(b, 8);
        int polls = 0;
        while (a.queue.poll(a, 1) == 0) {
            polls++;
        }
        assertThat(a.outcomes).containsExactly(ErrorCode.EHOSTUNREACH);
        assertThat(polls).isLessThan(20_000);
    }

    @Test
    void domainsOfOneStringShareASimulationUntilTheLastCloses() throws InterruptedException {
        Scheduler first;
        try (Domain one = Domain.open("sim:efa-direct,seed=3");
                Domain other = Domain.open("sim:efa-direct,seed=3");
                Domain apart = Domain.open("sim:efa-direct,seed=4")) {
            Station a = new Station(one, new EndpointOptions());
            Station b = new Station(other, new EndpointOptions());
            b.receive();
            a.send(b, 8);

            assertThat(b.await(1)).isEqualTo(ErrorCode.SUCCESS);
            first = one.extension(Simulation.class).orElseThrow();
            assertThat(first).isSameAs(other.scheduler()).isNotSameAs(apart.scheduler());
        }
        try (Domain again = Domain.open("sim:efa-direct,seed=3")) {
            assertThat(again.scheduler()).isNotSameAs(first);
        }
    }

    @Test
    void aThreadThatItDoesNotKnowIsRefused() {
        Station a = new Station(simulation, "a", "sim:efa");

        assertThat(CompletableFuture.supplyAsync(
                        () -> a.queue.poll(a, 1), task -> new Thread(task, "stranger").start()))
                .failsWithin(Duration.ofSeconds(30))
                .withThrowableThat()
                .withMessageContainingAll("does not know the thread 'stranger'", "Simulation.spawn");
        assertThat(a.queue.poll(a, 1)).isZero();
    }

    @ParameterizedTest
    @CsvSource({"sim:efa, 64", "sim:efa, 2000000", "sim:efa-direct, 8"})
    void earlyReuseOfABufferIsReportedWithThePlaceOfThePost(String target, int length) throws InterruptedException {
        Station a = new Station(simulation, "a", target);
        Station b = new Station(simulation, "b", target);
        b.receive();
        simulation.spawn("b", () -> b.await(2));
        a.send(b, length);
        a.memory.put(length - 1, (byte) 1);

        assertThatThrownBy(() -> a.await(1))
                .isInstanceOf(EarlyBufferReuseException.class)
                .hasMessageContainingAll(
                        "SEND of " + length + " bytes", "posted at org.ofi4j.sim.Station.send(", "seed 1");
        assertThat(a.await(1)).as("the completion, which is not lost").isEqualTo(ErrorCode.SUCCESS);
    }

    @ParameterizedTest
    @ValueSource(strings = {"sim:efa", "sim:efa-direct"})
    void aDeadlockSaysWhoWaitsForWhat(String target) throws InterruptedException {
        Station a = new Station(simulation, "a", target, Station.FOR_EVER);
        Station b = new Station(simulation, "b", target);
        // B neither polls nor has a receive, so this send is retried for ever.
        a.send(b, 8);
        Future<ErrorCode> sender = simulation.spawn("sender", () -> a.await(1));

        assertThatThrownBy(sender::get)
                .isInstanceOf(DeadlockException.class)
                .hasMessageContainingAll(
                        "main waits for sender to end",
                        "sender waits for a completion on a",
                        "a SEND of 8 bytes, posted at org.ofi4j.sim.Station.send(");
        assertThatThrownBy(sender::get).hasCauseInstanceOf(DeadlockException.class);
    }

    @Test
    void aFaultThatIsStillToComeIsNoDeadlock() throws InterruptedException {
        Station a = new Station(simulation, "a", "sim:efa-direct", Station.FOR_EVER);
        Station b = new Station(simulation, "b", "sim:efa-direct");
        simulation.inject(new Fault.ReceiverNotReady("b", 1));
        simulation.inject(Duration.ofMinutes(5), new Fault.ReceiverNotReady("b", 0));
        b.receive();
        a.send(b, 8);

        assertThat(a.await(1)).isEqualTo(ErrorCode.SUCCESS);
        assertThat(Duration.ofNanos(simulation.nanoTime()).toMinutes()).isEqualTo(5);
    }

    @Test
    void partiesRunOneAtATimeInAnOrderThatTheSeedDecides() throws Exception {
        Set<String> orders = new HashSet<>();
        for (long seed : new long[] {0, 1, 2, 3, 4, 5, 0, 1, 2, 3, 4, 5}) {
            try (Simulation race = new Simulation(seed)) {
                Station a = new Station(race, "a", "sim:efa");
                StringBuilder order = new StringBuilder(seed + ":");
                List<Future<StringBuilder>> parties = Stream.of("x", "y", "z")
                        .map(name -> race.spawn(name, () -> {
                            IntStream.range(0, 5).forEach(i -> order.append(name.repeat(1 + a.queue.poll(a, 1))));
                            return order;
                        }))
                        .toList();
                for (Future<?> party : parties) {
                    party.get();
                }
                orders.add(order.toString());
            }
        }
        assertThat(orders).hasSize(6);
        assertThat(orders.stream().map(order -> order.substring(2)).distinct()).hasSizeGreaterThan(3);
    }

    @Test
    void anEventLoopsCallbackRunsAsAParty() throws InterruptedException {
        Station a = new Station(simulation, "a", "sim:efa-direct");
        Station b = new Station(simulation, "b", "sim:efa-direct");
        AtomicInteger calls = new AtomicInteger();
        b.receive();
        assertThat(b.queue.tryWait(calls::incrementAndGet)).isTrue();
        simulation.sleep(Duration.ofHours(1));
        assertThat(calls).hasValue(0);

        a.send(b, 8);
        simulation.sleep(Duration.ofMillis(1));
        assertThat(calls).hasValue(1);
    }

    /** Each endpoint has one receive posted at a time, and sends one message to each other. */
    @Test
    @Timeout(600) // Other checks share the machine.
    void manyEndpointsTalkAllToAll() {
        int hosts = Integer.getInteger("ofi4j.sim.hosts", 50);
        int each = Integer.getInteger("ofi4j.sim.endpoints", 400) / hosts;
        List<CompletionQueue> queues = new ArrayList<>();
        List<Endpoint> endpoints = new ArrayList<>();
        for (int host = 0; host < hosts; host++) {
            Domain domain = simulation.open("host" + host, "sim:efa");
            CompletionQueue queue = domain.completionQueue();
            queues.add(queue);
            IntStream.range(0, each).forEach(i -> endpoints.add(domain.endpoint(queue)));
        }
        long[] received = {0};
        CompletionListener listener = new CompletionListener() {
            @Override
            public void onCompletion(Completion completion) {
                received[0] += completion.kind() == OperationKind.RECEIVE ? 1 : 0;
            }

            @Override
            public void onError(Completion completion) {
                throw completion.toException();
            }
        };
        Runnable pollAll = () -> queues.forEach(queue -> queue.poll(listener, 1024));
        int count = endpoints.size();
        for (int distance = 1; distance < count; distance++) {
            for (int i = 0; i < count; i++) {
                Endpoint from = endpoints.get(i);
                Endpoint to = endpoints.get((i + distance) % count);
                assertThat(to.tryReceiveTagged(i, 0, null, 0, 0, 0)).isTrue();
                assertThat(from.trySendTagged(from.peer(to.address()), i, null, 0, 0, 0))
                        .isTrue();
            }
            while (received[0] < (long) distance * count) {
                pollAll.run();
            }
        }
        assertThat(received[0]).isEqualTo((long) count * (count - 1));
    }
}
