package org.ofi4j.stress.cases;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.time.Duration;
import java.util.Queue;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.ofi4j.Domain;
import org.ofi4j.Feature;
import org.ofi4j.OutstandingOperation;
import org.ofi4j.Statistic;
import org.ofi4j.WaitCause;
import org.ofi4j.conformance.fixture.Block;
import org.ofi4j.conformance.fixture.Inbox;

/** A hang explains itself. Every target must name the true cause, though it may name others too. */
final class DiagnosisCases extends Cases {
    private static final Duration THRESHOLD = Duration.ofMillis(100);
    /** No greeting has this context, so one that is slow on a loaded machine does not count. */
    private static final long CONTEXT = 42;

    private final StallLog log = new StallLog("context " + CONTEXT);
    private final Queue<String> stalls = log.stalls;

    @BeforeEach
    void listen() {
        fixture.options().stallThreshold(THRESHOLD);
        connect();
    }

    @AfterEach
    void stopListening() {
        log.close();
    }

    @Test
    void aSendWithoutAReceiveIsExplained() {
        assumeFalse(fixture.a().capabilities().fabric().equals("shm"), "shm's receiver keeps a message of any size");
        assertExplained(WaitCause.PEER_RECEIVE);
    }

    @Test
    void aPeerThatDoesNotPollIsExplained() {
        assumeFalse(fixture.b().has(Feature.AUTOMATIC_PROGRESS), "its transfers need no poll");
        b.inbox().polling(Inbox.Polling.NONE);
        assertExplained(WaitCause.PEER_POLL);
    }

    private void assertExplained(WaitCause cause) {
        Block message = a.filled(longMessage());
        a.post(message.sendTo(toB).deliveryComplete().context(CONTEXT));
        awaitCause(cause);
        fixture.until("a warning", () -> !stalls.isEmpty());
        fixture.pollFor(THRESHOLD.multipliedBy(2));

        Domain domain = fixture.a().domain();
        String line = "SEND of " + message.size() + " bytes to " + toB + ", context " + CONTEXT + ", age ";
        assertThat(stalls).singleElement().asString().contains(line);
        assertThat(fixture.background("another thread", domain::describe).result())
                .contains(line);
        assertThat(domain.outstanding().get(0).age()).isGreaterThan(THRESHOLD);
        assertThat(domain.statistic(Statistic.STALLS)).isPositive();

        b.inbox().polling(Inbox.Polling.TAKE);
        b.run(b.blank(message.size()).receive()).assertOk();
        a.expect(CONTEXT);
        assertThat(domain.outstanding()).isEmpty();
    }

    @Test
    void aProgramThatDoesNotPollIsTold() {
        b.post(b.blank(64).receive());
        a.inbox().polling(Inbox.Polling.NONE);
        assertThat(a.endpoint().tryPost(a.filled(64).sendTo(toB).context(CONTEXT)))
                .isTrue();

        awaitCause(WaitCause.OWN_POLL);
        fixture.until("a warning", () -> !stalls.isEmpty());
    }

    /** nixl#1921 */
    @Test
    void aBatchLeftOpenStartsOrIsReported() {
        fixture.require(Feature.RMA);
        Block source = a.filled(64);
        Block target = b.blank(64);
        a.inbox().polling(Inbox.Polling.NONE); // The bridge ends a batch at any poll.
        assertThat(a.endpoint()
                        .tryPost(source.writeTo(toB, target).data(7).more().context(CONTEXT)))
                .isTrue();

        fixture.until("a warning", () -> !stalls.isEmpty());
        boolean direct = fixture.a().capabilities().fabric().equals("efa-direct");
        if (direct || stalls.element().contains("its open batch")) {
            assertThat(stalls.element()).contains("its open batch");
            target.assertBlank();
            a.endpoint().flush();
        }
        a.inbox().polling(Inbox.Polling.TAKE);
        a.expect(CONTEXT);
        b.inbox().next().assertData(7);
        target.assertHolds(source);
    }

    private void awaitCause(WaitCause cause) {
        Domain domain = fixture.a().domain();
        fixture.until(
                () -> cause + " in " + domain.describe(),
                () -> domain.outstanding().stream()
                        .map(OutstandingOperation::waitsFor)
                        .anyMatch(causes -> causes.contains(cause)));
    }
}
