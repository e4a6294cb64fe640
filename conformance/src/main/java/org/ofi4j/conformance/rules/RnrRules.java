package org.ofi4j.conformance.rules;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.ofi4j.EndpointOptions;
import org.ofi4j.ErrorCode;
import org.ofi4j.OperationKind;
import org.ofi4j.conformance.fixture.Block;
import org.ofi4j.conformance.fixture.Event;
import org.ofi4j.conformance.fixture.Inbox;
import org.ofi4j.conformance.fixture.Port;

/** RNR: a receiver that is not ready. */
final class RnrRules extends RuleGroup {
    private static final int RECEIVER_NOT_READY = 10;
    private static final int SHALLOW = 16;

    /** Makes the pair with a B that has never been polled, and so has no buffer on either fabric. */
    private void introduceSleepingB(EndpointOptions atA) {
        introduce(fixture.a().inbox().port(atA), fixture.b().port());
        b.inbox().polling(Inbox.Polling.NONE);
    }

    @Test
    void rnr1_efaGivesUpByDefault() {
        fixture.options().resourceManagement(false);
        requireScope(EFA, THROUGH_THE_DEVICE);
        EndpointOptions options = Port.options();
        introduceSleepingB(options);
        options.rnrRetry(7); // Too late for the open endpoint.
        a.run(a.filled(64).sendTo(toB)).assertFailed(ErrorCode.ENORX, RECEIVER_NOT_READY);
    }

    @Test
    void rnr1_efaDirectRetriesForEverByDefault() {
        requireScope(EFA_DIRECT);
        EndpointOptions options = Port.options();
        introduceSleepingB(options);
        options.rnrRetry(0); // Too late for the open endpoint.
        a.post(a.filled(64).sendTo(toB).context(1));
        fixture.pollFor(Duration.ofMillis(300));
        fixture.assertSilence();
        b.post(b.blank(64).receive());
        a.expect(1);
    }

    @ParameterizedTest(name = "after a handshake: {0}")
    @ValueSource(booleans = {true, false})
    void rnr2_aSendWaitsForABuffer(boolean handshake) {
        if (handshake) {
            connect();
            b.inbox().polling(Inbox.Polling.NONE);
        } else {
            requireScope(EFA_FABRICS); // Other fabrics may refuse a post until the peer has accepted a connection.
            requireScope(THROUGH_THE_DEVICE);
            introduceSleepingB(Port.options());
        }
        Block message = a.filled(64);
        Block sink = b.blank(64);
        a.post(message.sendTo(toB).context(1));
        fixture.settle();
        b.inbox().polling(Inbox.Polling.TAKE);
        b.run(sink.receive()).assertOk(OperationKind.RECEIVE, 64);
        sink.assertHolds(message);
        a.expect(1);
        b.post(sink.receive());
        fixture.assertSilence();
    }

    @ParameterizedTest(name = "{0} B")
    @ValueSource(ints = {0, 32, 33, 8 * KIB})
    void rnr3_eachSendBeyondTheReceivesFails(int size) {
        requireScope(EFA_DIRECT);
        connect(Port.options().rnrRetry(0), Port.options());
        Block message = a.filled(size);
        repeat(3, i -> b.post(b.blank(size).receive()));
        repeat(8, i -> a.post(message.sendTo(toB).context(i)));
        List<Event> sends = a.inbox().next(8);
        assertEachOnce(sends, 8);
        assertThat(sends).as("the sends").filteredOn(Event::ok).hasSize(3);
        sends.stream()
                .filter(send -> !send.ok())
                .forEach(send -> send.assertFailed(ErrorCode.ENORX, RECEIVER_NOT_READY));
        b.expectNext(3);
        b.post(b.blank(size).receive());
        fixture.assertSilence();
    }

    @Test
    void rnr4_aStalledPeerAbsorbsOnlyItsDepth() {
        fixture.options().resourceManagement(false);
        requireScope(EFA, THROUGH_THE_DEVICE);
        connect(Port.options().rnrRetry(0), Port.options().receiveDepth(SHALLOW));
        fixture.settle();
        b.inbox().polling(Inbox.Polling.NONE);
        Block message = a.filled(64);
        List<Event> sends = Stream.generate(() -> a.run(message.sendTo(toB)))
                .limit(2 * SHALLOW)
                .toList();
        sends.get(0).assertOk();
        sends.stream().skip(SHALLOW).forEach(send -> send.assertFailed(ErrorCode.ENORX, RECEIVER_NOT_READY));
        fixture.assertSilence();
    }

    static Stream<Arguments> transfers() {
        return product(List.of(TransferKind.values()), Sizes.protocols());
    }

    @ParameterizedTest(name = "{0}, {1} B")
    @MethodSource("transfers")
    void rnr5_resourceManagementHidesIt(TransferKind transfer, int size) {
        requireScope(EFA);
        transfer.require(fixture, size);
        connect(Port.options().rnrRetry(0), Port.options().rnrRetry(0).receiveDepth(SHALLOW));
        b.inbox().polling(Inbox.Polling.NONE);
        Block local = a.filled(size);
        Block remote = b.blank(size);
        int posted = 0;
        while (posted < SHALLOW + 4 && a.endpoint().tryPost(transfer.start(toB, local, remote, posted))) {
            posted++;
        }
        fixture.settle();
        b.inbox().polling(Inbox.Polling.TAKE);
        for (int i = 0; i < posted && !transfer.isRma(); i++) {
            b.run(transfer.receive(remote)).assertOk(OperationKind.RECEIVE, size);
        }
        assertEachOnce(a.expectNext(posted), posted);
        fixture.until("the bytes to land", () -> remote.holds(local));
    }
}
