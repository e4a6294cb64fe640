package org.ofi4j.conformance.rules;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.ofi4j.Address;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.Feature;
import org.ofi4j.Guard;
import org.ofi4j.Operation;
import org.ofi4j.Peer;
import org.ofi4j.conformance.fixture.Block;
import org.ofi4j.conformance.fixture.Event;
import org.ofi4j.conformance.fixture.Inbox;
import org.ofi4j.conformance.fixture.Port;

/** AV: an endpoint's table of peers. The API has handles where libfabric has indexes. */
final class AvRules extends RuleGroup {
    @Test
    void av1_eachHandleKeepsItsAddress() {
        Port hub = fixture.a().port();
        Inbox shared = fixture.b().inbox();
        List<Port> others =
                Stream.generate(() -> shared.port(Port.options())).limit(3).toList();
        others.forEach(other -> other.peer(hub));
        for (Port other : others) {
            assertThat(hub.peer(other).address()).isEqualTo(other.endpoint().address());
        }
        others.forEach(other -> assertDelivers(hub, other, 64));
    }

    @Test
    void av1_aFreedPlaceServesAnotherAddress() {
        connect();
        Port successor = fixture.b().port();
        toB.close();
        Peer peer = a.meet(successor);
        Operation send = successor.filled(64).sendTo(successor.peer(a));
        Event arrival = exchange(successor, send, a, a.blank(64).receive()).assertOk();
        if (fixture.a().has(Feature.SOURCE)) {
            assertThat(arrival.peer()).as("the sender").isSameAs(peer);
        }
        assertDelivers(a, successor, 64);
        stopIfGuarded(a, Guard.DEFER_ADDRESS_REMOVAL, () -> {});
    }

    @Test
    void av2_aClosedOrForeignHandleIsRefused() {
        connect();
        Block message = a.filled(64);
        assertThatThrownBy(() -> a.post(message.sendTo(toA))).isInstanceOf(IllegalArgumentException.class);
        toB.close();
        toB.close();
        assertThatThrownBy(() -> a.post(message.sendTo(toB))).isInstanceOf(IllegalStateException.class);
        fixture.assertSilence();
    }

    @Test
    void av3_anAddressHasOneHandle() {
        connect();
        a.peer(fixture.b().port());
        assertThat(a.peer(b)).as("the handle for the same address").isSameAs(toB);
        assertDelivers(a, b, 64);
    }

    @Test
    void av4_anAllZeroAddressIsRefused() {
        connectOn(EFA_FABRICS);
        byte[] bytes = b.endpoint().address().toBytes();
        int providersPart = Byte.toUnsignedInt(bytes[4]);
        Arrays.fill(bytes, bytes.length - providersPart, bytes.length, (byte) 0);
        assertThatThrownBy(() -> a.endpoint().peer(Address.fromBytes(bytes)))
                .isInstanceOfSatisfying(
                        FabricException.class,
                        refusal -> assertThat(refusal.code()).isIn(ErrorCode.EINVAL, ErrorCode.EADDRNOTAVAIL));
        assertDelivers(a, b, 64);
    }

    @Test
    void av5_closingAHandleEndsNoOther() {
        connect();
        Peer first = a.endpoint().openPeer(toB.address());
        Peer second = a.endpoint().openPeer(toB.address());
        Block message = a.filled(64);
        for (Peer closing : List.of(first, toB)) {
            closing.close();
            closing.close();
            assertThatThrownBy(() -> a.post(message.sendTo(closing))).isInstanceOf(IllegalStateException.class);
            Block sink = b.blank(64);
            b.post(sink.receive().context(1));
            assertThat(a.run(message.sendTo(second)).assertOk().peer()).isSameAs(second);
            b.expect(1);
            sink.assertHolds(message);
        }
        Peer shared = a.peer(b);
        assertThat(shared).isNotIn(toB, first, second);
        second.close();
        assertThat(a.peer(b)).as("the shared handle").isSameAs(shared);
        assertDelivers(a, b, 64);
    }

    @Test
    void av5_aSenderIsNamedByAnOpenHandle() {
        connectWith(Feature.SOURCE);
        Peer older = a.endpoint().openPeer(toB.address());
        Peer newer = a.endpoint().openPeer(toB.address());
        for (Peer expected : List.of(toB, older, newer)) {
            Event arrival = exchange(b, b.filled(64).sendTo(toA), a, a.blank(64).receive());
            assertThat(arrival.assertOk().peer()).as("the sender").isSameAs(expected);
            expected.close();
        }
    }
}
