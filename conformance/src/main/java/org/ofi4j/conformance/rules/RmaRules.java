package org.ofi4j.conformance.rules;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.ofi4j.Access;
import org.ofi4j.AtomicOperation;
import org.ofi4j.AtomicType;
import org.ofi4j.EndpointOptions;
import org.ofi4j.ErrorCode;
import org.ofi4j.Feature;
import org.ofi4j.Limit;
import org.ofi4j.Operation;
import org.ofi4j.OperationKind;
import org.ofi4j.RemoteRegion;
import org.ofi4j.conformance.fixture.Block;
import org.ofi4j.conformance.fixture.Event;
import org.ofi4j.conformance.fixture.Inbox;
import org.ofi4j.conformance.fixture.Party;
import org.ofi4j.conformance.fixture.Port;

/** RMA: writes and reads. */
final class RmaRules extends RuleGroup {
    @ParameterizedTest(name = "{0} B")
    @MethodSource(Sizes.ALL)
    void rma1_justTheAddressedBytesMove(int size) {
        connectFor(TransferKind.WRITE, size);
        bothWays(() -> {
            Block source = a.filled(size + 3).slice(3, size);
            Framed target = Framed.blank(b, size);
            a.run(source.writeTo(toB, target.block()).deliveryComplete()).assertOk(OperationKind.WRITE, size);
            target.assertHolds(source);
            Framed copy = Framed.blank(a, size);
            a.run(copy.block().readFrom(toB, target.block())).assertOk(OperationKind.READ, size);
            copy.assertHolds(source);
        });
        fixture.assertSilence();
    }

    @Test
    void rma1_everySizeAroundAPacketMoves() {
        connectWith(Feature.RMA);
        bothWays(() -> Sizes.aroundAPacket().forEach(size -> assertWritesAndReads(a, b, size)));
    }

    @ParameterizedTest(name = "{0} B")
    @ValueSource(ints = {1, 64, 8 * KIB, 64 * KIB, MIB, 4 * MIB})
    void rma2_dataArrivesAfterTheBytes(int size) {
        connectFor(TransferKind.WRITE_WITH_DATA, size);
        b.expectWritesWithData();
        Block source = a.filled(size);
        Block target = b.blank(size);
        for (int data = -1; data < 3; data++) {
            a.post(source.fill().writeTo(toB, target).data(data).context(1));
            Event arrival = b.inbox().next();
            target.assertHolds(source);
            arrival.assertOk(OperationKind.REMOTE_WRITE, size).assertData(data);
            a.expect(1);
        }
        fixture.assertSilence();
    }

    @Test
    void rma3_anUnsolicitedWriteUsesNoReceive() {
        connectWith(Feature.EFA, Feature.RMA, Feature.UNSOLICITED_WRITES);
        Block sink = b.blank(64);
        b.post(sink.receive().context(1));
        a.run(a.filled(64).writeTo(toB, b.blank(64)).data(7)).assertOk();
        Event arrival = b.inbox().next().assertOk(OperationKind.REMOTE_WRITE, 64);
        assertThat(arrival.hasContext()).as("whether it has a context").isFalse();
        sink.assertBlank();
        a.run(a.filled(64).sendTo(toB)).assertOk();
        b.take(1).assertOk(OperationKind.RECEIVE, 64);
    }

    @ParameterizedTest(name = "{0} B")
    @ValueSource(ints = {0, 64, 64 * KIB})
    void rma4_aSolicitedWriteUsesOneReceive(int size) {
        requireScope(EFA_DIRECT);
        fixture.require(Feature.RMA, Feature.SOLICITED_WRITES);
        EndpointOptions solicited = Port.options().unsolicitedWriteReceive(false);
        connect(solicited, solicited);
        Block source = a.filled(size);
        Block target = b.blank(size);
        Block unused = b.blank(64);
        a.post(source.writeTo(toB, target).data(7).context(2));
        fixture.assertSilence();
        b.post(unused.receive().context(1));
        b.take(1).assertOk(OperationKind.REMOTE_WRITE, size).assertData(7);
        a.expect(2);
        target.assertHolds(source);
        unused.assertBlank();
        assertDelivers(a, b, 64);
    }

    @Test
    void rma4_solicitedWritesNeedTheFeature() {
        assumeFalse(fixture.a().has(Feature.SOLICITED_WRITES), "it is for a target without SOLICITED_WRITES");
        Inbox inbox = fixture.a().inbox();
        assertRefused(ErrorCode.EOPNOTSUPP, () -> inbox.port(Port.options().unsolicitedWriteReceive(false)));
    }

    static Stream<Arguments> forgeries() {
        return product(List.of(TransferKind.WRITE, TransferKind.READ), List.of(ForgedDescriptor.values()));
    }

    /** Writes or reads through a forged descriptor, and checks that it fails and moves nothing where it must. */
    private Event forge(TransferKind transfer, ForgedDescriptor forged) {
        connect();
        boolean write = transfer == TransferKind.WRITE;
        Block local = write ? a.filled(64) : a.blank(64);
        Block remote = write ? b.blank(64) : b.filled(64);
        RemoteRegion key = forged.of(fixture.b(), remote);
        Operation access = new Operation();
        Event outcome = a.run(
                write
                        ? access.write(toB, local.region(), 0, 64, key, 0).deliveryComplete()
                        : access.read(toB, local.region(), 0, 64, key, 0));
        if (isReadableAnyway(transfer, forged)) {
            outcome.assertOk(OperationKind.READ, 64);
            local.assertHolds(remote);
        } else {
            outcome.assertFailed();
            (write ? remote : local).assertBlank();
        }
        return outcome;
    }

