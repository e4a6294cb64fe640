package org.ofi4j.bench.workload;

import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.ofi4j.Domain;
import org.ofi4j.bench.runner.ControlChannel;
import org.ofi4j.bench.runner.SimulatedChannel;
import org.ofi4j.bench.runner.WorkloadRunner;
import org.ofi4j.bench.workload.RmaPlan.Verb;

/** Shows that {@code --verify} can fail. */
@Timeout(120)
class VerifyTest {
    private static final String TARGET = "sim:efa-direct";
    private static final int SIZE = 21;

    @Test
    void anyWrongByteIsFound() {
        try (Domain domain = Domain.open(TARGET)) {
            SlotBuffer slots = new SlotBuffer(domain, 2, true);
            slots.resize(SIZE);
            for (int at = SIZE; at < 2 * SIZE; at++) {
                slots.fill(1, 7);
                slots.check(1, 7);
                slots.region().put(at, (byte) (slots.region().get(at) ^ 1));

                assertThatIllegalStateException().isThrownBy(() -> slots.check(1, 7));
            }
        }
    }

    /** Only the side that gets the data verifies, so the other sends no pattern. */
    @ParameterizedTest
    @ValueSource(strings = {"pingpong", "rate", "WRITE", "WRITEDATA", "READ"})
    void eachBenchmarkChecksWhatArrives(String work) {
        boolean leaderGetsTheData = work.equals("READ");
        try (Domain domain = Domain.open(TARGET);
                ControlChannel leader = SimulatedChannel.spawn(domain.scheduler(), TARGET, (other, follower) -> {
                    runner(work, other, follower, !leaderGetsTheData).follow(SIZE);
                })) {
            assertThatIllegalStateException()
                    .isThrownBy(() ->
                            runner(work, domain, leader, leaderGetsTheData).run(SIZE, 1))
                    .withMessageContaining("--verify");
        }
    }

    private static WorkloadRunner runner(String work, Domain domain, ControlChannel control, boolean verify)
            throws InterruptedException {
        return new WorkloadRunner(
                control,
                switch (work) {
                    case "pingpong" -> new PingPong(domain, control, false, verify);
                    case "rate" -> new Rate(domain, control, 4, false, verify);
                    default ->
                        new Rma(domain, control, new RmaPlan(Verb.valueOf(work), 1, 1, 1, 4, false, false, verify));
                });
    }
}
