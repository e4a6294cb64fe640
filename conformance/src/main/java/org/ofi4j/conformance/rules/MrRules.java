package org.ofi4j.conformance.rules;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.ofi4j.Domain;
import org.ofi4j.Feature;
import org.ofi4j.Guard;
import org.ofi4j.Operation;
import org.ofi4j.OperationKind;
import org.ofi4j.Region;
import org.ofi4j.conformance.fixture.Block;
import org.ofi4j.conformance.fixture.Event;

/** MR: regions and their keys. */
final class MrRules extends RuleGroup {
    @Test
    void mr1_keysAreTheProvidersAndAddressesAreVirtual() {
        connectWith(Feature.EFA, Feature.RMA);
        Block whole = b.blank(8 * KIB);
        Block half = whole.part(1, 4 * KIB).alias();
        ByteBuffer outer = ForgedDescriptor.fields(whole.export());
        ByteBuffer inner = ForgedDescriptor.fields(half.export());
        assertThat(inner.getLong(ForgedDescriptor.KEY))
                .as("the second key")
                .isNotEqualTo(outer.getLong(ForgedDescriptor.KEY));
        assertThat(inner.getLong(ForgedDescriptor.ADDRESS))
                .as("the second base address, which would be 0 with offsets")
                .isNotIn(0L, outer.getLong(ForgedDescriptor.ADDRESS));
        Block source = a.filled(64);
        a.run(source.writeTo(toB, half.part(1, 64)).deliveryComplete()).assertOk();
        whole.slice(4 * KIB + 64, 64).assertHolds(source);
    }

    @Test
    void mr2_onlyAnEmptyOperationNeedsNoRegion() {
        connect();
        assertThatThrownBy(() -> a.endpoint().trySend(toB, null, 0, 64, 0))
                .isInstanceOf(IllegalArgumentException.class);
        assertThatThrownBy(() -> b.endpoint().tryReceive(null, 0, 64, 0)).isInstanceOf(IllegalArgumentException.class);
        b.post(new Operation().receive(null, 0, 0).context(1));
        a.run(new Operation().send(toB, null, 0, 0)).assertOk(OperationKind.SEND, 0);
        b.take(1).assertOk(OperationKind.RECEIVE, 0);
    }

    @Test
    void mr3_aReceiveLongerThanItsRegionIsRefused() {
        connect();
        Region region = b.blank(64).region();
        assertThatThrownBy(() -> b.endpoint().tryReceive(region, 0, 65, 0))
                .isInstanceOf(IndexOutOfBoundsException.class);
        assertThatThrownBy(() -> b.endpoint().tryReceive(region, 1, 64, 0))
                .isInstanceOf(IndexOutOfBoundsException.class);
        assertDelivers(a, b, 64);
    }

    @ParameterizedTest(name = "{0}")
    @EnumSource(names = {"WRITE", "READ", "WRITE_WITH_DATA"})
    void mr4_anOldKeyFails(TransferKind transfer) {
        connectWith(Feature.RMA);
        Block local = transfer == TransferKind.READ ? a.blank(64) : a.filled(64);
        Block remote = (transfer == TransferKind.READ ? b.filled(64) : b.blank(64)).alias();
        Operation access = transfer.start(toB, local, remote, 1).deliveryComplete();
        remote.close();
        remote.alias().export(); // A provider that gave out the same key again would let the access through.
        Event outcome = a.run(access);
        stopIfGuarded(b, Guard.DEFER_KEY_CLOSE, () -> remote.assertReleased(false, "while its key is valid"));
        outcome.assertFailed();
        fixture.assertSilence();
        (transfer == TransferKind.READ ? local : remote).assertBlank();
        assertDelivers(b, a, 64);
    }

    @Test
    void mr5_aFutureTellsOfTheRelease() {
        connect();
        Block sink = a.blank(64).alias();
        a.post(sink.receive().context(1));
        CompletableFuture<Boolean> told =
                sink.region().whenReleased().thenApply(none -> sink.region().isReleased());
        sink.region().whenReleased().cancel(false);
        sink.close();
        fixture.settle();
        assertThat(told).as("the future, while a receive holds the region").isNotDone();
        b.run(b.filled(64).sendTo(toA)).assertOk();
        a.expect(1);
        fixture.until("the future of the release", told::isDone);
        assertThat(told).isCompletedWithValue(true);
        assertThat(sink.region().whenReleased()).isCompleted();
    }

    @ParameterizedTest(name = "{0} B")
    @ValueSource(ints = {256 * KIB, 8 * MIB})
    void mr6_bytesLastUntilTheirLastRegionIsReleased(int size) {
        Domain other = fixture.another().domain();
        List<Function<Region, Region>> ways = List.of(
                whole -> other.register(whole, size / 2, 64), whole -> other.register(whole.view(size / 2, 64)));
        for (Function<Region, Region> derive : ways) {
            Region whole = fixture.a().domain().allocate(size);
            ByteBuffer view = whole.view(0, size).put(size / 2, (byte) 1);
            Region part = derive.apply(whole);
            whole.close();
            assertThat(part.get(0)).as("a byte of the region that is left").isOne();
            part.close();
            try (Region next = fixture.a().domain().allocate(size)) {
                view.put(size / 2, (byte) 2);
                assertThat(next.get(size / 2))
                        .as("a new region's byte, after an old view's write")
                        .isZero();
                assertThat(view.get(size / 2)).as("the old view's byte").isEqualTo((byte) 2);
            }
        }
    }
}
