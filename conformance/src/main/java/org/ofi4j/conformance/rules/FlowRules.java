package org.ofi4j.conformance.rules;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.ofi4j.EndpointOptions;
import org.ofi4j.ErrorCode;
import org.ofi4j.Feature;
import org.ofi4j.Limit;
import org.ofi4j.Operation;
import org.ofi4j.OperationKind;
import org.ofi4j.Peer;
import org.ofi4j.Region;
import org.ofi4j.Statistic;
import org.ofi4j.conformance.fixture.Block;
import org.ofi4j.conformance.fixture.Event;
import org.ofi4j.conformance.fixture.Fixture;
import org.ofi4j.conformance.fixture.Inbox;
import org.ofi4j.conformance.fixture.Port;

/** FLOW: back pressure and batches. */
final class FlowRules extends RuleGroup {
    private static final int MAX_DEPTH = 4096;

    /** Posts until refused, with no poll, and returns how many were accepted. */
    private static int fill(Port port, int depth, IntFunction<Operation> numbered) {
        int accepted = 0;
        while (port.endpoint().tryPost(numbered.apply(accepted))) {
            assertThat(++accepted).as("the posts that were accepted").isLessThanOrEqualTo(depth);
        }
        return accepted;
    }

    @ParameterizedTest(name = "depth up to {0}, {1} B")
    @CsvSource({"8, 64", MAX_DEPTH + ", 64", "512, 65536"})
    void flow1_aRefusedTransmitHasNoEffect(int maxDepth, int size) {
        TransferKind.SEND.require(fixture, size);
        int depth = (int)
                Math.min(maxDepth, Math.min(fixture.limit(Limit.TRANSMIT_DEPTH), fixture.limit(Limit.RECEIVE_DEPTH)));
        connect(Port.options().transmitDepth(depth), Port.options().receiveDepth(depth));
        Block message = a.filled(size);
        Block sink = b.blank(size);
        repeat(depth, i -> b.post(sink.receive()));
        int accepted = fill(a, depth, i -> message.sendTo(toB).data(i).context(i));
        assertEachOnce(a.expectNext(accepted), accepted);
        assertThat(b.expectNext(accepted))
                .extracting(Event::data)
                .doesNotHaveDuplicates()
                .doesNotContain(accepted);
        b.post(sink.receive());
        fixture.assertSilence();
        assertThat(a.endpoint().tryPost(message.sendTo(toB).data(accepted)))
                .as("the same post now")
                .isTrue();
        b.inbox().next().assertOk().assertData(accepted);
    }

    @Test
    void flow1_aRefusedReceiveHasNoEffect() {
        connect(Port.options(), Port.options().receiveDepth(16));
        Block sinks = b.blank(17 * 64);
        int accepted = fill(b, 16, i -> sinks.part(i, 64).receive().context(i));
        Block message = a.filled(64);
        IntStream.rangeClosed(0, accepted).forEach(i -> a.post(message.sendTo(toB)));
        assertEachOnce(b.expectNext(accepted), accepted);
        fixture.settle();
        sinks.part(accepted, 64).assertBlank();
        b.run(sinks.part(accepted, 64).receive()).assertOk(OperationKind.RECEIVE, 64);
    }

    @ParameterizedTest(name = "{0}")
    @EnumSource(names = {"WRITE", "READ", "SEND"})
    void flow2_aFirstPostPassesOnceBothPoll(TransferKind transfer) {
        requireScope(EFA);
        transfer.require(fixture, MIB);
        introduce(fixture.a().port(), fixture.b().port());
        Block local = transfer == TransferKind.READ ? a.blank(MIB) : a.filled(MIB);
        Block remote = transfer == TransferKind.READ ? b.filled(MIB) : b.blank(MIB);
        b.post(remote.receive().silent());
        a.run(transfer.start(toB, local, remote, 1).deliveryComplete()).assertOk();
        remote.assertHolds(local);
        fixture.assertSilence();
        fixture.report("refusals", Long.toString(fixture.a().domain().statistic(Statistic.REFUSED_POSTS)));
    }

