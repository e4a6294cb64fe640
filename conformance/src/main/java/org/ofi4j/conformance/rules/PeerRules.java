package org.ofi4j.conformance.rules;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.time.Duration;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.ofi4j.Counter;
import org.ofi4j.EndpointOptions;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.Feature;
import org.ofi4j.Guard;
import org.ofi4j.Operation;
import org.ofi4j.OperationKind;
import org.ofi4j.Peer;
import org.ofi4j.Statistic;
import org.ofi4j.conformance.fixture.Block;
import org.ofi4j.conformance.fixture.Event;
import org.ofi4j.conformance.fixture.Inbox;
import org.ofi4j.conformance.fixture.Party;
import org.ofi4j.conformance.fixture.Port;

/** PEER: peers that close, fall silent, die and come back. */
final class PeerRules extends RuleGroup {
    private static final int BAD_DESTINATION = 9;
    private static final Duration INTERVAL = Duration.ofMillis(20);

    @ParameterizedTest(name = "{0}")
    @EnumSource(names = {"SEND", "WRITE", "READ"})
    void peer1_aTransmitToAClosedEndpointFails(TransferKind transfer) {
        requireScope(EFA_FABRICS, THROUGH_THE_DEVICE);
        connectFor(transfer, 64);
        Port other = fixture.b().port();
        a.meet(other);
        Operation transmit = transfer.start(toB, a.filled(64), b.blank(64), 1);
        b.close();
        a.run(transmit).assertFailed(ErrorCode.ENOTCONN, BAD_DESTINATION);
        assertDelivers(a, other, 64);
        assertDelivers(other, a, 64);
    }

    @Test
    void peer2_aTransmitToASilentHostFails() {
        requireScope(EFA_FABRICS, THROUGH_THE_DEVICE);
        assumeTrue(fixture.a().control().isPresent(), "a real device answers for a stopped process");
        Party silent = fixture.spawned();
        connect(fixture.a().port(), silent.port());
        silent.suspend();
        fixture.a().control().orElseThrow().timeout(Duration.ofMillis(200));
        Event failure = a.run(a.filled(64).sendTo(toB));
        assertThat(failure.error()).as("the error of %s", failure).isIn(ErrorCode.ECONNABORTED, ErrorCode.EHOSTUNREACH);
        assertThat(failure.peer()).as("the peer that it names").isSameAs(toB);
    }

    @Test
    void peer3_aReceiverOutlivesItsSender() {
        requireScope(EFA);
        fixture.require(Feature.RMA);
        requireScope(THROUGH_THE_DEVICE);
        Party dying = fixture.spawned();
        connect(fixture.a().port(), dying.port());
        Block message = b.filled(4 * MIB);
        Block original = a.blank(4 * MIB).put(message.content());
        Map<TransferKind, Block> sinks = new EnumMap<>(TransferKind.class);
        for (TransferKind transfer : List.of(TransferKind.SEND, TransferKind.TAGGED, TransferKind.WRITE_WITH_DATA)) {
            Block sink = a.blank(4 * MIB);
            sinks.put(transfer, sink);
            if (!transfer.isRma()) {
                a.post(transfer.receive(sink));
            }
            b.post(transfer.start(toA, message, sink, transfer.ordinal()));
        }
        dying.kill();
        fixture.settle();
        List<Event> successes = a.inbox().drain().stream().filter(Event::ok).toList();
        assertThat(successes)
                .extracting(Event::data)
                .as("the transfers that succeeded")
                .doesNotHaveDuplicates();
        successes.forEach(success ->
                requireNonNull(sinks.get(TransferKind.values()[success.data()])).assertHolds(original));
        fixture.a().close();
        assertThat(sinks.values()).allMatch(sink -> sink.region().isReleased(), "released by the close");
    }

    @Test
    void peer4_aRestartedPeerIsANewOne() {
        connectOn(EFA, THROUGH_THE_DEVICE);
        a.inbox().polling(Inbox.Polling.NONE); // The old packet stays unread until the new peer is known.
        b.run(b.filled(64).sendTo(toA).data(1)).assertOk();
        b.close();
        Port restarted = b.inbox().port(Port.options());
        assertThat(restarted.endpoint().address()).as("the new address").isNotEqualTo(toB.address());
        Peer toRestarted = a.peer(restarted);
        a.inbox().polling(Inbox.Polling.TAKE);
        a.post(a.blank(64).receive().from(toRestarted).context(1));
        fixture.assertSilence();
        restarted.run(restarted.filled(64).sendTo(restarted.peer(a)).data(2)).assertOk();
        a.expect(1).assertData(2);
        assertDelivers(a, restarted, 64);
    }

    private void withFrequentProbes() {
        fixture.options().keepAlive(INTERVAL);
        fixture.require(Feature.KEEP_ALIVE);
        requireScope(THROUGH_THE_DEVICE);
    }

    private FabricException await(CompletableFuture<FabricException> failure) {
        fixture.until("the peer's failure", failure::isDone);
        return failure.join();
    }

