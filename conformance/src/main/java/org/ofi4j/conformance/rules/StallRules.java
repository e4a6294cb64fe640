package org.ofi4j.conformance.rules;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.ofi4j.EndpointOptions;
import org.ofi4j.Feature;
import org.ofi4j.Operation;
import org.ofi4j.OperationKind;
import org.ofi4j.Peer;
import org.ofi4j.conformance.fixture.Block;
import org.ofi4j.conformance.fixture.Event;
import org.ofi4j.conformance.fixture.Fixture;
import org.ofi4j.conformance.fixture.Inbox;
import org.ofi4j.conformance.fixture.Party;
import org.ofi4j.conformance.fixture.Port;
import org.ofi4j.spi.DeviceControl;

/** STALL: peers that stop in the middle of a transfer, flood, or return after a break. */
final class StallRules extends RuleGroup {
    private static final Duration BRIEF = Duration.ofMillis(100);
    private static final int SHALLOW = 8;
    private static final Scope GUARDED_EFA =
            fixture -> fixture.require(Feature.EFA, Feature.UNEXPECTED_MESSAGES, Feature.KEEP_ALIVE);

    /** How a party ends. */
    enum End {
        CLOSES,
        DIES,
        FALLS_SILENT
    }

    private DeviceControl controlOf(Party party) {
        assumeTrue(party.control().isPresent(), "a real device cannot be stopped");
        return party.control().orElseThrow();
    }

    private DeviceControl connectWithControl() {
        requireScope(GUARDED_EFA);
        DeviceControl device = controlOf(fixture.a());
        connect();
        return device;
    }

    /** Makes the pair of A and a party that can end in this way. */
    private void openForEnd(End end) {
        if (end == End.FALLS_SILENT) {
            controlOf(fixture.a()).timeout(Duration.ofMillis(500));
        }
        a = fixture.a().port();
        b = (end == End.CLOSES ? fixture.b() : fixture.spawned()).port();
    }

    private void endB(End end) {
        switch (end) {
            case CLOSES -> b.close();
            case DIES -> b.party().kill();
            default -> b.party().suspend();
        }
    }

    /** Finishes a handshake, without a handle at the receiver. */
    private void handshake(Port from, Port to) {
        assertDelivers(from, to, 8);
        assertDelivers(from, to, 8);
        fixture.settle();
    }

    /** Begins a long message, whose sender then polls no more. */
    private void stallInside(Port sender, Operation send) {
        sender.inbox().polling(Inbox.Polling.NONE);
        sender.post(send);
        fixture.settle();
    }

    @Test
    void stall1_aStalledSenderHoldsOnlyItsPartOfAMultiReceive() {
        requireScope(GUARDED_EFA);
        connect(Port.options(), Port.options().multiReceiveMinimum(64));
        Port stalled = fixture.another().port();
        handshake(stalled, b);
        Block first = b.blank(LONG + 128);
        Block second = b.blank(64);
        b.post(first.receive().multiReceive().context(1));
        b.post(second.receive().context(2));
        stallInside(stalled, stalled.filled(LONG).sendTo(stalled.peer(b)));

        for (Block place : List.of(first.slice(LONG, 64), first.slice(LONG + 64, 64), second)) {
            Block message = a.filled(64);
            a.run(message.sendTo(toB)).assertOk();
            Event arrival = b.inbox().next().assertOk(OperationKind.RECEIVE, 64);
            assertThat(arrival.offset()).as("the offset").isEqualTo(place.offset());
            place.assertHolds(message);
        }

        stalled.close();
        List<Event> last = b.inbox().next(2);
        Event failure = last.get(0).assertFailed();
        assertThat(failure.context()).as("the failed receive").isEqualTo(1);
        assertThat(last.get(1).assertOk().kind()).as("the last entry").isEqualTo(OperationKind.BUFFER_RELEASED);
    }

    @ParameterizedTest(name = "the sender {0}, and has a handle: {1}")
    @CsvSource({"CLOSES, true", "CLOSES, false", "DIES, false", "FALLS_SILENT, false"})
    void stall2_aMatchedReceiveEndsWithItsSender(End end, boolean known) {
        requireScope(GUARDED_EFA);
        openForEnd(end);
        handshake(b, a);
        if (known) {
            a.peer(b);
        }
        Block whole = b.filled(64);
        Block expected = a.blank(64).put(whole.content());
        Block sink = a.blank(LONG);
        b.run(whole.sendTo(b.peer(a)).tag(1)).assertOk();
        a.post(sink.receive().context(1));
        stallInside(b, b.filled(LONG).sendTo(b.peer(a)));

        endB(end);

        // Only a probe finds that the sender has gone, and probes are up to a second apart.
        fixture.allow(Duration.ofSeconds(1));
        a.take(1).assertFailed();
        sink.close();
        sink.assertReleased(true, "after its receive has failed");
        Block late = a.blank(64);
        a.run(late.receive().tag(1)).assertOk();
        late.assertHolds(expected);
    }

