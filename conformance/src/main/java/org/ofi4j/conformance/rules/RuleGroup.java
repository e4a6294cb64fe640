package org.ofi4j.conformance.rules;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.time.Duration;
import java.util.List;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.provider.Arguments;
import org.ofi4j.EndpointOptions;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.Feature;
import org.ofi4j.Guard;
import org.ofi4j.Limit;
import org.ofi4j.Operation;
import org.ofi4j.OperationKind;
import org.ofi4j.Peer;
import org.ofi4j.conformance.fixture.Block;
import org.ofi4j.conformance.fixture.Event;
import org.ofi4j.conformance.fixture.Fixture;
import org.ofi4j.conformance.fixture.Inbox;
import org.ofi4j.conformance.fixture.Port;
import org.ofi4j.conformance.fixture.StoppedByGuard;

/** What all groups share: the fixture, one connected pair of ports, and the common steps and checks. */
@SuppressWarnings("NullAway.Init") // The pair is set by connect(), after a test has said where it applies.
abstract class RuleGroup {
    /** Where a rule applies. */
    interface Scope {
        void require(Fixture fixture);
    }

    static final Scope EFA_FABRICS = fixture -> fixture.require(Feature.EFA);
    static final Scope EFA = fixture -> fixture.require(Feature.EFA, Feature.UNEXPECTED_MESSAGES);
    static final Scope EFA_DIRECT = fixture -> {
        fixture.require(Feature.EFA);
        assumeFalse(fixture.a().has(Feature.UNEXPECTED_MESSAGES), "it is for a fabric without UNEXPECTED_MESSAGES");
    };
    static final Scope THROUGH_THE_DEVICE =
            fixture -> assumeFalse(fixture.bothHave(Feature.SAME_HOST_PEER), "the SAME_HOST_PEER bypasses the device");

    static final Duration FOREVER = Duration.ofSeconds(-1);
    static final int KIB = 1 << 10;
    static final int MIB = 1 << 20;
    /** On efa, a message of this size waits for its receive and is then moved at the receiver's word. */
    static final int LONG = 256 * KIB;

    @RegisterExtension
    final Fixture fixture = new Fixture();

    Port a;
    Port b;
    Peer toA;
    Peer toB;

    /** Opens a port at A and one at B, and finishes their handshake. */
    final void connect() {
        connect(Port.options(), Port.options());
    }

    final void connect(EndpointOptions atA, EndpointOptions atB) {
        introduce(atA, atB);
        a.meet(b);
    }

    final void connect(Port atA, Port atB) {
        introduce(atA, atB);
        a.meet(b);
    }

    final void introduce(EndpointOptions atA, EndpointOptions atB) {
        introduce(fixture.a().inbox().port(atA), fixture.b().inbox().port(atB));
    }

    /** Makes two ports the pair, known to each other, with no traffic yet. */
    final void introduce(Port atA, Port atB) {
        a = atA;
        b = atB;
        toB = a.peer(b);
        toA = b.peer(a);
    }

    /** Runs a check, and then again with the roles of the pair swapped. */
    final void bothWays(Runnable check) {
        for (int way = 0; way < 2; way++) {
            check.run();
            introduce(b, a);
        }
    }

    /** Skips the test unless the targets are within all of these. */
    final void requireScope(Scope... scopes) {
        Stream.of(scopes).forEach(scope -> scope.require(fixture));
    }

    /** Connects, unless the targets are outside one of these. */
    final void connectOn(Scope... scopes) {
        requireScope(scopes);
        connect();
    }

    /** Connects, unless the targets lack one of these. */
    final void connectWith(Feature... features) {
        fixture.require(features);
        connect();
    }

    /** Connects, unless the targets lack such a transfer at this size. */
    final void connectFor(TransferKind transfer, int size) {
        transfer.require(fixture, size);
        connect();
    }

    /** Does something for each number from 0 up to below a count. */
    static void repeat(int count, IntConsumer action) {
        IntStream.range(0, count).forEach(action);
    }

    /** The largest message that the pair takes, up to the given size. */
    final int atMost(int size) {
        return (int) Math.min(size, fixture.limit(Limit.MESSAGE_SIZE));
    }

    /** Sends messages to A, and returns when B knows that they are there. */
    final void deliver(int count) {
        Block sink = a.blank(64);
        Block message = b.filled(64);
        for (int i = 0; i < count; i++) {
            a.post(sink.receive().context(i));
            b.run(message.sendTo(toA).deliveryComplete()).assertOk();
        }
    }

    /** Leaves entries in A's queue and takes the queue out of the fixture's hands. */
    final void enqueue(int count) {
        a.inbox().polling(Inbox.Polling.DRIVE);
        deliver(count);
        fixture.settle();
        a.inbox().polling(Inbox.Polling.NONE);
    }

    /** Posts a receive and then a send, which must succeed, and returns the entry of the receive. */
    static Event exchange(Port from, Operation send, Port to, Operation receive) {
        to.post(receive.context(1));
        from.run(send).assertOk();
        return to.take(1);
    }

    /** Settles, and fails if a port has an entry. */
    final void assertNoEntry(Port at, String what) {
        fixture.settle();
        assertThat(at.inbox().drain()).as(what).isEmpty();
    }

    /** Under a guard, checks the safe behaviour, and ends the case as spared. */
    static void stopIfGuarded(Port at, Guard guard, Runnable check) {
        if (at.party().has(guard)) {
            check.run();
            throw new StoppedByGuard(guard);
        }
    }

    /** A case for each pair of values. */
    static Stream<Arguments> product(List<?> firsts, List<?> seconds) {
        return firsts.stream().flatMap(first -> seconds.stream().map(second -> Arguments.of(first, second)));
    }

    /** Sends one message, and checks that it arrives whole. */
    static void assertDelivers(Port from, Port to, int size) {
        Block message = from.filled(size);
        Block sink = to.blank(size);
        to.post(sink.receive().context(-1));
        from.run(message.sendTo(from.peer(to))).assertOk(OperationKind.SEND, size);
        to.take(-1).assertOk(OperationKind.RECEIVE, size);
        sink.assertHolds(message);
    }

    /** Writes to a new region, reads it back, and checks both. */
    static void assertWritesAndReads(Port from, Port to, int size) {
        Block source = from.filled(size);
        Block target = to.blank(size);
        Block copy = from.blank(size);
        from.run(source.writeTo(from.peer(to), target).deliveryComplete()).assertOk(OperationKind.WRITE, size);
        target.assertHolds(source);
        from.run(copy.readFrom(from.peer(to), target)).assertOk(OperationKind.READ, size);
        copy.assertHolds(source);
    }

    static void assertRefused(ErrorCode code, ThrowingCallable call) {
        assertThatThrownBy(call, "a call that must be refused with %s", code)
                .isInstanceOfSatisfying(FabricException.class, refusal -> assertCode(code, refusal));
    }

    static void assertCode(ErrorCode code, FabricException thrown) {
        assertThat(thrown.code()).as("the code of: %s", thrown.getMessage()).isEqualTo(code);
    }

    /** Checks that entries have the contexts from 0 up to a count, each once, in any order. */
    static void assertEachOnce(List<Event> events, int count) {
        assertThat(events.stream().map(Event::context).sorted().toList())
                .as("the contexts of the entries")
                .isEqualTo(LongStream.range(0, count).boxed().toList());
    }
}
