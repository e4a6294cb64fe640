package org.ofi4j.sim;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.ofi4j.ErrorCode.ETIMEDOUT;
import static org.ofi4j.ErrorCode.SUCCESS;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.ofi4j.Counter;
import org.ofi4j.Domain;
import org.ofi4j.DomainOptions;
import org.ofi4j.EndpointOptions;
import org.ofi4j.FabricException;
import org.ofi4j.OperationKind;
import org.ofi4j.Peer;
import org.ofi4j.Statistic;

/** The transmit timeout, in simulated time, where its bounds are exact. */
class TimeoutTest {
    private static final Duration TIMEOUT = Duration.ofSeconds(2);
    private static final Duration LATEST = Duration.ofMillis(2500);
    private static final int LONG = 256 << 10;

    private final Simulation simulation = new Simulation(1);

    @AfterEach
    void close() {
        simulation.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"sim:efa", "sim:efa-direct"})
    void aBlockedWaitSeesOneErrorAndNeverTheLateSuccess(String target) throws InterruptedException {
        Station a = new Station(simulation, "a", target, TIMEOUT);
        Station b = new Station(simulation, "b", target);
        a.send(b, 64);

        assertThat(a.await(1)).isEqualTo(ETIMEDOUT);
        assertThat(now()).isBetween(TIMEOUT, LATEST);

        b.receive();
        simulation.spawn("b", () -> b.await(1));
        assertThat(a.queue.await(a, 1, TIMEOUT)).isZero();
        assertThat(b.outcomes).as("what the slow receiver gets").containsExactly(SUCCESS);
        assertThat(a.outcomes).containsExactly(ETIMEDOUT);
        assertThat(List.of(Statistic.TIMEOUTS, Statistic.LATE_COMPLETIONS, Statistic.DUPLICATE_COMPLETIONS))
                .extracting(a.domain::statistic)
                .containsExactly(1L, 1L, 0L);
    }

    @Test
    void theDefaultIsAMinute() throws InterruptedException {
        Station a = new Station(simulation, "a", "sim:efa");
        a.send(polling("b"), LONG);

        assertThat(a.await(1)).isEqualTo(ETIMEDOUT);
        assertThat(now()).isBetween(Duration.ofSeconds(60), Duration.ofSeconds(61));
    }

    @Test
    void theMemoryIsHeldUntilTheEndpointCloses() throws InterruptedException {
        Station a = new Station(simulation, "a", "sim:efa,profile=2.6", TIMEOUT);
        a.send(polling("b"), LONG);
        assertThat(a.await(1)).isEqualTo(ETIMEDOUT);

        a.memory.close();
        assertThat(a.memory.isReleased()).isFalse();
        a.endpoint.close();
        assertThat(a.memory.isReleased()).isTrue();
        assertThat(a.domain.statistic(Statistic.DISCARDS)).isZero();
    }

    @Test
    void timeWithoutPollsIsNotThePeersFault() throws InterruptedException {
        Station a = new Station(simulation, "a", "sim:efa", TIMEOUT);
        Station b = polling("b");
        b.receive();
        a.send(b, LONG);
        simulation.sleep(TIMEOUT.multipliedBy(10));

        assertThat(a.await(1)).isEqualTo(SUCCESS);
    }

    @Test
    void anUnreadSuccessDoesNotTimeOut() throws InterruptedException {
        Station a = new Station(simulation, "a", "sim:efa", TIMEOUT);
        a.send(polling("b"), 64);
        while (now().compareTo(LATEST) < 0) {
            a.queue.poll(a, 0);
        }

        assertThat(a.await(1)).isEqualTo(SUCCESS);
    }

    @Test
    void aReceiveNeverTimesOut() throws InterruptedException {
        Station a = new Station(simulation, "a", "sim:efa", TIMEOUT);
        a.receive();

        assertThat(a.queue.await(a, 1, TIMEOUT.multipliedBy(10))).isZero();
    }

    @Test
    void aWaitOnACounterSeesIt() throws InterruptedException {
        Domain domain = open();
        Counter counter = domain.counter();
        Station a = new Station(domain, new EndpointOptions().counter(counter, OperationKind.SEND));
        a.send(polling("b"), LONG);

        assertThatThrownBy(() -> counter.await(1, Station.FOR_EVER)).hasMessageContaining("EAVAIL");
        assertThat(now()).isBetween(TIMEOUT, LATEST);
        assertThat(counter.errors()).isEqualTo(1);
        assertThat(a.await(1)).isEqualTo(ETIMEDOUT);
    }

    @Test
    void anEventLoopIsWoken() throws InterruptedException {
        Station a = new Station(simulation, "a", "sim:efa", TIMEOUT);
        a.send(polling("b"), LONG);
        List<Duration> woken = new ArrayList<>();

        assertThat(a.queue.tryWait(() -> woken.add(now()))).isTrue();
        simulation.sleep(LATEST);
        assertThat(woken).hasSize(1);
        assertThat(woken.get(0)).isBetween(TIMEOUT, LATEST);
        a.queue.poll(a, 1);
        assertThat(a.outcomes).containsExactly(ETIMEDOUT);
    }

    @Test
    void aPostThatIsAlwaysRefusedFailsAndNamesThePeer() throws InterruptedException {
        Station a = new Station(simulation, "a", "sim:efa", TIMEOUT);
        Station b = polling("b");
        simulation.inject(new Fault.FullQueue("a", 1));
        a.send(b, 64);

        assertThat(now()).isBetween(TIMEOUT, LATEST);
        assertThat(a.await(1)).isEqualTo(ETIMEDOUT);
        FabricException failure = a.failures.get(0);
        assertThat(failure.peer()).isSameAs(a.endpoint.peer(b.endpoint.address()));
        assertThat(failure).hasMessageContainingAll(b.endpoint.address().toString(), "transmitTimeout");

        simulation.inject(new Fault.FullQueue("a", 0));
        a.send(b, 64);
        assertThat(a.await(2)).isEqualTo(SUCCESS);
    }

    @Test
    void anOldRefusalIsForgotten() throws InterruptedException {
        Station a = new Station(simulation, "a", "sim:efa", TIMEOUT);
        Peer b = a.endpoint.peer(polling("b").endpoint.address());
        simulation.inject(new Fault.FullQueue("a", 1));

        assertThat(a.endpoint.trySend(b, a.memory, 0, 64, 0)).isFalse();
        a.queue.await(a, 1, TIMEOUT.multipliedBy(2));
        assertThat(a.endpoint.trySend(b, a.memory, 0, 64, 0)).isFalse();
    }

    @Test
    void strandedTransmitsBlockOnlyTheirPeer() throws InterruptedException {
        Station a = new Station(open(), new EndpointOptions().transmitDepth(2));
        Station stuck = polling("b");
        a.send(stuck, LONG);
        a.send(stuck, LONG);
        assertThat(a.await(2)).isEqualTo(ETIMEDOUT);
        a.send(polling("c"), 64);
        assertThat(a.await(3)).isEqualTo(SUCCESS);

        a.send(stuck, LONG);
        assertThat(a.await(4)).isEqualTo(ETIMEDOUT);
        assertThat(a.outcomes).containsExactly(ETIMEDOUT, ETIMEDOUT, SUCCESS, ETIMEDOUT);
    }

    @Test
    void aTimeoutOfZeroIsRefused() {
        assertThatThrownBy(() -> new DomainOptions().transmitTimeout(Duration.ZERO))
                .hasMessage("the transmit timeout must be positive, or negative for none, not 0");
    }

    private Domain open() {
        return simulation.open("a", "sim:efa", new DomainOptions().transmitTimeout(TIMEOUT));
    }

    /** A station that keeps waiting on its queue. */
    private Station polling(String host) {
        Station station = new Station(simulation, host, "sim:efa");
        simulation.spawn(host, () -> station.await(Integer.MAX_VALUE));
        return station;
    }

    private Duration now() {
        return Duration.ofNanos(simulation.nanoTime());
    }
}
