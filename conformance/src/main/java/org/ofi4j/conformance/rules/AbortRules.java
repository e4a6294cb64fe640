package org.ofi4j.conformance.rules;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.FieldSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.ofi4j.ErrorCode;
import org.ofi4j.Feature;
import org.ofi4j.Guard;
import org.ofi4j.OperationKind;
import org.ofi4j.Region;
import org.ofi4j.conformance.fixture.Block;
import org.ofi4j.conformance.fixture.Event;
import org.ofi4j.conformance.fixture.StoppedByGuard;
import org.ofi4j.conformance.rules.AbortScenario.EndpointPair;
import org.ofi4j.conformance.rules.AbortScenario.Round;
import org.ofi4j.conformance.rules.AbortScenario.Side;

/** ABORT: regions close under operations. */
final class AbortRules extends RuleGroup {
    private static final String CASE = "{0}, {1} B, {2} endpoints";
    private static final String SIDE_CASE = "{0} closes, {1}, {2} B, {3} endpoints";
    /** On efa: eager twice, medium, long with credits, and long by read twice. */
    private static final List<Integer> SIZES = List.of(64, 4 * KIB, 64 * KIB, LONG, MIB, 10 * MIB);

    private static Stream<Arguments> matrix(Predicate<TransferKind> wanted, int smallest) {
        return Stream.of(TransferKind.values())
                .filter(wanted)
                .flatMap(transfer -> SIZES.stream()
                        .filter(size -> size >= smallest)
                        .flatMap(size -> Stream.of(1, 4).map(endpoints -> Arguments.of(transfer, size, endpoints))));
    }

    static Stream<Arguments> all() {
        return matrix(transfer -> true, 0);
    }

    static Stream<Arguments> rma() {
        return matrix(TransferKind::isRma, 0);
    }

    static Stream<Arguments> messages() {
        return matrix(transfer -> !transfer.isRma(), 0);
    }

    /** Only these can be matched and unfinished for sure: shorter messages leave whole. */
    static Stream<Arguments> longMessages() {
        return matrix(transfer -> !transfer.isRma(), LONG);
    }

    static Stream<Arguments> sides() {
        return Stream.of(Side.values())
                .flatMap(side -> matrix(transfer -> side == Side.INITIATOR || transfer.isRma(), 0)
                        .map(Arguments::get)
                        .map(row -> Arguments.of(side, row[0], row[1], row[2])));
    }

    private AbortScenario onDevice(TransferKind transfer, int size, int endpoints, Side side) {
        requireScope(EFA_FABRICS, THROUGH_THE_DEVICE);
        return new AbortScenario(fixture, transfer, size, endpoints, side);
    }

    @ParameterizedTest(name = CASE)
    @MethodSource("all")
    void abort1_everyTransmitEndsOnce(TransferKind transfer, int size, int endpoints) {
        AbortScenario run = onDevice(transfer, size, endpoints, Side.INITIATOR);
        run.rounds(() -> assertEachOnce(run.transmits, run.transmits.size()));
        run.settle();
        assertEachOnce(run.transmits, run.transmits.size());
    }

    @ParameterizedTest(name = CASE)
    @MethodSource("rma")
    void abort2_initiatorCloses(TransferKind transfer, int size, int endpoints) {
        AbortScenario run = onDevice(transfer, size, endpoints, Side.INITIATOR);
        run.rounds(() -> {
            run.assertOutcomes("EINVAL/5", "ECANCELED/4127");
            run.arrivals.forEach(Event::assertOk);
            run.remote.assertHolds(run.local);
        });
    }

    @ParameterizedTest(name = "{0}")
    @EnumSource(names = {"WRITE", "READ"})
    void abort2_initiatorClosesBeforeTheHandshake(TransferKind transfer) {
        closeBeforeTheHandshake(transfer, false);
    }

    @ParameterizedTest(name = "{0}")
    @EnumSource(names = {"WRITE", "READ"})
    void abort4_theOtherRegionSurvivesBeforeTheHandshake(TransferKind transfer) {
        closeBeforeTheHandshake(transfer, true);
    }

