package org.ofi4j.conformance.rules;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.ofi4j.Capabilities;
import org.ofi4j.Domain;
import org.ofi4j.DomainOptions;
import org.ofi4j.ErrorCode;
import org.ofi4j.Feature;
import org.ofi4j.Limit;
import org.ofi4j.Operation;
import org.ofi4j.OperationKind;
import org.ofi4j.conformance.fixture.Block;
import org.ofi4j.conformance.fixture.Event;
import org.ofi4j.conformance.fixture.Inbox;
import org.ofi4j.conformance.fixture.Party;
import org.ofi4j.conformance.fixture.Port;
import org.ofi4j.spi.Target;

/** INFO: what a fabric offers. */
final class InfoRules extends RuleGroup {
    @Test
    void info1_efaOffersEverythingWithManualProgress() {
        fixture.options().unsafeAtomics(true);
        requireScope(EFA);
        Capabilities offered = fixture.a().capabilities();
        assertThat(offered.features())
                .contains(Feature.TAGGED, Feature.SOURCE, Feature.DIRECTED_RECEIVE, Feature.MULTI_RECEIVE)
                .doesNotContain(Feature.AUTOMATIC_PROGRESS);
        assertThat(offered.has(Feature.ATOMICS)).as("ATOMICS").isEqualTo(emulates());
        assertThat(offered.has(Feature.RMA))
                .as("RMA, which the device does or the provider emulates")
                .isEqualTo(emulates() || (offered.has(Feature.DEVICE_READ) && offered.has(Feature.DEVICE_WRITE)));
        assertThat(offered.limit(Limit.MESSAGE_SIZE)).as("the message limit").isEqualTo(Long.MAX_VALUE);
        connect();
        b.post(b.blank(64).receive().context(1));
        b.inbox().polling(Inbox.Polling.NONE);
        a.post(a.filled(64).sendTo(toB).deliveryComplete().context(2));
        fixture.assertSilence();
        b.inbox().polling(Inbox.Polling.TAKE);
        a.expect(2);
    }

    @Test
    void info2_efaDirectOffersLittleWithAutomaticProgress() {
        requireScope(EFA_DIRECT);
        Party party = fixture.a();
        assertThat(party.capabilities().features())
                .contains(Feature.SOURCE, Feature.AUTOMATIC_PROGRESS)
                .doesNotContain(Feature.ORDERED_SENDS);
        assertThat(party.has(Feature.RMA))
                .as("RMA, which needs a device that reads and writes")
                .isEqualTo(party.has(Feature.DEVICE_READ) && party.has(Feature.DEVICE_WRITE));
        for (Feature lacking :
                List.of(Feature.TAGGED, Feature.ATOMICS, Feature.DIRECTED_RECEIVE, Feature.MULTI_RECEIVE)) {
            DomainOptions options = new DomainOptions().unsafeAtomics(true).require(lacking);
            assertRefused(ErrorCode.ENODATA, () -> party.open(options).close());
        }
        connect();
        b.post(b.blank(64).receive());
        b.inbox().polling(Inbox.Polling.NONE);
        a.run(a.filled(64).sendTo(toB).deliveryComplete()).assertOk();
    }

    @Test
    void info3_theApiSuppliesContextsAndRegistration() {
        connectOn(EFA_FABRICS);
        Block message = a.filled(64);
        Block sink = b.blank(64);
        for (int i = 0; i < 4; i++) {
            b.post(sink.receive().context(0));
            a.post(message.sendTo(toB).context(0));
        }
        assertThat(a.expectNext(4)).as("sends that share context 0").allMatch(Event::hasContext);
        assertThat(b.expectNext(4)).as("receives that share context 0").allMatch(Event::hasContext);
        assertThatThrownBy(() -> fixture.a().domain().register(ByteBuffer.allocate(64)))
                .isInstanceOf(IllegalArgumentException.class);
    }

    @Test
    void info4_aMessageIsOnePacket() {
        connectOn(EFA_DIRECT);
        int limit = Math.toIntExact(fixture.limit(Limit.MESSAGE_SIZE));
        assertThat(limit).as("the message limit").isBetween(8 * KIB, 9 * KIB);
        assertDelivers(a, b, limit);
        assertRefused(ErrorCode.EMSGSIZE, () -> a.post(a.filled(limit + 1).sendTo(toB)));
        if (fixture.bothHave(Feature.RMA)) {
            assertThat(fixture.limit(Limit.RMA_SIZE)).as("the RMA limit").isEqualTo(1 << 30);
            assertWritesAndReads(a, b, limit + 1);
        }
    }

    @Test
    void info5_dataAndSegmentsAreLimited() {
        connectOn(EFA_FABRICS);
        int segments = fixture.a().has(Feature.UNEXPECTED_MESSAGES) ? 4 : 2;
        assertThat(fixture.limit(Limit.SEND_SEGMENTS))
                .as("the segments of a send")
                .isEqualTo(segments);
        Block part = a.filled(64);
        Operation send = part.sendTo(toB).data(0x8765_4321);
        IntStream.range(1, segments).forEach(i -> send.segment(part.region(), 0, 64));
        Event arrival = exchange(a, send, b, b.blank(KIB).receive());
        arrival.assertOk(OperationKind.RECEIVE, 64L * segments).assertData(0x8765_4321);
        assertRefused(ErrorCode.EINVAL, () -> a.post(send.segment(part.region(), 0, 64)));
        assertThatThrownBy(() -> part.writeTo(toB, b.blank(128)).segment(part.region(), 0, 64))
                .isInstanceOf(IllegalArgumentException.class);
    }

    @Test
    void info6_unknownAndOversizedOptionsAreRefused() {
        requireScope(EFA_FABRICS);
        Inbox inbox = fixture.a().inbox();
        Capabilities offered = fixture.a().capabilities();
        int transmits = Math.toIntExact(offered.limit(Limit.TRANSMIT_DEPTH));
        int receives = Math.toIntExact(offered.limit(Limit.RECEIVE_DEPTH));
        assertRefused(ErrorCode.EINVAL, () -> inbox.port(Port.options().transmitDepth(transmits + 1)));
        assertRefused(ErrorCode.EINVAL, () -> inbox.port(Port.options().receiveDepth(receives + 1)));
        assertThatThrownBy(
                        () -> Domain.open(fixture.a().domain() + ",colour=red").close())
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("colour");
        connect(
                inbox.port(Port.options().transmitDepth(transmits).receiveDepth(receives)),
                fixture.b().port());
        assertDelivers(a, b, 64);
    }

    @ParameterizedTest(name = "asked for: {0}")
    @ValueSource(booleans = {true, false})
    void info7_orderIsGrantedOnlyIfAskedFor(boolean ordered) {
        fixture.options().ordered(ordered).unsafeAtomics(true);
        requireScope(EFA);
        assertThat(fixture.a().has(Feature.ORDERED_SENDS)).as("ORDERED_SENDS").isEqualTo(ordered);
        assertThat(fixture.a().has(Feature.ORDERED_ATOMICS))
                .as("ORDERED_ATOMICS")
                .isEqualTo(ordered && emulates());
    }

    /** Whether A must offer what no device does. libfabric's emulation is unsafe, so its targets have to ask. */
    private boolean emulates() {
        Target target = Target.parse(fixture.a().domain().toString());
        boolean likeLibfabric = List.of("native", "soft").contains(target.provider())
                || !target.value("profile", "full").equals("full");
        return !likeLibfabric || !target.value("guards", "on").equals("on");
    }
}
