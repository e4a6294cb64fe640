package org.ofi4j.conformance.rules;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.ofi4j.Access;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.Feature;
import org.ofi4j.Limit;
import org.ofi4j.Operation;
import org.ofi4j.OperationKind;
import org.ofi4j.Peer;
import org.ofi4j.QueueOptions;
import org.ofi4j.conformance.fixture.Block;
import org.ofi4j.conformance.fixture.Event;
import org.ofi4j.conformance.fixture.Inbox;
import org.ofi4j.conformance.fixture.Port;

/** CQ: reading a queue. A is the reader. */
final class CqRules extends RuleGroup {
    private static final int ENDPOINTS = 5;
    private static final Duration HELD_BACK = Duration.ofMillis(200);

    /** Polls A's queue by hand, never for more than a limit, until it has given some entries. */
    private List<Event> read(int count, int limit) {
        List<Event> all = new ArrayList<>();
        fixture.until(() -> count + " entries, not only " + all, () -> {
            List<Event> some = a.inbox().poll(limit);
            assertThat(some).as("the entries of one poll").hasSizeLessThanOrEqualTo(limit);
            all.addAll(some);
            return all.size() >= count;
        });
        assertThat(a.inbox().poll(limit)).as("entries after the last").isEmpty();
        return all;
    }

    @ParameterizedTest(name = "limit {0}")
    @ValueSource(ints = {1, 2, 16})
    void cq1_aPollGivesAtMostItsLimit(int limit) {
        connect();
        assertThat(a.inbox().poll(limit)).as("entries of an empty queue").isEmpty();
        enqueue(5);
        assertEachOnce(read(5, limit), 5);
    }

    @Test
    void cq2_entriesSurviveAnErrorAmongThem() {
        connect();
        a.inbox().polling(Inbox.Polling.DRIVE);
        Block message = b.filled(64);
        for (int i = 0; i < 5; i++) {
            a.post(a.blank(i % 2 == 0 ? 64 : 8).receive().context(i));
            b.run(message.sendTo(toA));
        }
        fixture.settle();
        List<Event> events = read(5, 1);
        assertEachOnce(events, 5);
        assertThat(events).as("the entries").allMatch(event -> event.ok() == (event.context() % 2 == 0));
    }

    @Test
    void cq3_anOverfullQueueKeepsItsEntriesOrSaysSo() {
        connect(
                fixture.a().inbox(new QueueOptions().size(4)).port(Port.options()),
                fixture.b().port());
        a.inbox().polling(Inbox.Polling.DRIVE);
        Block sink = a.blank(64);
        Block message = b.filled(64);
        repeat(32, i -> a.post(sink.receive().context(i)));
        repeat(32, i -> b.post(message.sendTo(toA)));
        fixture.settle();
        try {
            assertEachOnce(read(32, 8), 32);
        } catch (FabricException overrun) {
            assertCode(ErrorCode.EOVERRUN, overrun);
            assertRefused(ErrorCode.EOVERRUN, () -> a.inbox().poll(8));
        }
    }

    @Test
    void cq3_theDevicesQueueHoldsAllThatItsEndpointsCanHave() {
        requireScope(EFA_DIRECT);
        int depth = (int) fixture.a().capabilities().limit(Limit.RECEIVE_DEPTH);
        Inbox shared = fixture.a().inbox(new QueueOptions().size(4));
        Port sender = fixture.another().port();
        Block sink = fixture.a().blank(8, Access.REMOTE_READ); // A writable region would have the queue drained.
        Block message = sender.filled(8);
        shared.polling(Inbox.Polling.NONE);
        for (int endpoint = 0; endpoint < ENDPOINTS; endpoint++) {
            Port receiver = shared.port(Port.options().receiveDepth(depth));
            Operation send = message.sendTo(sender.peer(receiver));
            for (int i = 0; i < depth; i++) {
                receiver.post(sink.receive().context(endpoint * depth + i));
                sender.post(send);
            }
            sender.expectNext(depth);
        }
        shared.polling(Inbox.Polling.TAKE);
        assertEachOnce(shared.next(ENDPOINTS * depth), ENDPOINTS * depth);
    }

    @Test
    void cq3_noWriteWithDataIsLostWhileTheTargetDoesNotPoll() {
        fixture.require(Feature.EFA, Feature.RMA, Feature.UNSOLICITED_WRITES);
        connect(fixture.a().port(), fixture.another().port());
        int count = 40_000; // It is more than a queue of the device holds.
        Operation write = b.filled(8).writeTo(toA, a.blank(8));
        a.inbox().polling(Inbox.Polling.NONE);
        for (int i = 0; i < count; i++) {
            if (!b.endpoint().tryPost(write.data(i)) && !passesSoon(write)) {
                a.inbox().polling(Inbox.Polling.TAKE); // The target may hold the writer back instead.
                b.post(write);
            }
            b.inbox().drain().forEach(Event::assertOk);
        }
        a.inbox().polling(Inbox.Polling.TAKE);
        assertThat(a.expectNext(count).stream().map(Event::data).distinct())
                .as("the distinct data")
                .hasSize(count);
    }

