package org.ofi4j.conformance.rules;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.ofi4j.Counter;
import org.ofi4j.ErrorCode;
import org.ofi4j.Feature;
import org.ofi4j.OperationKind;
import org.ofi4j.conformance.fixture.BackgroundCall;
import org.ofi4j.conformance.fixture.Port;

/** CNTR: counters. They are A's. */
final class CntrRules extends RuleGroup {

    /** Connects with a counter at A that starts at 0 after the handshake. */
    private Counter connectCounting(OperationKind kind) {
        Counter counter = fixture.a().domain().counter();
        connect(Port.options().counter(counter, kind), Port.options());
        counter.set(0);
        return counter;
    }

    private void assertCounts(Counter counter, long successes, long failures) {
        fixture.until(
                () -> successes + " successes and " + failures + " failures on the counter, not " + counter.value()
                        + " and " + counter.errors(),
                () -> counter.value() >= successes && counter.errors() >= failures);
        assertThat(List.of(counter.value(), counter.errors()))
                .as("the counts of successes and failures")
                .containsExactly(successes, failures);
    }

    private BackgroundCall<Boolean> await(Counter counter, long threshold, Duration timeout) {
        return fixture.background("the wait", () -> counter.await(threshold, timeout));
    }

    private void truncateAtA() {
        a.post(a.blank(8).receive().context(1));
        b.post(b.filled(64).sendTo(toA));
    }

    @ParameterizedTest(name = "{0}")
    @EnumSource(names = {"SEND", "RECEIVE", "WRITE", "READ"})
    void cntr1_onlyItsKindIsCounted(OperationKind kind) {
        boolean rma = kind == OperationKind.WRITE || kind == OperationKind.READ;
        if (rma) {
            fixture.require(Feature.RMA);
        }
        Counter counter = connectCounting(kind);
        for (int round = 1; round <= 3; round++) {
            assertDelivers(a, b, 64);
            assertDelivers(b, a, atMost(LONG));
            if (fixture.bothHave(Feature.RMA)) {
                assertWritesAndReads(a, b, 64 * KIB);
            }
            assertCounts(counter, round, 0);
        }
    }

    @Test
    void cntr1_aSilentSuccessCounts() {
        Counter counter = connectCounting(OperationKind.SEND);
        a.post(a.filled(64).sendTo(toB).silent());
        a.post(a.filled(8).sendTo(toB).inject());
        b.run(b.blank(64).receive()).assertOk();
        b.run(b.blank(64).receive()).assertOk();
        fixture.assertSilence();
        assertCounts(counter, 2, 0);
    }

    @Test
    void cntr1_aFailureRaisesOnlyTheErrors() {
        Counter counter = connectCounting(OperationKind.RECEIVE);
        truncateAtA();
        a.take(1).assertFailed();
        assertCounts(counter, 0, 1);
    }

    @Test
    void cntr2_addAndSetChangeOneCount() {
        Counter counter = fixture.a().domain().counter();
        assertCounts(counter, 0, 0);
        counter.add(5);
        counter.add(2);
        assertCounts(counter, 7, 0);
        counter.addErrors(3);
        counter.addErrors(1);
        assertCounts(counter, 7, 4);
        counter.set(1L << 40);
        assertCounts(counter, 1L << 40, 4);
        counter.setErrors(1);
        assertCounts(counter, 1L << 40, 1);
    }

    @Test
    void cntr3_aWaitEndsOnlyAtTheThreshold() {
        Counter counter = connectCounting(OperationKind.RECEIVE);
        BackgroundCall<Boolean> wait = await(counter, 2, Duration.ofMinutes(1));
        assertDelivers(b, a, 64);
        fixture.pollFor(Duration.ofMillis(100));
        wait.assertBlocked();
        assertDelivers(b, a, 64);
        assertThat(wait.result()).as("the wait at the threshold").isTrue();
    }

    @Test
    void cntr3_aWaitTimesOutBelowTheThreshold() {
        Counter counter = connectCounting(OperationKind.RECEIVE);
        Duration timeout = Duration.ofMillis(100);
        long start = fixture.nanoTime();
        assertThat(await(counter, 1, timeout).result())
                .as("the wait below the threshold")
                .isFalse();
        assertThat(Duration.ofNanos(fixture.nanoTime() - start)).as("its time").isGreaterThanOrEqualTo(timeout);
    }

    @Test
    void cntr3_aFailureEndsAWait() {
        Counter counter = connectCounting(OperationKind.RECEIVE);
        BackgroundCall<Boolean> wait = await(counter, 1, FOREVER).assertBlocked();
        truncateAtA();
        assertRefused(ErrorCode.EAVAIL, wait::result);
    }

    @Test
    void cntr3_aFailureEndsAWaitThatBeginsAfterIt() {
        Counter counter = connectCounting(OperationKind.RECEIVE);
        truncateAtA();
        a.take(1).assertFailed();
        assertRefused(ErrorCode.EAVAIL, await(counter, 1, FOREVER)::result);
        assertThat(await(counter, 1, Duration.ofMillis(1)).result())
                .as("the next wait below the threshold, with no new failure")
                .isFalse();
    }
}