    /** Opens a batch of transmits at A, or of receives at B, and gives {@code end} one more operation of the kind. */
    private void assertBatchEnds(
            TransferKind transfer, boolean ofReceives, int count, BiConsumer<Port, Operation> end) {
        connectFor(transfer, 64);
        Block local = a.filled(64);
        Block remote = b.blank(64);
        for (int i = 0; i < count && !transfer.isRma(); i++) {
            b.post(ofReceives ? remote.receive().more() : remote.receive());
        }
        for (int i = 0; i < count && transfer.isRma() && !b.party().has(Feature.UNSOLICITED_WRITES); i++) {
            b.post(remote.slice(0, 0).receive());
        }
        for (int i = 0; i < count; i++) {
            Operation transmit = transfer.start(toB, local, remote, i);
            a.post(ofReceives ? transmit : transmit.more());
        }
        if (ofReceives) {
            end.accept(b, remote.receive());
        } else {
            b.post(remote.receive());
            end.accept(a, transfer.start(toB, local, remote, count));
        }
        repeat(count, a::expect);
        b.expectNext(count);
        remote.assertHolds(local);
    }

    static Stream<Arguments> batches() {
        return IntStream.of(1, 17, 96)
                .boxed()
                .flatMap(count -> Stream.of(
                        Arguments.of(TransferKind.SEND, false, count),
                        Arguments.of(TransferKind.SEND, true, count),
                        Arguments.of(TransferKind.WRITE_WITH_DATA, false, count)));
    }

    @ParameterizedTest(name = "{0}, of receives: {1}, {2} posts")
    @MethodSource("batches")
    void flow3_aBatchStartsByAFlushAtTheLatest(TransferKind transfer, boolean ofReceives, int count) {
        assertBatchEnds(
                transfer, ofReceives, count, (port, next) -> port.endpoint().flush());
    }

    @ParameterizedTest(name = "plain post: {0}, of receives: {1}, {2} posts")
    @MethodSource("batches")
    void flow4_aPlainPostEndsTheBatch(TransferKind transfer, boolean ofReceives, int count) {
        assertBatchEnds(transfer, ofReceives, count, Port::post);
    }

    @ParameterizedTest(name = "failed post: {0}, of receives: {1}, {2} posts")
    @MethodSource("batches")
    void flow4_aFailedPostEndsTheBatch(TransferKind transfer, boolean ofReceives, int count) {
        assertBatchEnds(transfer, ofReceives, count, (port, next) -> {
            Region region = port.blank(64).region();
            Operation tooLong =
                    ofReceives ? new Operation().receive(region, 0, 65) : new Operation().send(toB, region, 0, 65);
            assertThatThrownBy(() -> port.post(tooLong.more())).isInstanceOf(IndexOutOfBoundsException.class);
        });
    }

    @Test
    void flow5_aFloodReachesALateReceiver() {
        requireScope(EFA_FABRICS);
        int count = 6400;
        introduce(new EndpointOptions(), new EndpointOptions());
        Block messages = a.filled(count * 512L);
        Block sinks = b.blank(count * 512L);
        Deque<Operation> sends = new ArrayDeque<>();
        repeat(
                count,
                i -> sends.add(messages.part(i, 512).alias().sendTo(toB).data(i).context(i)));
        b.inbox().polling(Inbox.Polling.NONE);
        postWhatPasses(a, sends);
        fixture.pollFor(Duration.ofSeconds(5));
        b.inbox().polling(Inbox.Polling.TAKE);
        Deque<Operation> receives = new ArrayDeque<>();
        repeat(count, i -> receives.add(sinks.part(i, 512).receive().context(i)));
        fixture.until("room for all posts", () -> postWhatPasses(b, receives) + postWhatPasses(a, sends) == 0);
        assertEachOnce(a.expectNext(count), count);
        List<Event> arrivals = b.expectNext(count);
        assertThat(arrivals.stream().mapToInt(Event::data).distinct().count())
                .as("distinct messages")
                .isEqualTo(count);
        arrivals.forEach(arrival -> sinks.part(arrival.context(), 512).assertHolds(messages.part(arrival.data(), 512)));
    }

