package org.ofi4j.conformance.rules;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.ofi4j.Access;
import org.ofi4j.AtomicOperation;
import org.ofi4j.AtomicType;
import org.ofi4j.DeviceMemory;
import org.ofi4j.Domain;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.Feature;
import org.ofi4j.Limit;
import org.ofi4j.Operation;
import org.ofi4j.OperationKind;
import org.ofi4j.Region;
import org.ofi4j.RemoteRegion;
import org.ofi4j.StandInDeviceMemory;
import org.ofi4j.Statistic;
import org.ofi4j.conformance.fixture.Block;
import org.ofi4j.conformance.fixture.Event;
import org.ofi4j.conformance.fixture.Party;
import org.ofi4j.conformance.rules.AbortScenario.Side;

/** HMEM: regions of device memory. */
final class HmemRules extends RuleGroup {
    private static final Scope ADAPTERS_DO_RMA =
            fixture -> fixture.require(Feature.DEVICE_READ, Feature.DEVICE_WRITE, Feature.RMA, Feature.EFA);
    /** Within no page's start, so that an offset that is rounded shows. */
    private static final int OFFSET = 4 * KIB + 3;

    static Stream<Arguments> aborts() {
        return Stream.of(Side.values())
                .flatMap(side -> product(List.of(TransferKind.WRITE, TransferKind.READ), List.of(8, LONG))
                        .map(row -> Arguments.of(side, row.get()[0], row.get()[1])));
    }

    @ParameterizedTest(name = "{0} B")
    @ValueSource(ints = {1, 4 * KIB, MIB + 1})
    void hmem1_writesAndReadsMoveItsBytes(int size) {
        connectOn(ADAPTERS_DO_RMA, THROUGH_THE_DEVICE);
        Block whole = fixture.a().blankOnDevice(OFFSET + size + 1);
        Block part = whole.slice(OFFSET, size).asDmabuf();
        assertMovesBothWays(part);
        a.expectWritesWithData();
        b.run(b.filled(size).writeTo(toA, part).data(7)).assertOk();
        a.inbox().next().assertOk().assertData(7);
        whole.slice(0, OFFSET).assertBlank();
        whole.slice(OFFSET + size, 1).assertBlank();
    }

    /** A's block is the source and the destination of A's own accesses, and then of B's. */
    private void assertMovesBothWays(Block own) {
        Block other = b.blank(own.size());
        a.run(own.fill().writeTo(toB, other).deliveryComplete()).assertOk(OperationKind.WRITE, own.size());
        other.assertHolds(own);
        a.run(own.readFrom(toB, other.fill())).assertOk(OperationKind.READ, own.size());
        own.assertHolds(other);
        b.run(other.fill().writeTo(toA, own).deliveryComplete()).assertOk();
        own.assertHolds(other);
        b.run(other.readFrom(toA, own.fill())).assertOk();
        other.assertHolds(own);
    }

    @Test
    void hmem2_itHasNoView() {
        Block block = fixture.a().blankOnDevice(64);
        for (Region region : List.of(block.region(), block.alias().region())) {
            assertRefused(ErrorCode.EOPNOTSUPP, () -> region.view(0, 8));
            assertRefused(ErrorCode.EOPNOTSUPP, () -> region.get(0));
            assertRefused(ErrorCode.EOPNOTSUPP, () -> region.get(0, new byte[8]));
            assertRefused(ErrorCode.EOPNOTSUPP, () -> region.put(0, ByteBuffer.allocate(8)));
            assertThat(region.isDeviceMemory()).as("isDeviceMemory").isTrue();
        }
    }

    @Test
    void hmem3_efaDirectSendsAndReceivesIt() {
        connectOn(EFA_DIRECT);
        long shortest = fixture.limit(Limit.INJECT_SIZE) + 1;
        for (long size : new long[] {shortest, fixture.limit(Limit.MESSAGE_SIZE)}) {
            Block message = fixture.a().blankOnDevice(size).fill();
            Block sink = b.blank(size);
            exchange(a, message.sendTo(toB), b, sink.receive()).assertOk(OperationKind.RECEIVE, size);
            sink.assertHolds(message);
            Block answer = b.filled(size - shortest + 1);
            exchange(b, answer.sendTo(toA), a, message.receive()).assertOk(OperationKind.RECEIVE, answer.size());
            message.slice(0, answer.size()).assertHolds(answer);
        }
    }

    @Test
    void hmem4_whatTheProcessorWouldCopyIsRefused() {
        fixture.options().unsafeAtomics(true);
        Block own = fixture.a().blankOnDevice(64);
        connect();
        Block other = b.blank(64);
        assertNeedsProcessor(own.slice(0, 32).sendTo(toB));
        assertNeedsProcessor(a.filled(8).sendTo(toB).segment(own.region(), 0, 8));
        assertNeedsProcessor(own.slice(0, 8).writeTo(toB, other).inject());
        if (a.party().has(Feature.UNEXPECTED_MESSAGES)) {
            assertNeedsProcessor(own.sendTo(toB));
            assertNeedsProcessor(own.receive());
        }
        if (!a.party().has(Feature.DEVICE_WRITE)) {
            assertNeedsProcessor(own.writeTo(toB, other));
            assertThat(own.export().allows(Access.REMOTE_WRITE))
                    .as("REMOTE_WRITE")
                    .isFalse();
        }
        if (fixture.bothHave(Feature.ATOMICS)) {
            assertNeedsProcessor(sum(own, other.export()));
            if (own.export().allows(Access.REMOTE_WRITE)) {
                introduce(b, a);
                assertNeedsProcessor(sum(other, own.export()));
            }
        }
        own.assertBlank();
        assertDelivers(a, b, 64);
    }

