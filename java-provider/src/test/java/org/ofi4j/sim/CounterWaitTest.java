package org.ofi4j.sim;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.ofi4j.Counter;
import org.ofi4j.Domain;
import org.ofi4j.EndpointOptions;
import org.ofi4j.ErrorCode;
import org.ofi4j.OperationKind;

/** Which failures end a wait on a counter. */
class CounterWaitTest {
    private static final Duration SECOND = Duration.ofSeconds(1);

    private final Simulation simulation = new Simulation(1);
    private final Domain domain = simulation.open("a", "sim:efa");
    private final Counter counter = domain.counter();
    private final Station a = new Station(domain, new EndpointOptions().counter(counter, OperationKind.RECEIVE));
    private final Station b = new Station(simulation, "b", "sim:efa");

    @AfterEach
    void close() {
        simulation.close();
    }

    @Test
    void oneThatTheWaitsFirstLookFinds() throws InterruptedException {
        truncateUnseen();

        assertThatThrownBy(() -> counter.await(1, SECOND)).hasMessageContaining("EAVAIL");
        assertThat(counter.await(1, SECOND)).as("the next wait").isFalse();
    }

    @Test
    void noneThatTheProgramHasRead() throws InterruptedException {
        truncateUnseen();
        assertThat(counter.errors()).isEqualTo(1);

        assertThat(counter.await(1, SECOND)).isFalse();
    }

    @Test
    void noneThatTheProgramHasAddedOrSet() throws InterruptedException {
        counter.addErrors(3);
        assertThat(counter.await(1, SECOND)).isFalse();

        counter.setErrors(1);
        assertThat(counter.await(1, SECOND)).isFalse();
    }

    @Test
    void noneAtTheThresholdButThenItEndsTheNextWait() throws InterruptedException {
        truncateUnseen();
        counter.add(1);

        assertThat(counter.await(1, SECOND)).isTrue();
        assertThatThrownBy(() -> counter.await(2, SECOND)).hasMessageContaining("EAVAIL");
    }

    /** Leaves a message that is too long in A's device, for A's next poll to find. */
    private void truncateUnseen() throws InterruptedException {
        assertThat(a.endpoint.tryReceive(a.memory, 0, 8, 0)).isTrue();
        assertThat(a.queue.poll(a, 1)).isZero();
        b.send(a, 64);
        assertThat(b.await(1)).isEqualTo(ErrorCode.SUCCESS);
    }
}