    /** Posts from the front until one is refused, and returns how many are left. */
    private static int postWhatPasses(Port port, Deque<Operation> operations) {
        while (!operations.isEmpty() && port.endpoint().tryPost(operations.getFirst())) {
            operations.removeFirst();
        }
        return operations.size();
    }

    @Test
    void flow6_aFullEndpointBlocksNoOther() {
        connectOn(EFA_FABRICS, THROUGH_THE_DEVICE);
        Port full = a.inbox().port(Port.options().transmitDepth(8));
        Port stalled = fixture.b().port();
        Peer toStalled = full.meet(stalled);
        stalled.inbox().polling(Inbox.Polling.NONE);
        Block message = full.filled(64);
        int accepted =
                fill(full, 8, i -> message.sendTo(toStalled).deliveryComplete().context(i));
        repeat(16, i -> assertDelivers(a, b, 64));
        assertThat(full.endpoint().tryPost(message.sendTo(toStalled)))
                .as("a post at the full endpoint")
                .isFalse();
        stalled.inbox().polling(Inbox.Polling.TAKE);
        repeat(accepted, i -> stalled.post(stalled.blank(64).receive()));
        List<Event> sends = full.expectNext(accepted);
        assertEachOnce(sends, accepted);
        assertThat(sends).extracting(Event::endpoint).as("their endpoint").containsOnly(full.endpoint());
    }

    @ParameterizedTest(name = "{0} B")
    @ValueSource(ints = {0, 64, 4 * KIB, 64 * KIB})
    void flow7_highPpsChangesNoBytesOrEntries(int size) {
        connectWith(Feature.EFA, Feature.RMA);
        Block source = a.filled(size);
        Framed target = Framed.blank(b, size);
        b.expectWritesWithData();
        a.run(source.writeTo(toB, target.block()).data(7).highPps()).assertOk(OperationKind.WRITE, size);
        b.inbox().next().assertOk(OperationKind.REMOTE_WRITE, size).assertData(7);
        target.assertHolds(source);
        fixture.assertSilence();
    }

    @Test
    void flow7_highPpsChangesNoAbort() {
        requireScope(EFA_FABRICS, THROUGH_THE_DEVICE);
        AbortScenario run = new AbortScenario(fixture, TransferKind.WRITE, 4 * KIB, 1, AbortScenario.Side.INITIATOR);
        run.highPps = true;
        run.rounds(() -> run.assertOutcomes("EINVAL/5", "ECANCELED/4127"));
    }

    /** Opens a port at B that has met A's and then stops polling, and sends to it until A's posts are refused. */
    private int stall(Block message) {
        Port stalled = fixture.b().port();
        Peer toStalled = a.meet(stalled);
        stalled.inbox().polling(Inbox.Polling.NONE);
        return fill(a, MAX_DEPTH, i -> message.sendTo(toStalled).deliveryComplete());
    }

    @ParameterizedTest(name = "depth up to {0}, {1} stalled peers, timed out: {2}")
    @CsvSource({"8, 1, false", "8, 24, false", "8, 3, true", "1024, 3, false", MAX_DEPTH + ", 2, false"})
    void flow8_stalledPeersHoldUpNoOther(int maxDepth, int peers, boolean timedOut) {
        if (timedOut) {
            fixture.options().transmitTimeout(Duration.ofMillis(200));
        }
        requireScope(THROUGH_THE_DEVICE);
        // libfabric's efa takes one refused packet from the device in each poll, and here a whole depth is refused.
        fixture.pollInBursts(Math.max(1, maxDepth / 32));
        int depth = (int) Math.min(maxDepth, fixture.limit(Limit.TRANSMIT_DEPTH));
        a = fixture.a().inbox().port(Port.options().transmitDepth(depth));
        Block message = a.filled(64);
        for (int i = 0; i < peers; i++) {
            int accepted = stall(message);
            assertThat(accepted).as("the posts to stalled peer %d", i).isBetween(1, depth);
            if (timedOut) {
                a.inbox().next(accepted).forEach(end -> end.assertFailed(ErrorCode.ETIMEDOUT, 0));
            }
        }
        Port healthy = fixture.b().port();
        a.meet(healthy);
        assertThat(a.endpoint().tryPost(message.sendTo(a.peer(healthy)).context(1)))
                .as("a post to a healthy peer")
                .isTrue();
        healthy.run(healthy.blank(64).receive()).assertOk();
        a.expect(1);
        fixture.assertSilence();
    }