    private Operation sum(Block operand, RemoteRegion target) {
        return new Operation().atomic(toB, AtomicOperation.SUM, AtomicType.INT64, operand.region(), 0, 1, target, 0);
    }

    private void assertNeedsProcessor(Operation operation) {
        assertThatThrownBy(() -> a.post(operation), "a post that the processor would have to copy")
                .isInstanceOfSatisfying(FabricException.class, refusal -> assertCode(ErrorCode.EOPNOTSUPP, refusal))
                .hasMessageContaining("device memory");
    }

    @Test
    void hmem5_aRegionOutlastsItsDescriptor() {
        connectOn(ADAPTERS_DO_RMA, THROUGH_THE_DEVICE);
        Party party = fixture.a();
        StandInDeviceMemory memory = party.standIn(OFFSET + 64);
        ByteBuffer content = memory.view(OFFSET, 64);
        Region region = party.domain().register(memory.dmabuf(), Access.REMOTE_WRITE);
        memory.close();
        Block successor = party.blankOnDevice(OFFSET + 64); // It is likely to get the same descriptor.
        Region part = party.domain().register(region, OFFSET, 64, Access.REMOTE_WRITE);
        region.close();
        Block source = b.filled(64);
        b.run(new Operation()
                        .write(toA, source.region(), 0, 64, part.export(), 0)
                        .deliveryComplete())
                .assertOk();
        assertThat(content).as("the bytes behind the closed descriptor").isEqualTo(source.content());
        successor.assertBlank();
    }

    @Test
    void hmem6_memoryThatIsNotThereIsRefused() {
        fixture.options().unsafeRegistration(true);
        StandInDeviceMemory memory = fixture.a().standIn(OFFSET);
        Domain domain = fixture.a().domain();
        assertRefused(ErrorCode.EINVAL, () -> domain.register(DeviceMemory.dmabuf(memory.descriptor(), 1, OFFSET)));
        if (fixture.a().has(Feature.CUDA_MEMORY)) {
            assertRefused(ErrorCode.EINVAL, () -> domain.register(DeviceMemory.cuda(0, memory.address() + 1, OFFSET)));
        }
        DeviceMemory closed = memory.dmabuf();
        memory.close();
        assertRefused(ErrorCode.EINVAL, () -> domain.register(closed));
        assertThat(domain.statistic(Statistic.REGIONS)).as("the regions").isZero();
    }

    @ParameterizedTest(name = "{0}")
    @EnumSource
    void hmem7_anInterfaceWorksOrIsNamed(DeviceMemory.Interface allocator) {
        fixture.options().unsafeRegistration(true);
        connectOn(ADAPTERS_DO_RMA, THROUGH_THE_DEVICE);
        StandInDeviceMemory memory = fixture.a().standIn(OFFSET + 64);
        DeviceMemory wanted = new DeviceMemory.AtAddress(allocator, 0, memory.address() + OFFSET, 64);
        Domain domain = fixture.a().domain();
        if (fixture.a().has(allocator.feature())) {
            Region region = domain.register(wanted, Access.values());
            assertMovesBothWays(new Block(fixture.a(), region, OFFSET, region, 0, 64, memory));
        } else {
            assertThatThrownBy(() -> domain.register(wanted), "registering memory of a missing interface")
                    .isInstanceOfSatisfying(FabricException.class, refusal -> assertCode(ErrorCode.EOPNOTSUPP, refusal))
                    .hasMessageContaining(allocator.name());
        }
    }

    @ParameterizedTest(name = "{0}")
    @EnumSource
    void hmem8_aBadWriteFailsAndChangesNothing(ForgedDescriptor forged) {
        connectOn(ADAPTERS_DO_RMA, THROUGH_THE_DEVICE);
        Block target = fixture.a().blankOnDevice(64);
        RemoteRegion lie = forged.of(fixture.a(), target);
        b.run(new Operation().write(toA, b.filled(64).region(), 0, 64, lie, 0)).assertFailed(ErrorCode.EINVAL, 7);
        target.assertBlank();
    }

    @ParameterizedTest(name = "{0}")
    @EnumSource(names = {"WRITE", "READ"})
    void hmem9_anAccessToAClosedEndpointFails(TransferKind transfer) {
        connectOn(ADAPTERS_DO_RMA, THROUGH_THE_DEVICE);
        Block own = fixture.a().blankOnDevice(8);
        Operation access = transfer.start(toB, own, b.blank(8), 1);
        b.close();
        a.run(access).assertFailed(ErrorCode.ENOTCONN, 9);
        own.close();
        own.assertReleased(true, "after its access has failed");
    }

    @ParameterizedTest(name = "{0} closes, {1}, {2} B")
    @MethodSource("aborts")
    void hmem10_aCloseAbortsItsAccesses(Side side, TransferKind transfer, int size) {
        AbortScenario run = closingOnDevice(side, transfer, size);
        String[] errors = side == Side.TARGET ? new String[] {"EINVAL/7"} : new String[] {"EINVAL/5", "ECANCELED/4127"};
        run.rounds(() -> {
            assertEachOnce(run.transmits, run.transmits.size());
            run.assertOutcomes(errors);
            run.arrivals.forEach(Event::assertOk);
            run.remote.assertHolds(run.local);
        });
    }

    @ParameterizedTest(name = "{0} closes, {1}, {2} B")
    @MethodSource("aborts")
    void hmem11_aReleasedRegionIsNeverTouched(Side side, TransferKind transfer, int size) {
        closingOnDevice(side, transfer, size).assertReleasedBytesAreNeverTouched();
    }

    private AbortScenario closingOnDevice(Side side, TransferKind transfer, int size) {
        requireScope(ADAPTERS_DO_RMA, THROUGH_THE_DEVICE);
        return new AbortScenario(fixture, transfer, size, 1, side, true);
    }
}