    private boolean passesSoon(Operation refused) {
        if (fixture.poll() == 0) {
            long deadline = fixture.nanoTime() + HELD_BACK.toNanos();
            fixture.until("room for a post", () -> !b.inbox().drain().isEmpty() || fixture.nanoTime() > deadline);
        }
        return b.endpoint().tryPost(refused);
    }

    @Test
    void cq4_aSharedQueueReportsEachOperationOnce() {
        connect();
        Port leaving = a.inbox().port(Port.options());
        leaving.meet(b);
        a.inbox().polling(Inbox.Polling.DRIVE);
        for (int i = 0; i < 8; i += 2) {
            for (Port port : List.of(leaving, a)) {
                port.post(port.blank(64).receive().context(i));
                port.post(port.filled(64).sendTo(port.peer(b)).context(i + 1));
                b.run(b.blank(64).receive()).assertOk();
                b.run(b.filled(64).sendTo(b.peer(port)).deliveryComplete()).assertOk();
            }
        }
        leaving.close();
        List<Event> events = read(8, 3);
        assertEachOnce(events, 8);
        assertThat(events)
                .as("the entries")
                .allMatch(Event::ok)
                .extracting(Event::endpoint)
                .containsOnly(a.endpoint());
    }

    @Test
    void cq5_aSilentOperationReportsOnlyFailure() {
        connect();
        Block message = b.filled(64);
        Block sink = a.blank(64);
        a.post(sink.receive().silent().context(1));
        b.post(message.sendTo(toA).silent().context(2));
        fixture.until("the silent message to land", () -> sink.holds(message));
        fixture.assertSilence();
        assertDelivers(b, a, 64);
        a.post(a.blank(8).receive().silent().context(3));
        b.post(message.sendTo(toA));
        a.take(3).assertFailed();
    }

    @ParameterizedTest(name = "{0} B")
    @MethodSource(Sizes.PROTOCOLS)
    void cq6_anEntryNamesAKnownSender(int size) {
        fixture.require(Feature.SOURCE);
        connectFor(TransferKind.SEND, size);
        Port second = fixture.b().port();
        Port stranger = fixture.b().port();
        Map<Port, Peer> known = Map.of(b, toB, second, a.peer(second));
        for (Port sender : List.of(second, stranger, b)) {
            a.post(a.blank(size).receive().context(1));
            sender.run(sender.filled(size).sendTo(sender.peer(a))).assertOk();
            assertThat(a.expect(1).peer()).as("the sender").isSameAs(known.get(sender));
        }
    }

    @ParameterizedTest(name = "only the transmit queue: {0}")
    @ValueSource(booleans = {true, false})
    void cq7_anEmptyPollOfEitherQueueDrivesBothDirections(boolean transmitQueue) {
        requireScope(EFA);
        Inbox transmits = fixture.a().inbox();
        Inbox receives = fixture.a().inbox();
        introduce(
                transmits.port(Port.options().receiveQueue(receives.queue())),
                fixture.b().port());
        transmits.polling(transmitQueue ? Inbox.Polling.DRIVE : Inbox.Polling.NONE);
        receives.polling(transmitQueue ? Inbox.Polling.NONE : Inbox.Polling.DRIVE);
        a.post(a.blank(LONG).receive().context(1));
        a.post(a.filled(LONG).sendTo(toB).context(2));
        b.run(b.blank(LONG).receive()).assertOk();
        b.run(b.filled(LONG).sendTo(toA).deliveryComplete()).assertOk();
        fixture.assertSilence();
        List.of(transmits, receives).forEach(inbox -> inbox.polling(Inbox.Polling.TAKE));
        receives.take(1).assertOk(OperationKind.RECEIVE, LONG);
        transmits.take(2).assertOk(OperationKind.SEND, LONG);
    }

    @Test
    void cq8_entriesHaveNoTags() {
        connectOn(EFA_DIRECT);
        assertRefused(ErrorCode.EOPNOTSUPP, () -> a.post(a.blank(64).receive().tag(1)));
        assertRefused(
                ErrorCode.EOPNOTSUPP, () -> b.post(b.filled(64).sendTo(toA).tag(1)));
        Event arrival = exchange(b, b.filled(64).sendTo(toA), a, a.blank(64).receive());
        assertThat(arrival.assertOk().tagged())
                .as("whether the entry is tagged")
                .isFalse();
    }
}