    @Test
    void flow8_onePeerGetsTheWholeDepth() {
        requireScope(EFA_FABRICS, THROUGH_THE_DEVICE);
        a = fixture.a().inbox().port(Port.options().transmitDepth(100));
        assertThat(stall(a.filled(64))).as("the posts that were accepted").isEqualTo(100);
    }

    @Test
    void flow8_writesThatWaitForAHandshakeHoldUpNoOther() {
        requireScope(EFA, THROUGH_THE_DEVICE);
        fixture.require(Feature.RMA);
        introduce(fixture.a().port(), fixture.b().port());
        b.inbox().polling(Inbox.Polling.NONE);
        Block source = a.filled(64);
        Block target = b.blank(64);
        assertThat(fill(a, MAX_DEPTH, i -> source.writeTo(toB, target))).isPositive();
        Port healthy = fixture.b().port();
        healthy.peer(a);
        assertWritesAndReads(a, healthy, 64);
    }

    @Test
    void flow9_aQueueThatAdvancesDoesNotTimeOut() {
        Duration timeout = Duration.ofMillis(400);
        fixture.options().transmitTimeout(timeout);
        connectOn(EFA_FABRICS);
        int count = 10;
        Block message = a.filled(64);
        repeat(count, i -> a.post(message.sendTo(toB).deliveryComplete().context(i)));
        for (int i = 0; i < count - 1; i++) {
            fixture.pollFor(timeout.dividedBy(5));
            b.run(b.blank(64).receive()).assertOk();
            a.inbox().next().assertOk();
        }
        a.inbox().next().assertFailed(ErrorCode.ETIMEDOUT, 0);
    }

    @Test
    void flow9_theDeadlineGrowsWithTheSize() {
        Duration timeout = Duration.ofMillis(100);
        fixture.options().transmitTimeout(timeout);
        connectOn(EFA);
        Block message = a.filled(8 * MIB);
        Block sink = b.blank(8 * MIB);
        b.post(sink.receive().context(1));
        b.inbox().polling(Inbox.Polling.NONE);
        a.post(message.sendTo(toB).context(2));
        fixture.pollFor(timeout.multipliedBy(4)); // To the sender, this looks like a slow network.
        b.inbox().polling(Inbox.Polling.TAKE);
        a.expect(2);
        b.expect(1);
        sink.assertHolds(message);
    }

    @Test
    void flow9_laterTrafficDoesNotKeepAnUnwantedMessageWaiting() {
        fixture.options().transmitTimeout(Duration.ofMillis(200));
        connectOn(EFA);
        Block message = a.filled(64);
        Block sink = b.blank(64);
        a.post(message.sendTo(toB).tag(1).deliveryComplete().context(1));
        long deadline = fixture.nanoTime() + Fixture.TIMEOUT.toNanos();
        while (fixture.a().domain().statistic(Statistic.TIMEOUTS) == 0 && fixture.nanoTime() < deadline) {
            a.run(message.sendTo(toB)).assertOk();
            b.run(sink.receive()).assertOk();
            fixture.settle();
        }
        assertThat(a.inbox().drain()).extracting(Event::error).containsExactly(ErrorCode.ETIMEDOUT);
    }
}
