package org.ofi4j.conformance.rules;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.time.Duration;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.ofi4j.ErrorCode;
import org.ofi4j.Operation;
import org.ofi4j.Peer;
import org.ofi4j.conformance.fixture.Block;
import org.ofi4j.conformance.fixture.Event;
import org.ofi4j.conformance.fixture.Inbox;
import org.ofi4j.conformance.fixture.Party;
import org.ofi4j.conformance.fixture.Port;

/** PEER: peers that close, fall silent, die and come back. */
final class PeerRules extends RuleGroup {
    private static final int BAD_DESTINATION = 9;

    @ParameterizedTest(name = "{0}")
    @EnumSource(names = {"SEND", "WRITE", "READ"})
    void peer1_aTransmitToAClosedEndpointFails(Transfer transfer) {
        onEfaFabrics();
        throughTheDevice();
        transfer.require(fixture, 64);
        connect();
        Port other = fixture.b().port();
        a.meet(other);
        Operation transmit = transfer.start(toB, a.filled(64), b.blank(64), 1);
        b.close();
        a.run(transmit).assertFailed(ErrorCode.ENOTCONN, BAD_DESTINATION);
        assertDelivers(a, other, 64);
        assertDelivers(other, a, 64);
    }

    @Test
    void peer2_aTransmitToASilentHostFails() {
        onEfaFabrics();
        throughTheDevice();
        assumeTrue(fixture.a().control().isPresent(), "a real device answers for a stopped process");
        Party silent = fixture.spawned();
        connect(fixture.a().port(), silent.port());
        silent.suspend();
        fixture.a().control().orElseThrow().timeout(Duration.ofMillis(200));
        Event failure = a.run(a.filled(64).sendTo(toB));
        assertThat(failure.error()).as("the error of %s", failure).isIn(ErrorCode.ECONNABORTED, ErrorCode.EHOSTUNREACH);
        assertThat(failure.peer()).as("the peer that it names").isSameAs(toB);
    }

    @Test
    void peer3_aReceiverOutlivesItsSender() {
        onEfa();
        throughTheDevice();
        Party dying = fixture.spawned();
        connect(fixture.a().port(), dying.port());
        Block message = b.filled(4 * MIB);
        Block original = a.blank(4 * MIB).put(message.content());
        Map<Transfer, Block> sinks = new EnumMap<>(Transfer.class);
        for (Transfer transfer : List.of(Transfer.SEND, Transfer.TAGGED, Transfer.WRITE_WITH_DATA)) {
            Block sink = a.blank(4 * MIB);
            sinks.put(transfer, sink);
            if (!transfer.isRma()) {
                a.post(transfer.receive(sink));
            }
            b.post(transfer.start(toA, message, sink, transfer.ordinal()));
        }
        dying.kill();
        fixture.settle();
        List<Event> successes = a.inbox().drain().stream().filter(Event::ok).toList();
        assertThat(successes)
                .extracting(Event::data)
                .as("the transfers that succeeded")
                .doesNotHaveDuplicates();
        successes.forEach(success ->
                requireNonNull(sinks.get(Transfer.values()[success.data()])).assertHolds(original));
        fixture.a().close();
        assertThat(sinks.values()).allMatch(sink -> sink.region().isReleased(), "released by the close");
    }

    @Test
    void peer4_aRestartedPeerIsANewOne() {
        onEfa();
        throughTheDevice();
        connect();
        a.inbox().polling(Inbox.Polling.NONE); // The old packet stays unread until the new peer is known.
        b.run(b.filled(64).sendTo(toA).data(1)).assertOk();
        b.close();
        Port reborn = b.inbox().port(Port.options());
        assertThat(reborn.endpoint().address()).as("the new address").isNotEqualTo(toB.address());
        Peer toReborn = a.peer(reborn);
        a.inbox().polling(Inbox.Polling.TAKE);
        a.post(a.blank(64).receive().from(toReborn).context(1));
        fixture.assertSilence();
        reborn.run(reborn.filled(64).sendTo(reborn.peer(a)).data(2)).assertOk();
        a.expect(1).assertData(2);
        assertDelivers(a, reborn, 64);
    }
}
