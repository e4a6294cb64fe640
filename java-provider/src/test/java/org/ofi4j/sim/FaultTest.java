package org.ofi4j.sim;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.ofi4j.Completion;
import org.ofi4j.CompletionListener;
import org.ofi4j.EndpointOptions;
import org.ofi4j.ErrorCode;
import org.ofi4j.Peer;

class FaultTest {
    private static final String DIRECT = "sim:efa-direct";

    private final Simulation simulation = new Simulation(2);
    private final Station a = new Station(simulation, "a", DIRECT);
    private final Station b = new Station(simulation, "b", DIRECT);

    @BeforeEach
    void connect() throws InterruptedException {
        assertThat(timeOfASend(b, ErrorCode.SUCCESS)).isLessThan(Duration.ofMillis(1));
    }

    @AfterEach
    void close() {
        simulation.close();
    }

    private Duration timeOfASend(Station to, ErrorCode expected) throws InterruptedException {
        long start = simulation.nanoTime();
        int seen = a.outcomes.size();
        to.receive();
        a.send(to, 64);
        assertThat(a.await(seen + 1)).isEqualTo(expected);
        return Duration.ofNanos(simulation.nanoTime() - start);
    }

    @Test
    void aDelayAppliesEachWay() throws InterruptedException {
        simulation.inject(new Fault.Delay(Duration.ofMillis(10), Duration.ofMillis(11)));
        assertThat(timeOfASend(b, ErrorCode.SUCCESS)).isBetween(Duration.ofMillis(20), Duration.ofMillis(23));
    }

    @Test
    void aStallHoldsThingsUpAndLosesNothing() throws InterruptedException {
        simulation.inject(new Fault.Stall("b", Duration.ofSeconds(3)));
        assertThat(timeOfASend(b, ErrorCode.SUCCESS).toSeconds()).isEqualTo(3);
    }

    @Test
    void aPartitionTimesWorkOutAndSparesOthersAndHeals() throws InterruptedException {
        Station c = new Station(simulation, "c", DIRECT);
        simulation.inject(new Fault.Partition(Set.of("b")));
        assertThat(timeOfASend(b, ErrorCode.ECONNABORTED).toSeconds()).isEqualTo(10);
        timeOfASend(c, ErrorCode.SUCCESS);

        simulation.inject(Duration.ofSeconds(2), new Fault.Heal());
        assertThat(timeOfASend(b, ErrorCode.SUCCESS).toSeconds()).isEqualTo(2);
    }

    @Test
    void aKilledHostIsSilentAndItsRestartHasNewAddresses() throws InterruptedException {
        simulation.inject(new Fault.Kill("b"));
        assertThat(timeOfASend(b, ErrorCode.ECONNABORTED).toSeconds()).isEqualTo(10);
        assertThatThrownBy(() -> simulation.open("b", DIRECT)).hasMessageContaining("b was killed");
        b.send(a, 8);
        b.await(2);
        assertThat(b.outcomes).containsExactlyInAnyOrder(ErrorCode.SUCCESS, ErrorCode.ECANCELED);

        simulation.inject(new Fault.Restart("b"));
        Station reborn = new Station(simulation, "b", DIRECT);
        timeOfASend(b, ErrorCode.ENOTCONN);
        timeOfASend(reborn, ErrorCode.SUCCESS);
    }

    @Test
    void aFeignedRnrReachesASenderThatDoesNotRetry() throws InterruptedException {
        Station hasty = new Station(simulation.open("c", DIRECT), new EndpointOptions().rnrRetry(0));
        simulation.inject(new Fault.ReceiverNotReady("b", 1));
        b.receive();
        hasty.send(b, 8);
        assertThat(hasty.await(1)).isEqualTo(ErrorCode.ENORX);
    }

    @Test
    void aFullQueueRefusesItsShareOfPosts() {
        simulation.inject(new Fault.FullQueue("a", 0.5));
        Peer peer = a.endpoint.peer(b.endpoint.address());
        assertThat(IntStream.range(0, 400)
                        .filter(i -> a.endpoint.trySend(peer, null, 0, 0, 0))
                        .count())
                .isBetween(150L, 250L);
    }

    @Test
    void aRegistrationLimitHoldsUntilARegionCloses() {
        simulation.inject(new Fault.RegistrationLimit("a", 1));
        assertThatThrownBy(() -> a.domain.allocate(77)).hasMessageContainingAll("ENOMEM", "77 bytes", "limit of 1 ");
        a.memory.close();
        assertThat(a.domain.allocate(77).size()).isEqualTo(77);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void reorderingIsSwitchedForAHost(boolean on) throws InterruptedException {
        simulation.inject(new Fault.Reorder("a", on));
        List<Long> order = new ArrayList<>();
        CompletionListener listener = new CompletionListener() {
            @Override
            public void onCompletion(Completion completion) {
                order.add(completion.context());
            }

            @Override
            public void onError(Completion completion) {
                throw completion.toException();
            }
        };
        for (int i = 0; i < 20; i++) {
            b.receive();
            a.endpoint.trySend(a.endpoint.peer(b.endpoint.address()), null, 0, 0, i);
        }
        a.queue.await(listener, 20, 20, Station.FOR_EVER);
        assertThat(order.equals(LongStream.range(0, 20).boxed().toList())).isEqualTo(!on);
    }

    @Test
    void aWrongFaultIsRefusedAtOnce() {
        assertThatThrownBy(() -> simulation.inject(Duration.ofHours(1), new Fault.Kill("bb")))
                .hasMessageContainingAll("'bb'", "[a, b]");
        assertThatThrownBy(() -> new Fault.FullQueue("a", Double.NaN)).hasMessageContaining("probability");
    }
}