    @Test
    void stall2_aSenderThatOnlyPollsLateLosesNothing() {
        connectOn(GUARDED_EFA);
        Block message = a.filled(LONG);
        Block sink = b.blank(LONG);
        b.post(sink.receive().context(1));
        stallInside(a, message.sendTo(toB).context(2));
        fixture.pollFor(Duration.ofMillis(1200));

        a.inbox().polling(Inbox.Polling.TAKE);

        a.expect(2);
        b.expect(1);
        sink.assertHolds(message);
    }

    static Stream<Arguments> lostSends() {
        return product(List.of(64, 32 * KIB, LONG, MIB), List.of(false, true));
    }

    @ParameterizedTest(name = "{0} B, to a new handle: {1}")
    @MethodSource("lostSends")
    void stall3_messagesFlowAgainAfterABreak(int size, boolean newHandle) {
        DeviceControl device = connectWithControl();
        device.timeout(BRIEF);
        device.hold();
        Block lost = a.filled(size);
        repeat(3, i -> a.post(lost.sendTo(toB).tag(1).context(i)));
        a.inbox().next(3).forEach(Event::assertFailed);
        lost.close();
        lost.assertReleased(true, "after its sends have failed");
        device.timeout(Duration.ofSeconds(10));
        device.release();
        if (newHandle) {
            toB.close();
        }

        for (int later : new int[] {64, LONG, 32 * KIB, MIB}) {
            assertDelivers(a, b, later);
            assertDelivers(b, a, later);
        }
    }

    @Test
    void stall3_aMessageThatItsSenderGaveUpEndsItsReceive() {
        DeviceControl device = connectWithControl();
        b.post(b.blank(LONG).receive().tag(1).context(1));
        stallInside(a, a.filled(LONG).sendTo(toB).tag(1).context(2));
        device.timeout(BRIEF);
        device.hold();
        a.inbox().polling(Inbox.Polling.TAKE);
        a.take(2).assertFailed();

        device.timeout(Duration.ofSeconds(10));
        device.release();

        b.take(1).assertFailed();
        assertDelivers(a, b, LONG);
    }

    @Test
    void stall3_nothingLandsInAReceiveThatHasFailed() {
        DeviceControl device = connectWithControl();
        Block sink = a.blank(LONG);
        Block alias = sink.alias();
        a.post(alias.receive().context(1));
        stallInside(b, b.filled(LONG).sendTo(toA).deliveryComplete().context(2));
        device.timeout(BRIEF);
        device.hold();
        a.take(1).assertFailed();
        alias.close();
        alias.assertReleased(true, "after its receive has failed");
        sink.clear();

        device.timeout(Duration.ofSeconds(10));
        device.release();
        b.inbox().polling(Inbox.Polling.TAKE);

        assertDelivers(b, a, LONG);
        assertDelivers(a, b, 64);
        sink.assertBlank();
        fixture.settle();
        assertThat(b.inbox().drain())
                .as("the entries of the send that was not delivered")
                .noneMatch(Event::ok);
    }

    @Test
    void stall3_aRefusedSendEndsNoOther() {
        fixture.options().resourceManagement(false);
        requireScope(GUARDED_EFA);
        fixture.require(Feature.DEVICE_READ);
        connect(Port.options().rnrRetry(0), Port.options().receiveDepth(SHALLOW));
        Block message = a.filled(MIB);
        a.post(message.sendTo(toB).tag(1).context(1));
        fixture.settle();
        b.inbox().polling(Inbox.Polling.NONE);
        Block other = a.filled(8600);
        fixture.until("a send to be refused", () -> {
            a.post(other.sendTo(toB).tag(2).context(2));
            return a.inbox().drain().stream().anyMatch(send -> !send.ok());
        });

        b.inbox().polling(Inbox.Polling.TAKE);
        fixture.pollFor(BRIEF);

        Block sink = b.blank(MIB);
        b.run(sink.receive().tag(1)).assertOk();
        sink.assertHolds(message);
        a.expect(1);
    }

    @Test
    void stall4_aFloodMeetsBackPressureAndSparesOthers() {
        connectOn(GUARDED_EFA);
        Port other = fixture.another().port();
        Operation send = a.filled(60 * KIB).sendTo(toB).tag(1);
        int offered = 2 * KIB;
        int sent = 0;
        for (boolean moved = true; moved && sent < offered; ) {
            int before = sent;
            for (int idle = 0; idle < 64 && sent < offered; idle++) {
                while (sent < offered && a.endpoint().tryPost(send.data(sent))) {
                    sent++;
                    idle = 0;
                }
                fixture.poll();
            }
            fixture.settle();
            moved = sent > before;
        }
        assertThat(sent).as("the messages of 60 KiB that were accepted").isBetween(700, 1400);

        for (int size : new int[] {64, LONG}) {
            assertDelivers(other, b, size);
        }
        Block sink = b.blank(60 * KIB);
        for (int i = 0; i < sent; i++) {
            b.run(sink.receive().tag(1)).assertOk().assertData(i);
        }
        a.expectNext(sent);
        assertDelivers(a, b, 64);
    }

