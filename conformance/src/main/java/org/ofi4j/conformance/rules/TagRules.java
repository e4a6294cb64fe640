package org.ofi4j.conformance.rules;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.ofi4j.ErrorCode;
import org.ofi4j.Feature;
import org.ofi4j.Operation;
import org.ofi4j.OperationKind;
import org.ofi4j.conformance.fixture.Block;
import org.ofi4j.conformance.fixture.Event;

/** TAG: tagged messages. */
final class TagRules extends RuleGroup {
    private static final long TAG = 0x1234_5678_9ABC_DEF0L;

    @BeforeEach
    void connectWithTags() {
        connectWith(Feature.TAGGED);
    }

    /** Sends a tagged message that has no receive, and peeks until it is there. */
    private Block sendEarly(int size) {
        Block message = a.filled(size);
        a.post(message.sendTo(toB).tag(TAG).data(7).context(9));
        fixture.until("a peek to find the message", () -> b.run(peek()).ok());
        return message;
    }

    private static Operation peek() {
        return new Operation().peek(TAG, 0);
    }

    private void assertNothingToPeek() {
        assertThat(b.run(peek()).error()).as("the outcome of a peek").isEqualTo(ErrorCode.ENOMSG);
    }

    @Test
    void tag1_theOldestAgreeingReceiveMatches() {
        Block sink = b.blank(64);
        b.post(sink.receive().tag(0x200, 0xFF).context(0));
        b.post(sink.receive().tag(0x1F0, 0xFF).context(1));
        b.post(sink.receive().tag(0x142).context(2));
        b.post(sink.receive().tag(0, -1).context(3));
        long[][] tagAndReceive = {{0x142, 1}, {0x142, 2}, {TAG, 3}, {0x2FF, 0}};
        for (long[] step : tagAndReceive) {
            a.run(a.filled(64).sendTo(toB).tag(step[0])).assertOk();
            Event arrival = b.inbox().next().assertOk();
            assertThat(arrival.context()).as("the receive for tag %x", step[0]).isEqualTo(step[1]);
            assertThat(arrival.tag()).as("the entry's tag").isEqualTo(step[0]);
        }
    }

    @ParameterizedTest(name = "{0} B")
    @MethodSource(Sizes.ALL)
    void tag1_aTaggedMessageArrivesWhole(int size) {
        bothWays(() -> assertDeliversTagged(size));
    }

    @Test
    void tag1_everySizeAroundAPacketArrives() {
        bothWays(() -> Sizes.aroundAPacket().forEach(this::assertDeliversTagged));
    }

    private void assertDeliversTagged(int size) {
        Block message = a.filled(size);
        Framed sink = Framed.blank(b, size);
        b.post(sink.block().receive().tag(TAG, 0xF).context(1));
        a.run(message.sendTo(toB).tag(TAG + 5)).assertOk(OperationKind.SEND, size);
        Event arrival = b.take(1).assertOk(OperationKind.RECEIVE, size);
        assertThat(arrival.tag()).as("the entry's tag").isEqualTo(TAG + 5);
        sink.assertHolds(message);
    }

    @ParameterizedTest(name = "the message is tagged: {0}")
    @ValueSource(booleans = {true, false})
    void tag2_taggedAndUntaggedNeverMatch(boolean tagged) {
        Operation anyTag = b.blank(64).receive().tag(0, -1);
        Operation untagged = b.blank(64).receive();
        Operation send = a.filled(64).sendTo(toB);
        b.post((tagged ? untagged : anyTag).context(1));
        a.post(tagged ? send.tag(0) : send);
        assertNoEntry(b, "entries of the other kind of receive");
        b.run(tagged ? anyTag : untagged).assertOk(OperationKind.RECEIVE, 64);
    }

    @ParameterizedTest(name = "{0} B")
    @MethodSource(Sizes.PROTOCOLS)
    void tag3_peekReportsAndLeaves(int size) {
        assertNothingToPeek();
        Block message = sendEarly(size);
        Event report = b.run(new Operation().peek(TAG ^ 1, 1))
                .assertOk(OperationKind.PEEK, size)
                .assertData(7);
        assertThat(report.tag()).as("the peek's tag").isEqualTo(TAG);
        Block sink = b.blank(size);
        b.run(sink.receive().tag(TAG)).assertOk(OperationKind.RECEIVE, size);
        sink.assertHolds(message);
        a.expect(9);
        assertNothingToPeek();
    }

    @ParameterizedTest(name = "{0} B")
    @MethodSource(Sizes.PROTOCOLS)
    void tag4_aClaimedMessageGoesOnlyToItsClaim(int size) {
        Block message = sendEarly(size);
        b.post(peek().claim().context(1));
        b.take(1).assertOk(OperationKind.PEEK, size);
        assertNothingToPeek();
        Block other = b.blank(size);
        Block sink = b.blank(size);
        b.post(other.receive().tag(TAG).context(2));
        Operation claimed = new Operation().receiveClaimed(sink.region(), 0, size);
        assertRefused(ErrorCode.ENOMSG, () -> b.post(claimed.context(3)));
        b.post(claimed.context(1));
        b.take(1).assertOk(OperationKind.RECEIVE, size);
        sink.assertHolds(message);
        a.expect(9);
        fixture.assertSilence();
        other.assertBlank();
    }

    static Stream<Arguments> discards() {
        return product(Sizes.protocols(), List.of(false, true));
    }

    @ParameterizedTest(name = "{0} B, after a claim: {1}")
    @MethodSource("discards")
    void tag5_discardDropsTheMessage(int size, boolean claim) {
        sendEarly(size);
        b.post((claim ? peek().claim() : peek().discard()).context(1));
        b.expect(1);
        if (claim) {
            b.post(new Operation().discardClaimed().context(1));
            b.expect(1);
        }
        if (fixture.bothHave(Feature.KEEP_ALIVE)) {
            a.expect(9);
        }
        assertNothingToPeek();
        assertDeliversTagged(64);
        Block sink = b.blank(size);
        b.post(sink.receive().tag(TAG));
        assertNoEntry(b, "entries for the dropped message");
        sink.assertBlank();
    }
}
