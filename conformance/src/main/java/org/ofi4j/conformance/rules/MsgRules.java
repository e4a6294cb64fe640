package org.ofi4j.conformance.rules;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.ofi4j.ErrorCode;
import org.ofi4j.Feature;
import org.ofi4j.Guard;
import org.ofi4j.Limit;
import org.ofi4j.Operation;
import org.ofi4j.OperationKind;
import org.ofi4j.Peer;
import org.ofi4j.conformance.fixture.Block;
import org.ofi4j.conformance.fixture.Event;
import org.ofi4j.conformance.fixture.Inbox;
import org.ofi4j.conformance.fixture.Port;

/** MSG: untagged messages. */
final class MsgRules extends RuleGroup {
    @ParameterizedTest(name = "{0} B")
    @MethodSource(Sizes.ALL)
    void msg1_aMessageArrivesWholeAndOnce(int size) {
        connectFor(TransferKind.SEND, size);
        bothWays(() -> {
            Block message = a.filled(size + 3).slice(3, size);
            Framed sink = Framed.blank(b, size);
            b.post(sink.block().receive().context(1));
            a.post(message.sendTo(toB).context(3));
            a.take(3).assertOk(OperationKind.SEND, size);
            b.take(1).assertOk(OperationKind.RECEIVE, size);
            sink.assertHolds(message);
        });
        List.of(a, b).forEach(port -> port.post(port.blank(size).receive())); // A second copy would land here.
        fixture.assertSilence();
    }

    @Test
    void msg1_everySizeAroundAPacketArrives() {
        connect();
        Sizes.aroundAPacket().map(this::atMost).distinct().forEach(size -> {
            assertDelivers(a, b, size);
            assertDelivers(b, a, size);
        });
    }

    @ParameterizedTest(name = "{0} B")
    @ValueSource(ints = {24, 8000, 64 * KIB, LONG, MIB})
    void msg2_segmentsFormOneMessage(int size) {
        connectFor(TransferKind.SEND, size);
        Block message = a.filled(size);
        List<Block> gathered = cut(a, size, fixture.limit(Limit.SEND_SEGMENTS), 1);
        List<Block> scattered = cut(b, size, fixture.limit(Limit.RECEIVE_SEGMENTS), -1);
        forEachPart(gathered, message, (segment, part) -> segment.put(part.content()));
        b.post(joined(scattered.get(0).receive(), scattered).context(1));
        a.run(joined(gathered.get(0).sendTo(toB), gathered)).assertOk();
        b.take(1).assertOk(OperationKind.RECEIVE, size);
        forEachPart(scattered, message, Block::assertHolds);
    }

    /** Blocks in separate regions that add up to a size, all but the last a little off an even share. */
    private static List<Block> cut(Port port, int size, long limit, int skew) {
        int count = (int) Math.min(limit, 4);
        int share = size / count + skew;
        return IntStream.range(0, count)
                .mapToObj(i -> port.blank(i < count - 1 ? share : size - (long) i * share))
                .toList();
    }

    private static void forEachPart(List<Block> segments, Block whole, BiConsumer<Block, Block> action) {
        long offset = 0;
        for (Block segment : segments) {
            action.accept(segment, whole.slice(offset, segment.size()));
            offset += segment.size();
        }
    }

    private static Operation joined(Operation first, List<Block> segments) {
        segments.stream().skip(1).forEach(segment -> first.segment(segment.region(), 0, segment.size()));
        return first;
    }

    @Test
    void msg3_injectFreesTheBufferAndIsSilent() {
        connect();
        long limit = Math.min(fixture.limit(Limit.INJECT_SIZE), 64 * KIB);
        for (long size : new long[] {0, Math.min(1, limit), limit / 2, limit}) {
            Block message = a.filled(size);
            Block original = a.blank(size).put(message.content());
            Block sink = b.blank(size);
            b.post(sink.receive().context(1));
            fixture.hold();
            a.post(message.sendTo(toB).inject());
            message.clear();
            fixture.release();
            b.take(1).assertOk(OperationKind.RECEIVE, size);
            sink.assertHolds(original);
        }
        fixture.assertSilence();
    }

    @Test
    void msg3_aFailedInjectIsReported() {
        connectOn(EFA_FABRICS, THROUGH_THE_DEVICE);
        b.close();
        a.run(a.filled(8).sendTo(toB).inject()).assertFailed();
    }

    @Test
    void msg4_aLongInjectIsRefused() {
        connectOn(EFA_DIRECT);
        b.post(b.blank(KIB).receive());
        Block message = a.filled(fixture.a().capabilities().limit(Limit.INJECT_SIZE) + 1);
        assertRefused(ErrorCode.EOPNOTSUPP, () -> a.post(message.sendTo(toB).inject()));
        fixture.assertSilence();
    }