    @ParameterizedTest(name = "{0} B")
    @ValueSource(ints = {64, MIB})
    void stall5_aCloseWaitsForNoPeerThatDoesNotPoll(int size) {
        requireScope(GUARDED_EFA);
        assumeTrue(size < MIB || fixture.bothHave(Feature.DEVICE_READ), "only a device's read needs no sender's poll");
        connect(
                new EndpointOptions().transmitDepth(SHALLOW * 8).rnrRetry(7),
                Port.options().receiveDepth(SHALLOW));
        b.inbox().polling(Inbox.Polling.NONE);
        b.post(b.filled(size).sendTo(toA).deliveryComplete());
        Block filler = a.filled(64);
        for (int i = 0;
                i < 4 * SHALLOW && a.endpoint().tryPost(filler.sendTo(toB).silent());
                i++) {
            fixture.poll();
        }
        a.run(a.blank(size).receive()).assertOk();

        long start = fixture.nanoTime();
        a.close();

        assertThat(Duration.ofNanos(fixture.nanoTime() - start))
                .as("the close's time")
                .isLessThan(Fixture.TIMEOUT);
        assertDelivers(fixture.a().port(), fixture.another().port(), 64);
    }

    @ParameterizedTest(name = "the receiver {0}, {1} B")
    @CsvSource({"CLOSES, 0", "CLOSES, " + LONG, "DIES, " + MIB, "FALLS_SILENT, 64"})
    void stall6_aSendToAFailedPeerLetsGoOfItsRegion(End end, int size) {
        requireScope(GUARDED_EFA);
        openForEnd(end);
        Peer receiver = a.meet(b);
        Block message = a.filled(size);
        repeat(4, i -> a.post(message.sendTo(receiver).deliveryComplete()));
        fixture.settle();

        endB(end);

        a.inbox().next(4).forEach(Event::assertFailed);
        message.close();
        fixture.until("the region's release", message.region()::isReleased);
    }

    @ParameterizedTest(name = "{0} B")
    @ValueSource(ints = {0, 64})
    void stall6_aReadThatWaitsForAHandshakeLetsGoOfItsRegion(int size) {
        requireScope(GUARDED_EFA);
        fixture.require(Feature.RMA);
        introduce(fixture.a().port(), fixture.b().port());
        Block sink = a.blank(size);
        Operation read = sink.readFrom(toB, b.blank(size));
        b.close();

        a.post(a.filled(64).sendTo(toB));
        a.post(read);

        a.inbox().next(2).forEach(Event::assertFailed);
        sink.close();
        fixture.until("the region's release", sink.region()::isReleased);
    }

    @ParameterizedTest(name = "delivery-complete: {0}")
    @ValueSource(booleans = {true, false})
    void stall7_mediumSendsToAStalledPeerLeavePacketsForOthers(boolean deliveryComplete) {
        requireScope(GUARDED_EFA);
        connect(
                Port.options().deliveryComplete(deliveryComplete),
                Port.options().receiveDepth(SHALLOW));
        Port other = fixture.another().port();
        b.inbox().polling(Inbox.Polling.NONE);
        Block message = a.filled(64 * KIB);
        for (int round = 0; round < 8; round++) {
            for (boolean accepted = true; accepted; ) {
                accepted = a.endpoint().tryPost(message.sendTo(toB).silent());
            }
            fixture.settle();
        }

        for (int size : new int[] {64, 64 * KIB, LONG}) {
            assertDelivers(a, other, size);
            assertDelivers(other, a, size);
        }
    }

    @Test
    void stall7_longSendsToAPeerThatStallsInsideThemLeavePacketsForOthers() {
        connectOn(GUARDED_EFA);
        Port other = fixture.another().port();
        Block message = a.filled(LONG);
        Block sink = b.blank(LONG);
        int count = 64;
        a.inbox().polling(Inbox.Polling.NONE);
        for (int i = 0; i < count; i++) {
            b.post(sink.receive().silent());
            a.post(message.sendTo(toB).context(i));
        }
        fixture.settle();
        b.inbox().polling(Inbox.Polling.NONE);
        a.inbox().polling(Inbox.Polling.TAKE);
        fixture.pollFor(BRIEF);

        for (int size : new int[] {64, 64 * KIB, LONG}) {
            assertDelivers(a, other, size);
        }
        b.inbox().polling(Inbox.Polling.TAKE);
        assertEachOnce(a.expectNext(count), count);
    }

    @Test
    void stall7_mediumSendsThatWaitForTheirReceivesGetTheDepth() {
        requireScope(GUARDED_EFA);
        connect(Port.options().deliveryComplete(true), Port.options());
        Block message = a.filled(64 * KIB);
        int count = 100;
        repeat(count, i -> a.post(message.sendTo(toB).tag(i).context(i)));

        Block sink = b.blank(64 * KIB);
        for (int i = count - 1; i >= 0; i--) {
            b.run(sink.receive().tag(i)).assertOk();
            a.expect(i);
        }
    }
}
