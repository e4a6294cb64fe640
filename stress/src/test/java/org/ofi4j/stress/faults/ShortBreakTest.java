package org.ofi4j.stress.faults;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.ofi4j.stress.Form;

/** A break that is shorter than the timeout fails nothing, loses nothing and repeats nothing. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class ShortBreakTest {
    private static final Duration BREAK = Form.pick(Duration.ofMillis(700), Duration.ofSeconds(15));

    private final Cluster cluster = new Cluster();
    private final Node a = cluster.start(cluster.host(), Cluster.PATIENCE);
    private final Node b = cluster.start(cluster.host(), Cluster.PATIENCE);
    private final List<Node> both = List.of(a, b);

    @BeforeAll
    void openEachPairOfProviders() {
        for (String fabric : List.of(":efa,timeout=120s", ":efa-direct,timeout=120s")) {
            List.of("java", "soft", "java").forEach(provider -> a.open(provider + fabric));
            List.of("java", "soft", "soft").forEach(provider -> b.open(provider + fabric));
        }
        Cluster.introduce(both);
    }

    @BeforeEach
    void startTraffic() {
        Cluster.run(both, Integer.MAX_VALUE);
        Cluster.awaitProgress(both);
    }

    @AfterEach
    void allArrivesOnce() {
        Cluster.awaitProgress(both);
        Cluster.awaitDelivery(both);
        Cluster.assertNoErrors(both);
    }

    @AfterAll
    void close() {
        cluster.close();
    }

    @Test
    void resetConnections() {
        long resets = 0;
        for (int i = 0; i < Form.pick(20, 1000); i++) {
            resets += both.get(i % 2).host.resetConnections();
        }
        assertThat(resets).isPositive();
    }

    @Test
    void packetLoss() {
        b.host.dropPackets(5);
        while (b.host.droppedPackets() < Form.pick(100, 10_000)) {
            Cluster.awaitProgress(both);
        }
        b.host.heal();
    }

    @Test
    void aPartitionThatHeals() {
        b.host.dropPackets(100);
        Host.hold(BREAK);
        assertThat(b.host.droppedPackets()).isPositive();
        b.host.heal();
    }

    @Test
    void aResetThatOnlyOneSideSees() {
        b.host.dropPackets(100);
        assertThat(b.host.resetConnections()).isPositive();
        Host.hold(BREAK);
        b.host.heal();
    }

    @Test
    void aStoppedProcess() {
        b.suspend();
        Host.hold(BREAK);
        b.resume();
    }
}
