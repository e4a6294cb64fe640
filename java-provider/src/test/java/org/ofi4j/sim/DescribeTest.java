package org.ofi4j.sim;

import static org.assertj.core.api.Assertions.assertThat;
import static org.ofi4j.WaitCause.MESSAGE;
import static org.ofi4j.WaitCause.OPEN_BATCH;
import static org.ofi4j.WaitCause.OWN_POLL;
import static org.ofi4j.WaitCause.PEER_POLL;
import static org.ofi4j.WaitCause.PEER_RECEIVE;
import static org.ofi4j.WaitCause.TRANSFER;
import static org.ofi4j.WaitCause.UNREACHABLE_HOST;

import java.time.Duration;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.ofi4j.ErrorCode;
import org.ofi4j.Operation;
import org.ofi4j.OperationKind;
import org.ofi4j.OutstandingOperation;
import org.ofi4j.Peer;
import org.ofi4j.Statistic;
import org.ofi4j.WaitCause;
import org.ofi4j.spi.DeviceControl;

/** Each kind of hang, and the cause that the emulation gives for it. */
class DescribeTest {
    private static final Duration WHILE = Duration.ofSeconds(2);
    private static final int LONG = 256 << 10;

    private final Simulation simulation = new Simulation(1);

    @AfterEach
    void close() {
        simulation.close();
    }

    @Test
    void aSendWithoutAReceiveHasItsAgeItsPeerAndItsCause() throws InterruptedException {
        Station a = station("a", "sim:efa-direct");
        Peer b = a.endpoint.peer(station("b", "sim:efa-direct").endpoint.address());
        a.endpoint.trySend(b, a.memory, 0, 64, 42);

        assertThat(causesAfterPolling(a)).containsExactly(PEER_RECEIVE);
        OutstandingOperation send = a.domain.outstanding().get(0);
        assertThat(send.kind()).isEqualTo(OperationKind.SEND);
        assertThat(send.endpoint()).isSameAs(a.endpoint);
        assertThat(send.peer()).isSameAs(b);
        assertThat(send.context()).isEqualTo(42);
        assertThat(send.length()).isEqualTo(64);
        assertThat(send.age()).isBetween(WHILE, WHILE.plusMillis(250));
        assertThat(a.domain.describe().lines())
                .containsExactly(
                        "sim:efa-direct has 1 outstanding operation",
                        "  endpoint " + a.endpoint.address() + " at 240.0.0.1:1",
                        "    SEND of 64 bytes to " + b.address() + " at 240.0.0.2:1, context 42, age 2.0 s:"
                                + " waits for the peer to post a receive");
    }

    @ParameterizedTest
    @ValueSource(strings = {"sim:efa", "sim:efa-direct", "sim:efa,reorder=off"})
    void anOpenBatch(String target) throws InterruptedException {
        Station a = station("a", target);
        Station b = met(a, target);
        b.receive();
        a.endpoint.tryPost(new Operation().send(peer(a, b), a.memory, 0, 64).more());

        assertThat(causesAfterPolling(a)).containsExactly(OPEN_BATCH);
        a.endpoint.flush();
        assertThat(a.await(2)).isEqualTo(ErrorCode.SUCCESS);
        assertThat(a.domain.outstanding()).isEmpty();
    }

    @Test
    void anOpenBatchOfReceives() throws InterruptedException {
        Station a = station("a", "sim:efa-direct");
        a.endpoint.tryPost(new Operation().receive(a.memory, 0, 64).more());

        assertThat(causesAfterPolling(a)).containsExactly(OPEN_BATCH);
        a.endpoint.flush();
        assertThat(causesAfterPolling(a)).containsExactly(MESSAGE);
    }

    @ParameterizedTest
    @ValueSource(ints = {64, LONG})
    void aPeerThatHasNeverPolled(int length) throws InterruptedException {
        Station a = station("a", "sim:efa");
        a.send(station("b", "sim:efa"), length);

        assertThat(causesAfterPolling(a)).containsExactly(PEER_POLL);
    }

    @Test
    void aFirstWriteWaitsForThePeerToPoll() throws InterruptedException {
        Station a = station("a", "sim:efa");
        Station b = station("b", "sim:efa");
        a.endpoint.tryWrite(peer(a, b), a.memory, 0, 64, b.memory.export(), 0, 0);

        assertThat(causesAfterPolling(a)).containsExactly(PEER_POLL);
    }

    @Test
    void aKnownPeerMayLackAReceiveOrNotPoll() throws InterruptedException {
        Station a = station("a", "sim:efa");
        a.send(met(a, "sim:efa"), LONG);

        assertThat(causesAfterPolling(a)).containsExactly(PEER_RECEIVE, PEER_POLL);
    }