    @ParameterizedTest(name = "{0} B")
    @ValueSource(ints = {0, 64, 64 * KIB, LONG, MIB})
    void msg5_dataArrivesExactlyWhenAttached(int size) {
        connectFor(TransferKind.SEND, size);
        Block message = a.filled(size);
        Block sink = b.blank(size);
        for (int data : new int[] {0, -1, 0x0102_0304}) {
            exchange(a, message.sendTo(toB).data(data), b, sink.receive())
                    .assertOk()
                    .assertData(data);
            Event plain = exchange(a, message.sendTo(toB), b, sink.receive()).assertOk();
            assertThat(plain.hasData()).as("data on a message without any").isFalse();
        }
    }

    @ParameterizedTest(name = "{0} B")
    @MethodSource(Sizes.PROTOCOLS)
    void msg6_aShortReceiveIsFilledAndFails(int size) {
        connectOn(EFA, THROUGH_THE_DEVICE);
        Block message = a.filled(size);
        Framed sink = Framed.blank(b, size / 4);
        b.post(sink.block().receive().context(1));
        a.post(message.sendTo(toB).context(2));
        Event failure = b.take(1);
        failure.assertFailed(ErrorCode.ETRUNC, -ErrorCode.ETRUNC.number());
        assertThat(failure.length()).as("the length").isEqualTo(size);
        assertThat(failure.overflow()).as("the overflow").isEqualTo(size - size / 4);
        sink.assertHolds(message.slice(0, size / 4));
        a.expect(2);
        assertDelivers(a, b, 64);
    }

    @ParameterizedTest(name = "{0} B")
    @ValueSource(ints = {8 * KIB, LONG, 2 * MIB})
    void msg6_aShortReceiveOfAllItsSegmentsIsFilledToo(int size) {
        connectOn(EFA, THROUGH_THE_DEVICE);
        int segments = (int) b.party().capabilities().limit(Limit.RECEIVE_SEGMENTS);
        Block message = a.filled(size);
        Framed sink = Framed.blank(b, segments * 250L);
        Operation receive = sink.block().part(0, 250).receive().tag(1).context(1);
        IntStream.range(1, segments)
                .mapToObj(i -> sink.block().part(i, 250))
                .forEach(part -> receive.segment(part.region(), part.offset(), part.size()));
        a.post(message.sendTo(toB).tag(1).context(2));
        fixture.settle();
        b.post(receive);
        b.take(1).assertFailed(ErrorCode.ETRUNC, -ErrorCode.ETRUNC.number());
        sink.assertHolds(message.slice(0, sink.block().size()));
        a.expect(2);
    }

    @ParameterizedTest(name = "{0} B")
    @ValueSource(ints = {2, 33, 8 * KIB})
    void msg7_aShortReceiveFailsOnBothSides(int size) {
        connectOn(EFA_DIRECT);
        Framed sink = Framed.blank(b, size - 1);
        b.post(sink.block().receive().context(1));
        a.run(a.filled(size).sendTo(toB)).assertFailed(ErrorCode.EMSGSIZE, 11);
        b.take(1).assertFailed(ErrorCode.EMSGSIZE, 6);
        sink.assertFrameBlank();
        assertDelivers(a, b, size);
    }

    @ParameterizedTest(name = "receives first: {0}")
    @ValueSource(booleans = {true, false})
    void msg8_messagesMatchInPostingOrder(boolean receivesFirst) {
        connectWith(Feature.ORDERED_SENDS);
        int[] sizes = {MIB, 0, 64, 64 * KIB, 1, LONG, 8 * KIB, 33};
        List<Block> messages = IntStream.range(0, 32)
                .mapToObj(i -> a.filled(sizes[i % sizes.length]))
                .toList();
        List<Block> sinks =
                messages.stream().map(message -> b.blank(message.size())).toList();
        IntConsumer send = i -> a.post(messages.get(i).sendTo(toB).data(i));
        IntConsumer receive = i -> b.post(sinks.get(i).receive().context(i));
        repeat(32, receivesFirst ? receive : send);
        fixture.settle();
        repeat(32, receivesFirst ? send : receive);
        for (int i = 0; i < 32; i++) {
            b.expect(i).assertData(i);
            sinks.get(i).assertHolds(messages.get(i));
        }
        a.expectNext(32);
    }

    @ParameterizedTest(name = "{0} B")
    @MethodSource(Sizes.PROTOCOLS)
    void msg9_anEarlyMessageIsKept(int size) {
        connectWith(Feature.UNEXPECTED_MESSAGES);
        List<Block> messages = Stream.generate(() -> a.filled(size)).limit(4).toList();
        repeat(4, i -> a.post(messages.get(i).sendTo(toB).data(i).context(i)));
        fixture.settle();
        Set<Integer> seen = new HashSet<>();
        for (int i = 0; i < 4; i++) {
            Block sink = b.blank(size);
            Event arrival = b.run(sink.receive()).assertOk(OperationKind.RECEIVE, size);
            sink.assertHolds(messages.get(arrival.data()));
            seen.add(arrival.data());
        }
        assertThat(seen).as("the messages that arrived").hasSize(4);
        assertEachOnce(a.expectNext(4), 4);
    }

