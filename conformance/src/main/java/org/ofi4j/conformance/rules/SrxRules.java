package org.ofi4j.conformance.rules;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.ofi4j.Domain;
import org.ofi4j.ErrorCode;
import org.ofi4j.Feature;
import org.ofi4j.Guard;
import org.ofi4j.Operation;
import org.ofi4j.OperationKind;
import org.ofi4j.Peer;
import org.ofi4j.Statistic;
import org.ofi4j.conformance.fixture.Block;
import org.ofi4j.conformance.fixture.Event;
import org.ofi4j.conformance.fixture.Inbox;
import org.ofi4j.conformance.fixture.Port;
import org.ofi4j.conformance.fixture.StoppedByGuard;

/** SRX: what an endpoint's close drops, and what a cancel does. A is the receiver. */
final class SrxRules extends RuleGroup {
    private static final int CANCELLED = -ErrorCode.ECANCELED.number();

    /** The queues that a posted receive can wait in. */
    enum Receive {
        UNTAGGED,
        TAGGED,
        DIRECTED,
        DIRECTED_TAGGED,
        MULTI;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT).replace('_', ' ');
        }
    }

    private Operation receive(Receive kind, Block into) {
        return switch (kind) {
            case UNTAGGED -> into.receive();
            case TAGGED -> needing(Feature.TAGGED, into.receive().tag(1));
            case DIRECTED -> needing(Feature.DIRECTED_RECEIVE, into.receive().from(toB));
            case DIRECTED_TAGGED ->
                needing(Feature.TAGGED, receive(Receive.DIRECTED, into).tag(1));
            case MULTI -> needing(Feature.MULTI_RECEIVE, into.receive().multiReceive());
        };
    }

    private Operation needing(Feature feature, Operation operation) {
        fixture.require(feature);
        return operation;
    }

    private void assertClosedSilently(long discards) {
        assertNoEntry(a, "entries after the close");
        Domain domain = fixture.a().domain();
        assertThat(domain.statistic(Statistic.COMPLETIONS_AFTER_CLOSE))
                .as("entries that the provider gave for the closed endpoint")
                .isZero();
        assertThat(domain.statistic(Statistic.DISCARDS))
                .as("operations that the close dropped")
                .isEqualTo(discards);
    }

    @ParameterizedTest(name = "{0}")
    @EnumSource
    void srx1_closeDropsReceivesSilently(Receive kind) {
        connect();
        Block sink = a.blank(8 * 16 * KIB);
        for (int i = 0; i < 8; i++) {
            a.post(receive(kind, sink.part(i, 16 * KIB)).context(i));
        }
        fixture.poll();
        a.close();
        assertClosedSilently(8);
    }

    @ParameterizedTest(name = "sends of {0} B")
    @ValueSource(ints = {64, LONG})
    void srx1_closeDropsTransmitsSilently(int size) {
        connectFor(TransferKind.SEND, size);
        b.inbox().polling(Inbox.Polling.NONE); // With no receive and no poll at B, none of the sends can end.
        Block message = a.filled(size);
        Operation send = message.sendTo(toB).deliveryComplete();
        a.post(send);
        long more =
                IntStream.range(0, 3).filter(i -> a.endpoint().tryPost(send)).count();
        fixture.assertSilence();
        a.close();
        assertClosedSilently(1 + more);
    }

    @ParameterizedTest(name = "{0}, sender known: {1}")
    @CsvSource({"SEND, true", "SEND, false", "TAGGED, true", "TAGGED, false"})
    void srx2_closeDropsUnexpectedMessages(TransferKind transfer, boolean known) {
        connectOn(EFA);
        Port sender = known ? b : fixture.b().port();
        Block message = sender.filled(MIB);
        sender.post(transfer.start(sender.peer(a), message, message, 1));
        for (int size : new int[] {0, 64, 4 * KIB}) {
            sender.run(transfer.start(sender.peer(a), message.slice(0, size), message, 2))
                    .assertOk();
        }
        fixture.settle();
        a.close();
        assertClosedSilently(0);
        Port successor = a.inbox().port(Port.options());
        successor.post(transfer.receive(successor.blank(MIB)));
        assertNoEntry(successor, "entries of a new endpoint on the queue");
    }

    @ParameterizedTest(name = "receives of {0} B")
    @ValueSource(ints = {64, 4 * KIB, 64 * KIB, LONG, MIB})
    void srx3_noReceiveBufferIsWrittenAfterTheClose(int size) {
        connectFor(TransferKind.SEND, size);
        Block sink = a.blank(12L * size);
        Block message = b.filled(size);
        repeat(12, i -> a.post(sink.part(i, size).receive()));
        repeat(4, i -> b.post(message.sendTo(toA)));
        a.expectNext(1);
        fixture.b().hold();
        repeat(4, i -> b.post(message.sendTo(toA)));
        a.close();
        sink.clear();
        fixture.b().release();
        repeat(4, i -> b.endpoint().tryPost(message.sendTo(toA)));
        fixture.settle();
        sink.assertBlank();
    }

    @ParameterizedTest(name = "sends of {0} B")
    @ValueSource(ints = {64, 4 * KIB, 64 * KIB, LONG, MIB})
    void srx3_noSendBufferIsReadAfterTheClose(int size) {
        connectFor(TransferKind.SEND, size);
        Block message = a.filled(size);
        Block original = a.blank(size).put(message.content());
        Block sink = b.blank(size).put(message.content());
        repeat(8, i -> b.post(sink.receive()));
        repeat(4, i -> a.post(message.sendTo(toB)));
        b.expectNext(1);
        fixture.a().hold();
        repeat(4, i -> a.post(message.sendTo(toB)));
        a.close();
        message.clear();
        fixture.a().release();
        fixture.settle();
        sink.assertHolds(original);
    }

    @Test
    void srx4_closeFreesWhatItDrops() {
        requireScope(EFA);
        int messages = 256;
        Block message = fixture.b().filled(LONG);
        Block sink = fixture.a().blank(LONG);
        Inbox atA = fixture.a().inbox();
        Inbox atB = fixture.b().inbox();
        long tolerated = messages * 8L * KIB / 4;
        long growth = ProcessMemory.growthPerRun(tolerated, () -> {
            connect(atA.port(Port.options()), atB.port(Port.options()));
            repeat(64, tag -> a.post(sink.receive().tag(tag)));
            repeat(messages, i -> b.post(message.slice(0, 8 * KIB).sendTo(toA)));
            b.expectNext(messages);
            b.post(message.sendTo(toA).tag(0));
            fixture.poll();
            List.of(a, b).forEach(Port::close);
            List.of(atA, atB).forEach(Inbox::drain);
        });
        assertThat(growth).as("bytes kept by each open, fill and close").isLessThan(tolerated);
    }

    @Test
    void srx5_queuedEntriesVanishAndTheQueueLivesOn() {
        connect();
        a.inbox().polling(Inbox.Polling.DRIVE);
        a.post(a.blank(64).receive());
        b.run(b.filled(64).sendTo(toA).deliveryComplete()).assertOk();
        a.close();
        a.inbox().polling(Inbox.Polling.TAKE);
        fixture.assertSilence();
        connect(a.inbox().port(Port.options()), fixture.b().port());
        assertDelivers(b, a, 64);
    }

    /**
     * A read that has met an error behind other entries stops there, and on efa-direct leaves the device's poll open.
     */
    @ParameterizedTest(name = "after a poll for {0}")
    @ValueSource(ints = {0, 1, 8})
    void srx5_unreadErrorsVanish(int limit) {
        requireScope(EFA_FABRICS);
        for (int round = 0; round < 4; round++) {
            connect();
            a.inbox().polling(a.party().has(Feature.AUTOMATIC_PROGRESS) ? Inbox.Polling.NONE : Inbox.Polling.DRIVE);
            for (int room : List.of(64, 64, 64, 64, 8, 8)) {
                a.post(a.blank(room).receive());
                b.run(b.filled(64).sendTo(toA));
            }
            a.inbox().poll(limit);
            a.close();
            a.inbox().polling(Inbox.Polling.TAKE);
        }
        fixture.assertSilence();
        connect(a.inbox().port(Port.options()), fixture.b().port());
        assertDelivers(b, a, 64);
    }

    @ParameterizedTest(name = "{0}")
    @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "MULTI")
    void srx6_cancelFailsAnUnmatchedReceive(Receive kind) {
        connectWith(Feature.CANCEL);
        Block cancelled = a.blank(64);
        a.post(receive(kind, cancelled).context(1));
        a.post(receive(kind, a.blank(64)).context(2));
        if (kind == Receive.DIRECTED && fixture.a().has(Guard.REFUSE_DIRECTED_CANCEL)) {
            assertRefused(ErrorCode.EOPNOTSUPP, () -> a.endpoint().cancelReceive(1));
            fixture.assertSilence();
            throw new StoppedByGuard(Guard.REFUSE_DIRECTED_CANCEL);
        }
        a.endpoint().cancelReceive(1);
        a.take(1).assertFailed(ErrorCode.ECANCELED, CANCELLED);
        Operation send = b.filled(64).sendTo(toA);
        b.run(kind == Receive.TAGGED || kind == Receive.DIRECTED_TAGGED ? send.tag(1) : send)
                .assertOk();
        a.expect(2);
        fixture.assertSilence();
        cancelled.assertBlank();
    }

    @Test
    void srx7_cancelOfAnUnknownContextChangesNothing() {
        connectWith(Feature.CANCEL);
        a.post(a.blank(64).receive().context(1));
        a.endpoint().cancelReceive(2);
        fixture.assertSilence();
        b.run(b.filled(64).sendTo(toA)).assertOk();
        a.expect(1);
        a.endpoint().cancelReceive(1);
        fixture.assertSilence();
    }

    @ParameterizedTest(name = "matched, by the same-host peer: {0}")
    @ValueSource(booleans = {false, true})
    void srx7_cancelOfAMatchedReceiveChangesNothing(boolean sameHost) {
        fixture.require(Feature.CANCEL, Feature.ORDERED_SENDS);
        assumeTrue(fixture.bothHave(Feature.SAME_HOST_PEER) == sameHost, "it depends on having a SAME_HOST_PEER");
        connect();
        Block message = b.filled(LONG);
        Block sink = a.blank(LONG);
        a.post(sink.receive().context(1));
        a.post(a.blank(8).receive().context(2));
        fixture.a().hold();
        b.post(message.sendTo(toA));
        b.post(message.slice(0, 8).sendTo(toA));
        a.expect(2); // Messages match in order, so the first receive is matched too.
        a.endpoint().cancelReceive(1);
        fixture.a().release();
        a.take(1).assertOk(OperationKind.RECEIVE, LONG);
        sink.assertHolds(message);
        b.expectNext(2);
    }

    @Test
    void srx8_cancelIsNotOffered() {
        connectOn(EFA_DIRECT);
        a.post(a.blank(64).receive().context(1));
        assertRefused(ErrorCode.ENOSYS, () -> a.endpoint().cancelReceive(1));
        b.run(b.filled(64).sendTo(toA)).assertOk();
        a.take(1).assertOk(OperationKind.RECEIVE, 64);
    }

    @Test
    void srx9_cancelReleasesAnIdleMultiReceive() {
        connectOn(EFA);
        a.post(a.blank(MIB).receive().multiReceive().context(1));
        b.run(b.filled(64).sendTo(toA)).assertOk();
        a.take(1).assertOk(OperationKind.RECEIVE, 64);
        a.endpoint().cancelReceive(1);
        Event last = a.take(1).assertFailed(ErrorCode.ECANCELED, CANCELLED);
        assertThat(last.kind()).as("the kind of the cancellation").isEqualTo(OperationKind.BUFFER_RELEASED);
        fixture.assertSilence();
    }

    @Test
    void srx9_cancelWaitsForALandingMessage() {
        requireScope(EFA);
        assumeTrue(fixture.canHold(), "only a device that can be held keeps a message landing");
        connect();
        Block message = b.filled(LONG);
        a.post(a.blank(MIB).receive().multiReceive().context(1));
        a.post(a.blank(8).receive().tag(0).context(2));
        fixture.a().hold();
        b.post(message.sendTo(toA));
        b.post(message.slice(0, 8).sendTo(toA).tag(0));
        a.expect(2); // Messages match in order, so the long one has begun to land.
        assertRefused(ErrorCode.EAGAIN, () -> a.endpoint().cancelReceive(1));
        fixture.a().release();
        a.take(1).assertOk(OperationKind.RECEIVE, LONG);
        a.endpoint().cancelReceive(1);
        a.take(1).assertFailed(ErrorCode.ECANCELED, CANCELLED);
    }

    @Test
    void srx10_aCloseInTheMiddleOfLongSendsLeavesTheOthersWorking() {
        connectOn(EFA, THROUGH_THE_DEVICE);
        Port leaving = fixture.a().port();
        Port receiver = fixture.b().port();
        Peer toReceiver = leaving.meet(receiver);
        // The first of these to end shows that the others, which take longer, have been told to send.
        for (int size : List.of(LONG, 4 * LONG - 1, 4 * LONG - 1, 4 * LONG - 1)) {
            receiver.post(receiver.blank(size).receive().context(size));
            leaving.post(leaving.filled(size).sendTo(toReceiver).context(size));
        }
        a.post(a.filled(4 * LONG - 1).sendTo(toB).context(1));
        b.post(b.blank(4 * LONG - 1).receive().context(1));
        receiver.expect(LONG);

        leaving.close();

        a.expect(1);
        b.expect(1);
        assertDelivers(a, b, LONG);
    }

    @Test
    void srx10_aCloseAbortsNoOtherEndpointsTransmit() {
        connectOn(EFA_FABRICS, THROUGH_THE_DEVICE);
        Port leaving = fixture.a().port();
        leaving.meet(b);
        fixture.settle();
        b.post(b.blank(64).receive().context(1));
        fixture.hold();
        a.post(a.filled(64).sendTo(toB).context(1));

        leaving.close();
        fixture.release();

        a.expect(1);
        b.expect(1);
    }
}