    private boolean isReadableAnyway(TransferKind transfer, ForgedDescriptor forged) {
        return transfer == TransferKind.READ
                && forged == ForgedDescriptor.MISSING_RIGHT
                && fixture.bothHave(Feature.EFA)
                && transfer.isDeviceRma(fixture);
    }

    @ParameterizedTest(name = "{0}, {1}")
    @MethodSource("forgeries")
    void rma5_aBadAccessFailsAtTheInitiator(TransferKind transfer, ForgedDescriptor forged) {
        fixture.require(Feature.RMA);
        assumeFalse(isReadableAnyway(transfer, forged), "on EFA a region is readable without the right: see RMA-6");
        forge(transfer, forged);
        fixture.assertSilence();
        assertWritesAndReads(a, b, 64);
        assertDelivers(b, a, 64);
    }

    @Test
    void rma5_anAtomicWithAWrongKeyFailsAtTheInitiator() {
        fixture.options().unsafeAtomics(true);
        connectWith(Feature.ATOMICS);
        Block target = b.blank(8);
        RemoteRegion forged = ForgedDescriptor.WRONG_KEY.of(fixture.b(), target);
        Operation sum = new Operation()
                .atomic(toB, AtomicOperation.SUM, AtomicType.INT64, a.filled(8).region(), 0, 1, forged, 0);
        a.run(sum.deliveryComplete()).assertFailed();
        target.assertBlank();
        assertDelivers(a, b, 64);
    }

    @Test
    void rma5_anHonestDescriptorIsCheckedAtThePost() {
        connectWith(Feature.RMA);
        Block local = a.filled(64);
        Block readable = fixture.b().blank(64, Access.REMOTE_READ);
        Block writable = fixture.b().blank(64, Access.REMOTE_WRITE);
        assertRefused(ErrorCode.EACCES, () -> a.post(local.writeTo(toB, readable)));
        assertRefused(ErrorCode.EACCES, () -> a.post(local.readFrom(toB, writable)));
        assertThatThrownBy(() -> a.post(local.writeTo(toB, b.blank(63)))).isInstanceOf(IndexOutOfBoundsException.class);
        assertWritesAndReads(a, b, 64);
    }

    @ParameterizedTest(name = "{0}, {1}")
    @MethodSource("forgeries")
    void rma6_theDeviceReportsABadRemoteAddress(TransferKind transfer, ForgedDescriptor forged) {
        fixture.require(
                Feature.EFA, Feature.RMA, transfer == TransferKind.READ ? Feature.DEVICE_READ : Feature.DEVICE_WRITE);
        requireScope(THROUGH_THE_DEVICE);
        Event outcome = forge(transfer, forged);
        if (!isReadableAnyway(transfer, forged)) {
            outcome.assertFailed(ErrorCode.EINVAL, 7);
        }
    }

    @Test
    void rma7_emptyAccessesNeedNoLocalRegion() {
        connectWith(Feature.RMA);
        Block target = b.blank(64);
        RemoteRegion key = target.export();
        b.expectWritesWithData();
        a.run(new Operation().read(toB, null, 0, 0, key, 0)).assertOk(OperationKind.READ, 0);
        a.run(new Operation().write(toB, null, 0, 0, key, 0)).assertOk(OperationKind.WRITE, 0);
        a.run(new Operation().write(toB, null, 0, 0, key, 0).data(7)).assertOk(OperationKind.WRITE, 0);
        b.inbox().next().assertOk(OperationKind.REMOTE_WRITE, 0).assertData(7);
        fixture.assertSilence();
        target.assertBlank();
    }

    @Test
    void rma8_theTargetMustKnowTheInitiator() {
        fixture.require(Feature.EFA, Feature.RMA, Feature.DEVICE_WRITE, Feature.DEVICE_READ);
        requireScope(THROUGH_THE_DEVICE);
        if (fixture.a().has(Feature.UNEXPECTED_MESSAGES)) { // Otherwise the handshake introduces the initiator.
            fixture.require(Feature.HOMOGENEOUS_PEERS);
        }
        // An endpoint may know its own device, which the domains of one process share.
        Party owner = fixture.spawned();
        Port initiator = fixture.a().inbox().port(Port.options().homogeneousPeers(true));
        Port target = owner.inbox().port(Port.options().homogeneousPeers(true));
        Block local = initiator.filled(64);
        Block remote = target.blank(64);
        initiator.run(local.writeTo(initiator.peer(target), remote)).assertFailed(ErrorCode.ENOTCONN, 14);
        initiator.run(local.readFrom(initiator.peer(target), remote)).assertFailed(ErrorCode.ENOTCONN, 14);
        remote.assertBlank();
        target.peer(initiator);
        assertWritesAndReads(initiator, target, 64);
    }

    @Test
    void rma9_anInjectedWriteIsNotOffered() {
        requireScope(EFA_DIRECT);
        connectWith(Feature.RMA);
        long limit = fixture.a().capabilities().limit(Limit.INJECT_RMA_SIZE);
        Block target = b.blank(limit + 1);
        Operation write = a.filled(limit + 1).writeTo(toB, target).inject();
        assertRefused(limit == 0 ? ErrorCode.ENOSYS : ErrorCode.EOPNOTSUPP, () -> a.post(write));
        fixture.assertSilence();
        target.assertBlank();
    }
}