    /** On efa a first RMA waits inside the provider, which meets the closed region only when the peer has answered. */
    private void closeBeforeTheHandshake(TransferKind transfer, boolean survivor) {
        requireScope(EFA_FABRICS, THROUGH_THE_DEVICE);
        fixture.require(Feature.RMA);
        introduce(fixture.a().port(), fixture.b().port());
        Block local = a.filled(4 * KIB);
        Block remote = b.filled(4 * KIB);
        Block closing = local.alias();
        fixture.hold();
        a.post(transfer.start(toB, closing, remote, 1).context(1));
        if (survivor) {
            a.post(transfer.start(toB, local, remote, 2).context(2));
        }

        closing.close();
        fixture.release();

        Event first = a.take(1);
        if (survivor) {
            a.expect(2);
        }
        stopIfGuarded(a, Guard.DEFER_LOCAL_CLOSE, first::assertOk);
        if (!first.ok()) {
            assertThat(first.outcome()).as("the error of the transmit").isIn("EINVAL/5", "ECANCELED/4127");
        }
        assertWritesAndReads(a, b, 64);
    }

    @ParameterizedTest(name = "{0} B")
    @ValueSource(ints = {64, 64 * KIB, LONG, 2 * MIB})
    void abort8_aMessageArrivesAfterOneAbortedBeforeTheHandshake(int size) {
        requireScope(EFA, THROUGH_THE_DEVICE);
        introduce(fixture.a().port(), fixture.b().port());
        Block aborted = a.filled(size);
        Block later = a.filled(64);
        Block sink = b.blank(64);
        b.post(b.blank(size).receive().tag(1).context(1));
        b.post(sink.receive().tag(2).context(2));
        fixture.hold();
        a.post(aborted.sendTo(toB).tag(1).context(1));

        aborted.close();
        fixture.release();

        a.run(later.sendTo(toB).tag(2)).assertOk();
        b.take(2).assertOk(OperationKind.RECEIVE, 64);
        sink.assertHolds(later);
        Event first = a.take(1);
        if (first.ok()) {
            b.take(1).assertOk(OperationKind.RECEIVE, size);
        }
        stopIfGuarded(a, Guard.DEFER_LOCAL_CLOSE, first::assertOk);
    }

    @ParameterizedTest(name = CASE)
    @MethodSource("rma")
    void abort3_targetCloses(TransferKind transfer, int size, int endpoints) {
        AbortScenario run = onDevice(transfer, size, endpoints, Side.TARGET);
        run.rounds(run::beginAfterSignal, () -> {
            run.assertOutcomes("EINVAL/7");
            run.arrivals.forEach(Event::assertOk);
        });
    }

    @ParameterizedTest(name = CASE)
    @MethodSource("rma")
    void abort4_theOtherRegionOverTheBufferSurvives(TransferKind transfer, int size, int endpoints) {
        AbortScenario run = onDevice(transfer, size, endpoints, Side.INITIATOR);
        run.rounds(run::beginBesideSurvivor, () -> {
            run.transmit(run.survivor).assertOk();
            run.until("the survivor's bytes to land", () -> run.remote.holds(run.local));
        });
    }

    @ParameterizedTest(name = CASE)
    @MethodSource("messages")
    void abort5_sendsSucceedOrAbort(TransferKind transfer, int size, int endpoints) {
        AbortScenario run = onDevice(transfer, size, endpoints, Side.INITIATOR);
        run.rounds(() -> run.assertOutcomes("EINVAL/5", "ECANCELED/1", "ECANCELED/4100", "ECANCELED/4127"));
    }

    @ParameterizedTest(name = CASE)
    @MethodSource("messages")
    void abort6_aSendCompletesAtMostOneReceive(TransferKind transfer, int size, int endpoints) {
        AbortScenario run = onDevice(transfer, size, endpoints, Side.INITIATOR);
        run.rounds(() -> {
            for (Event send : List.copyOf(run.transmits)) {
                run.until("the receive for " + send, () -> !send.ok() || run.arrived(send.context()));
                assertThat(run.arrivalsOf(send.context()))
                        .as("the receives of %s", send)
                        .hasSizeLessThan(2)
                        .allMatch(receive -> receive.length() == size, "whole");
            }
            assertThat(run.arrivals)
                    .as("the entries of the receives")
                    .hasSizeLessThanOrEqualTo(run.transmits.size())
                    .extracting(Event::error)
                    .isSubsetOf(ErrorCode.SUCCESS, ErrorCode.ECANCELED, ErrorCode.EINVAL);
            run.remote.assertHolds(run.local);
        });
    }

    @ParameterizedTest(name = CASE)
    @MethodSource("longMessages")
    void abort7_aMatchedReceiveFails(TransferKind transfer, int size, int endpoints) {
        requireScope(EFA);
        fixture.require(Feature.ORDERED_SENDS);
        AbortScenario run = onDevice(transfer, size, endpoints, Side.INITIATOR);
        run.rounds(run::beginMatched, () -> {
            run.until("an entry for each matched receive", () -> run.arrivals.size() >= run.transmits.size());
            for (Event send : run.transmits) {
                assertThat(run.arrived(send.context()))
                        .as("whether the receive that was matched to %s succeeded", send)
                        .isEqualTo(send.ok());
            }
        });
    }

