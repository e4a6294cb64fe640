package org.ofi4j.sim;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class BlockedThreadDetectorTest {
    @Test
    void aPartyThatBlocksElsewhereIsNamedWithItsStackAndMayGoOn() throws Exception {
        try (Warnings warnings = new Warnings();
                Simulation simulation = new Simulation(1)) {
            Future<String> blocked = simulation.spawn("reader", () -> takeOutsideTheSimulation(warnings));

            assertThat(blocked.get())
                    .contains("thread 'reader' has blocked outside ofi4j", "allOf", "takeOutsideTheSimulation");
            assertThat(warnings.standstills).isEmpty();
        }
    }

    private static String takeOutsideTheSimulation(Warnings warnings) throws InterruptedException {
        return warnings.standstills.take();
    }
}
