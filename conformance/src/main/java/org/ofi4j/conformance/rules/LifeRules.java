package org.ofi4j.conformance.rules;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.ofi4j.CompletionQueue;
import org.ofi4j.Counter;
import org.ofi4j.Domain;
import org.ofi4j.DomainOptions;
import org.ofi4j.EndpointOptions;
import org.ofi4j.ErrorCode;
import org.ofi4j.Feature;
import org.ofi4j.OperationKind;
import org.ofi4j.conformance.fixture.Block;
import org.ofi4j.conformance.fixture.Inbox;
import org.ofi4j.conformance.fixture.Port;

/** LIFE: opening and closing. */
final class LifeRules extends RuleGroup {
    @Test
    void life1_closingInOrderSucceeds() {
        Domain domain = fixture.a().domain();
        Counter counter = domain.counter();
        connect(Port.options().counter(counter, OperationKind.SEND), Port.options());
        Block block = a.filled(64);
        block.export();
        assertDelivers(a, b, 64);
        a.close();
        block.close();
        block.assertReleased(true, "after its endpoint's close");
        a.inbox().close();
        counter.close();
        domain.close();
        assertThatThrownBy(domain::completionQueue).isInstanceOf(IllegalStateException.class);
    }

    @Test
    void life2_aBusyQueueOrCounterStaysUsable() {
        Counter counter = fixture.a().domain().counter();
        connect(Port.options().counter(counter, OperationKind.SEND), Port.options());
        long before = counter.value();
        assertRefused(ErrorCode.EBUSY, a.inbox()::close);
        assertRefused(ErrorCode.EBUSY, counter::close);
        assertDelivers(a, b, 64);
        fixture.until("the counter to count the send", () -> counter.value() == before + 1);
        a.close();
        a.inbox().close();
        counter.close();
    }

    @Test
    void life2_aDomainClosesItsChildren() {
        connect();
        Block sink = a.blank(64);
        a.post(sink.receive());
        fixture.a().close();
        sink.assertReleased(true, "with its domain");
        assertThatThrownBy(() -> a.post(sink.receive())).isInstanceOf(IllegalStateException.class);
        assertThatThrownBy(() -> a.inbox().poll(1)).isInstanceOf(IllegalStateException.class);
    }

    @Test
    void life3_anEndpointHasAQueueOfItsDomain() {
        Domain domain = fixture.a().domain();
        CompletionQueue closed = domain.completionQueue();
        closed.close();
        CompletionQueue foreign = fixture.another().domain().completionQueue();
        assertThatThrownBy(() -> domain.endpoint(closed)).isInstanceOf(IllegalStateException.class);
        assertThatThrownBy(() -> domain.endpoint(foreign)).isInstanceOf(IllegalArgumentException.class);
        connect();
        assertDelivers(a, b, 64);
        assertDelivers(b, a, 64);
    }

    @Test
    void life4_aFailedOpenHoldsNothing() {
        requireScope(EFA_FABRICS);
        Inbox inbox = fixture.a().inbox();
        Counter counter = fixture.a().domain().counter();
        EndpointOptions tooDeep =
                Port.options().counter(counter, OperationKind.SEND).transmitDepth(Integer.MAX_VALUE);
        DomainOptions impossible = new DomainOptions().require(Feature.values());
        Runnable fail = () -> {
            assertRefused(ErrorCode.EINVAL, () -> inbox.port(tooDeep));
            assertRefused(ErrorCode.ENODATA, () -> fixture.a().open(impossible).close());
        };
        fail.run();
        long before = ProcessMemory.descriptors();
        repeat(8, i -> fail.run());
        fixture.until(
                () -> "at most " + before + " open descriptors, not " + ProcessMemory.descriptors(),
                () -> ProcessMemory.descriptors() <= before);
        inbox.close();
        counter.close();
    }
}