    @ParameterizedTest(name = CASE)
    @MethodSource("messages")
    void abort8_laterMessagesArriveInOrder(TransferKind transfer, int size, int endpoints) {
        requireScope(EFA);
        fixture.require(Feature.ORDERED_SENDS);
        AbortScenario run = onDevice(transfer, size, endpoints, Side.INITIATOR);
        run.rounds(() -> {
            for (EndpointPair pair : run.pairs) {
                List<Integer> later = Stream.of(64, Math.min(size, 64 * KIB), 8, 64)
                        .map(length -> run.post(pair, run.local.slice(0, length)))
                        .toList();
                run.until("the later messages " + later, () -> later.stream().allMatch(run::arrived));
                assertThat(later)
                        .map(number -> run.arrivalsOf(number).get(0).context())
                        .as("the receives that the later messages matched")
                        .isSorted();
                run.finish();
                later.forEach(number -> run.transmit(number).assertOk());
            }
        });
    }

    @ParameterizedTest(name = CASE)
    @MethodSource("all")
    void abort9_theEndpointsStayUsable(TransferKind transfer, int size, int endpoints) {
        fixture.require(Feature.RMA);
        AbortScenario run = onDevice(transfer, size, endpoints, Side.INITIATOR);
        run.rounds(() -> run.pairs.forEach(pair -> assertWritesAndReads(pair.a(), pair.b(), 4 * KIB)));
    }

    @ParameterizedTest(name = CASE)
    @MethodSource("all")
    void abort10_teardownEndpointFirst(TransferKind transfer, int size, int endpoints) {
        for (Round round : Round.ALL) {
            AbortScenario run = onDevice(transfer, size, endpoints, Side.INITIATOR);
            run.begin(round);
            run.closeEndpoints();
            run.closeRegions(round);
            assertTornDown(run);
        }
    }

    @ParameterizedTest(name = CASE)
    @MethodSource("rma")
    void abort10_teardownRegionsFirst(TransferKind transfer, int size, int endpoints) {
        for (Round round : Round.ALL) {
            AbortScenario run = onDevice(transfer, size, endpoints, Side.INITIATOR);
            run.begin(round);
            run.closeRegions(round);
            run.closeEndpoints();
            assertTornDown(run);
        }
        if (fixture.a().has(Guard.DEFER_LOCAL_CLOSE)) {
            throw new StoppedByGuard(Guard.DEFER_LOCAL_CLOSE);
        }
    }

    private void assertTornDown(AbortScenario run) {
        fixture.release();
        run.local.close();
        run.remote.close();
        assertThat(Stream.concat(run.regions.stream(), Stream.of(run.local, run.remote))
                        .map(Block::region))
                .as("the regions after the teardown")
                .allMatch(Region::isReleased, "released");
        run.close();
    }

    @ParameterizedTest(name = "{0} B")
    @FieldSource("SIZES")
    void abort11_aPostedReceiveIsNotAborted(int size) {
        connectFor(TransferKind.SEND, size);
        Block message = a.filled(size);
        Block sink = b.blank(size).alias();
        b.post(sink.receive().context(1));
        sink.close();
        fixture.assertSilence();
        sink.assertReleased(false, "under a receive");
        a.run(message.sendTo(toB)).assertOk();
        b.take(1).assertOk(OperationKind.RECEIVE, size);
        sink.assertHolds(message);
        sink.assertReleased(true, "after the receive");
    }

    @ParameterizedTest(name = SIDE_CASE)
    @MethodSource("sides")
    void abort12_anOperationOnAClosingRegionSucceedsOrFails(Side side, TransferKind transfer, int size, int endpoints) {
        AbortScenario run = new AbortScenario(fixture, transfer, size, endpoints, side);
        for (Round round : Round.ALL) {
            run.warmUp(round);
            run.fill(round); // With no hold, the closes race with the transfers.
            run.closeRegions(round);
            run.finish();
            assertEachOnce(run.transmits, run.transmits.size());
            run.until("the bytes of the first success", () -> run.remote.holds(run.local));
            run.awaitRelease();
            run.stopIfGuarded();
        }
    }

    @ParameterizedTest(name = SIDE_CASE)
    @MethodSource("sides")
    void abort13_aReleasedRegionIsNeverTouched(Side side, TransferKind transfer, int size, int endpoints) {
        new AbortScenario(fixture, transfer, size, endpoints, side).assertReleasedBytesAreNeverTouched();
    }
}