    @Test
    void msg10_aDirectedReceiveTakesOnlyItsSender() {
        connectWith(Feature.DIRECTED_RECEIVE);
        Port other = fixture.b().port();
        Peer toOther = a.meet(other);
        a.post(a.blank(64).receive().from(toB).context(1));
        other.post(other.filled(64).sendTo(other.peer(a)).data(2));
        assertNoEntry(a, "entries for another sender's message");
        b.run(b.filled(64).sendTo(toA).data(1)).assertOk();
        a.expect(1).assertData(1);
        a.run(a.blank(64).receive().from(toOther)).assertOk().assertData(2);
    }

    @ParameterizedTest(name = "directed first: {0}")
    @ValueSource(booleans = {true, false})
    void msg10_theOlderOfDirectedAndWildcardWins(boolean directedFirst) {
        connectWith(Feature.DIRECTED_RECEIVE);
        Operation directed = a.blank(64).receive().from(toB);
        Operation wildcard = a.blank(64).receive();
        Operation younger = (directedFirst ? wildcard : directed).context(2);
        a.post((directedFirst ? directed : wildcard).context(1));
        stopIfGuarded(a, Guard.REFUSE_MIXED_RECEIVES, () -> assertRefused(ErrorCode.EOPNOTSUPP, () -> a.post(younger)));
        a.post(younger);
        for (int context = 1; context <= 2; context++) {
            b.run(b.filled(64).sendTo(toA)).assertOk();
            assertThat(a.inbox().next().assertOk().context())
                    .as("the receive that matched")
                    .isEqualTo(context);
        }
    }

    @ParameterizedTest(name = "{0} B")
    @MethodSource(Sizes.PROTOCOLS)
    void msg11_aMultiReceiveTakesMessagesUntilItIsFull(int size) {
        fixture.require(Feature.MULTI_RECEIVE);
        connect(Port.options(), Port.options().multiReceiveMinimum(size));
        List<Block> messages = Stream.generate(() -> a.filled(size)).limit(4).toList();
        Block buffer = b.blank(4L * size + size / 2);
        b.post(buffer.receive().multiReceive().context(1));
        repeat(4, i -> a.post(messages.get(i).sendTo(toB).data(i)));
        List<Event> events = b.expectNext(5);
        for (Event arrival : events.subList(0, 4)) {
            arrival.assertOk(OperationKind.RECEIVE, size);
            buffer.slice(arrival.offset(), size).assertHolds(messages.get(arrival.data()));
        }
        events.get(4).assertOk(OperationKind.BUFFER_RELEASED, 0);
        assertThat(events).as("the entries").allMatch(event -> event.context() == 1, "with the buffer's context");
        a.expectNext(4);
        assertDelivers(a, b, 8);
        fixture.assertSilence();
    }

    @Test
    void msg12_withoutOrderEachMessageStillMatchesOneReceive() {
        fixture.options().ordered(false);
        connect();
        Block messages = a.filled(64 * 64);
        Block sinks = b.blank(64 * 64);
        repeat(64, i -> b.post(sinks.part(i, 64).receive().context(i)));
        repeat(64, i -> a.post(messages.part(i, 64).sendTo(toB).data(i)));
        List<Event> arrivals = b.expectNext(64);
        assertEachOnce(arrivals, 64);
        assertThat(arrivals).extracting(Event::data).as("the messages").doesNotHaveDuplicates();
        arrivals.forEach(arrival -> sinks.part(arrival.context(), 64).assertHolds(messages.part(arrival.data(), 64)));
        long moved = arrivals.stream()
                .filter(arrival -> arrival.context() != arrival.data())
                .count();
        fixture.report("order", moved + " of 64 matched out of order");
    }

    static Stream<Arguments> pushes() {
        return product(List.of(TransferKind.SEND, TransferKind.WRITE), Sizes.protocols());
    }

    @ParameterizedTest(name = "{0}, {1} B")
    @MethodSource("pushes")
    void msg13_deliveryCompleteMeansTheBytesAreThere(TransferKind transfer, int size) {
        connectFor(transfer, size);
        Block source = a.filled(size);
        Block sink = b.blank(size);
        b.post(sink.receive());
        b.inbox().polling(Inbox.Polling.NONE);
        a.post(transfer.start(toB, source, sink, 1).deliveryComplete());
        fixture.settle();
        List<Event> entries = new ArrayList<>(a.inbox().drain());
        a.inbox().polling(Inbox.Polling.NONE); // B must get no poll between A's entry and the look at the bytes.
        b.inbox().polling(Inbox.Polling.TAKE);
        fixture.until(
                "the transmit to end",
                () -> !entries.isEmpty() || entries.addAll(a.inbox().poll(1)));
        sink.assertHolds(source);
        entries.get(0).assertOk();
    }
}