    @Test
    void peer5_aTransmitsErrorFailsEachOpenHandle() {
        fixture.options().keepAlive(Duration.ofSeconds(-1));
        connectOn(EFA_FABRICS, THROUGH_THE_DEVICE);
        Peer own = a.endpoint().openPeer(toB.address());
        Peer closed = a.endpoint().openPeer(toB.address());
        CompletableFuture<FabricException> failure = own.whenFailed();
        CompletableFuture<FabricException> ofClosed = closed.whenFailed();
        closed.close();
        b.close();
        a.run(a.filled(64).sendTo(toB)).assertFailed(ErrorCode.ENOTCONN, BAD_DESTINATION);
        assertThat(await(failure))
                .returns(ErrorCode.ENOTCONN, FabricException::code)
                .returns(BAD_DESTINATION, FabricException::providerError)
                .returns(own, FabricException::peer);
        assertThat(toB.whenFailed()).as("a future that is asked for afterwards").isCompleted();
        assertThat(ofClosed).as("that of a handle which had closed").isCancelled();
        assertThat(a.endpoint().openPeer(toB.address()).whenFailed())
                .as("that of a new handle")
                .isNotDone();
    }

    @Test
    void peer5_aBadKeyOrATimeoutIsNoFailure() {
        fixture.options().transmitTimeout(Duration.ofMillis(200)).keepAlive(INTERVAL);
        connectOn(EFA_FABRICS, THROUGH_THE_DEVICE);
        CompletableFuture<FabricException> failure = toB.whenFailed();
        if (TransferKind.WRITE.isDeviceRma(fixture)) {
            Block target = b.blank(64);
            Operation write = a.filled(64).writeTo(toB, target);
            target.close();
            a.run(write).assertFailed();
        }
        b.inbox().polling(Inbox.Polling.NONE);
        a.run(a.filled(64).sendTo(toB).deliveryComplete()).assertFailed(ErrorCode.ETIMEDOUT, 0);
        fixture.pollFor(INTERVAL.multipliedBy(4));
        assertThat(failure).isNotDone();
    }

    @ParameterizedTest(name = "they have met: {0}")
    @ValueSource(booleans = {true, false})
    void peer6_probesFindAClosedEndpointAndShowNowhere(boolean met) {
        withFrequentProbes();
        Counter counter = fixture.a().domain().counter();
        EndpointOptions counted = Port.options().counter(counter, OperationKind.READ, OperationKind.WRITE);
        introduce(fixture.a().inbox().port(counted), fixture.b().port());
        if (met) {
            a.meet(b);
        }
        List<Long> before = statistics();
        CompletableFuture<FabricException> failure = toB.whenFailed();
        fixture.pollFor(INTERVAL.multipliedBy(5));
        assertThat(failure).as("the future, while the peer lives").isNotDone();
        b.close();
        assertThat(await(failure).code()).isEqualTo(ErrorCode.ENOTCONN);
        fixture.assertSilence();
        assertThat(statistics()).as("the statistics").isEqualTo(before);
        assertThat(counter.value() + counter.errors()).as("the counter").isZero();
    }

    private List<Long> statistics() {
        return Stream.of(Statistic.values())
                .map(fixture.a().domain()::statistic)
                .toList();
    }

    @ParameterizedTest(name = "killed: {0}")
    @ValueSource(booleans = {true, false})
    void peer6_probesFindADeadOrSilentProcess(boolean killed) {
        withFrequentProbes();
        assumeTrue(fixture.a().control().isPresent(), "a real device answers for a stopped process");
        Party lost = fixture.spawned();
        connect(fixture.a().port(), lost.port());
        CompletableFuture<FabricException> failure = toB.whenFailed();
        if (killed) {
            lost.kill();
        } else {
            lost.suspend();
        }
        fixture.a().control().orElseThrow().timeout(Duration.ofMillis(200));
        assertThat(await(failure).code()).isIn(ErrorCode.ECONNABORTED, ErrorCode.EHOSTUNREACH, ErrorCode.ENOTCONN);
    }

    @Test
    void peer7_aFailureEndsTheSendsThatWaitForThePeer() {
        withFrequentProbes();
        connectOn(EFA);
        a.post(a.filled(LONG).sendTo(toB).context(0));
        a.post(a.filled(4 * MIB).sendTo(toB).tag(1).context(1));
        fixture.assertSilence();
        b.close();
        List<Event> ends = a.inbox().next(2);
        assertEachOnce(ends, 2);
        ends.forEach(end -> end.assertFailed(ErrorCode.ENOTCONN, BAD_DESTINATION));
        fixture.assertSilence();
    }

    @ParameterizedTest(name = "{0}")
    @EnumSource(names = {"SEND", "TAGGED"})
    void peer7_aFailureEndsTheReceivesThatNameThePeer(TransferKind transfer) {
        withFrequentProbes();
        requireScope(EFA);
        assumeFalse(
                transfer == TransferKind.SEND && fixture.a().has(Guard.REFUSE_DIRECTED_CANCEL),
                "a guard keeps such a receive from being cancelled");
        Inbox receives = fixture.a().inbox();
        introduce(Port.options().receiveQueue(receives.queue()), Port.options());
        b.run(b.filled(64).sendTo(toA).tag(1).data(7)).assertOk();
        a.inbox().polling(Inbox.Polling.NONE); // The queue of the receives must be enough.
        a.post(transfer.receive(a.blank(64)).from(toB).context(1));
        fixture.pollFor(INTERVAL.multipliedBy(4));
        fixture.assertSilence();
        b.close();
        Event failure = receives.take(1).assertFailed(ErrorCode.ENOTCONN, BAD_DESTINATION);
        assertThat(failure.peer()).isSameAs(toB);
        a.post(a.blank(64).receive().tag(1).from(toB).context(2));
        receives.take(2).assertOk().assertData(7);
    }
}