    @Test
    void aMessageThatThePeerReadsMayAlsoBeUnderWay() throws InterruptedException {
        Station a = station("a", "sim:efa");
        a.send(met(a, "sim:efa"), 1 << 20);

        assertThat(causesAfterPolling(a)).containsExactly(PEER_RECEIVE, PEER_POLL, TRANSFER);
    }

    @ParameterizedTest
    @ValueSource(strings = {"sim:efa", "sim:efa-direct"})
    void aHostThatFallsSilent(String target) throws InterruptedException {
        Station a = station("a", target);
        Station b = met(a, target);
        simulation.inject(new Fault.Partition(Set.of("b")));
        a.send(b, 64);

        assertThat(causesAfterPolling(a)).containsExactly(UNREACHABLE_HOST);
    }

    @Test
    void aHostThatNeverAnswered() throws InterruptedException {
        Station a = station("a", "sim:efa");
        Station b = station("b", "sim:efa");
        simulation.inject(new Fault.Kill("b"));
        a.endpoint.tryWrite(peer(a, b), a.memory, 0, 64, b.memory.export(), 0, 0);

        assertThat(causesAfterPolling(a)).containsExactly(UNREACHABLE_HOST);
    }

    @Test
    void aPeerThatHasClosedWithALongMessage() throws InterruptedException {
        Station a = station("a", "sim:efa");
        Station b = met(a, "sim:efa");
        a.send(b, LONG);
        a.queue.await(a, 1, WHILE);
        b.domain.close();
        simulation.sleep(WHILE);

        assertThat(causes(a)).containsExactly(OWN_POLL, UNREACHABLE_HOST);
        assertThat(a.await(2)).isEqualTo(ErrorCode.ECONNABORTED);
    }

    @Test
    void aSlowDeviceIsNoUnreachableHost() throws InterruptedException {
        Station a = station("a", "sim:efa-direct");
        Station b = met(a, "sim:efa-direct");
        a.domain.extension(DeviceControl.class).orElseThrow().hold();
        a.send(b, 64);

        assertThat(causesAfterPolling(a)).containsExactly(TRANSFER);
    }

    @ParameterizedTest
    @ValueSource(strings = {"sim:efa", "sim:efa-direct", "sim:efa,reorder=off", "sim:efa-direct,reorder=off"})
    void aProgramThatDoesNotPoll(String target) throws InterruptedException {
        Station a = station("a", target);
        Station b = met(a, target);
        b.receive();
        a.send(b, 64);
        simulation.sleep(WHILE);

        assertThat(causes(a)).containsExactly(OWN_POLL);
        assertThat(causes(b)).contains(OWN_POLL);
    }

    @Test
    void aReceiveWhoseSenderStopsPolling() throws InterruptedException {
        Station a = station("a", "sim:efa");
        Station b = met(a, "sim:efa");
        b.receive();
        assertThat(causesAfterPolling(b)).containsExactly(MESSAGE);
        a.send(b, LONG);

        assertThat(causesAfterPolling(b)).containsExactly(PEER_POLL);
    }

    @Test
    void aTransmitThatTimedOutIsListedWhileItHoldsMemory() throws InterruptedException {
        Station a = new Station(simulation, "a", "sim:efa", WHILE);
        a.send(met(a, "sim:efa"), LONG);
        assertThat(a.await(2)).isEqualTo(ErrorCode.ETIMEDOUT);

        assertThat(a.domain.outstanding()).singleElement().matches(OutstandingOperation::hasTimedOut);
        assertThat(a.domain.statistic(Statistic.OUTSTANDING_OPERATIONS)).isEqualTo(1);
        assertThat(a.domain.describe()).contains(", timed out: waits for the peer to post a receive");
        a.domain.close();
        assertThat(a.domain.outstanding()).isEmpty();
        assertThat(a.domain.describe()).isEqualTo("sim:efa is closed");
    }

    private Station station(String host, String target) {
        return new Station(simulation, host, target);
    }

    /** A station that has taken one message from A, and polls no more. */
    private Station met(Station a, String target) throws InterruptedException {
        Station b = station("b", target);
        b.receive();
        b.queue.poll(b, 0);
        a.send(b, 8);
        b.await(1);
        a.await(1);
        a.queue.await(a, 1, Duration.ofMillis(10));
        b.queue.await(b, 1, Duration.ofMillis(10));
        return b;
    }

    private static Peer peer(Station from, Station to) {
        return from.endpoint.peer(to.endpoint.address());
    }

    private static Set<WaitCause> causesAfterPolling(Station station) throws InterruptedException {
        assertThat(station.queue.await(station, 1, WHILE)).as("entries").isZero();
        return causes(station);
    }

    private static Set<WaitCause> causes(Station station) {
        assertThat(station.domain.outstanding()).hasSize(1);
        return station.domain.outstanding().get(0).waitsFor();
    }
}
