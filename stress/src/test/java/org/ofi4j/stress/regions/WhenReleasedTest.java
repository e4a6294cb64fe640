package org.ofi4j.stress.regions;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.ofi4j.Domain;
import org.ofi4j.Region;
import org.ofi4j.junit.Fabric;
import org.ofi4j.junit.FabricTest;
import org.ofi4j.junit.Node;
import org.ofi4j.sim.DeadlockException;
import org.ofi4j.sim.Simulation;

/** Where the stages of a region's release run, and who may wait for it. */
class WhenReleasedTest {
    @FabricTest(on = {"java:efa", "soft:efa", "native:tcp,guards=partial"})
    void stagesRunWithoutTheLockWhateverCausesTheRelease(Node node) throws Exception {
        Domain domain = node.domain();
        Region idle = domain.allocate(64);
        Region receiving = domain.allocate(64);
        Region leftOpen = domain.allocate(64);
        assertThat(node.endpoint().tryReceive(receiving, 0, 64, 0)).isTrue();
        receiving.close();

        assertReleasesWithoutTheLock(domain, idle, idle::close);
        assertReleasesWithoutTheLock(domain, receiving, node.endpoint()::close);
        assertReleasesWithoutTheLock(domain, leftOpen, domain::close);
    }

    private static void assertReleasesWithoutTheLock(Domain domain, Region region, Runnable cause) throws Exception {
        CompletableFuture<List<String>> fromAnotherThread = region.whenReleased()
                .thenApply(none -> CompletableFuture.supplyAsync(domain::unclosed)
                        .orTimeout(10, SECONDS)
                        .join());
        assertThat(fromAnotherThread).isNotDone();
        cause.run();
        assertThat(fromAnotherThread).succeedsWithin(Duration.ofSeconds(20));
    }

    @FabricTest(on = {"sim:efa", "java:efa"})
    void aStageMayNotWaitForAnotherRelease(Fabric fabric) {
        Domain domain = fabric.domain();
        try (Region other = domain.allocate(64)) {
            Region region = domain.allocate(64);
            CompletableFuture<Void> stage = region.whenReleased().thenRun(other.whenReleased()::join);
            CompletableFuture<String> failure = new CompletableFuture<>();
            stage.whenComplete((none, thrown) -> failure.complete("" + thrown));
            region.close();
            if (fabric.scheduler() instanceof Simulation) {
                assertThatThrownBy(stage::join).hasMessageContaining("would wait for itself");
            }
            assertThat(failure)
                    .succeedsWithin(Duration.ofSeconds(20))
                    .asString()
                    .contains("would wait for itself");
        }
    }

    @Test
    void inASimulationAWaitTakesItsTimeAndAnEndlessOneIsADeadlock() {
        try (Simulation simulation = new Simulation(0)) {
            Domain domain = simulation.open("a", "sim:efa");
            Region region = domain.allocate(64);
            simulation.spawn("closer", () -> {
                simulation.sleep(Duration.ofHours(1));
                region.close();
                return null;
            });
            long releasedAt = region.whenReleased()
                    .thenApply(none -> simulation.nanoTime())
                    .join();
            assertThat(Duration.ofNanos(releasedAt).toMinutes()).isEqualTo(60);
            assertThatThrownBy(domain.allocate(64).whenReleased()::join).isInstanceOf(DeadlockException.class);
        }
    }

    @Test
    void closingASimulationCompletesEveryFuture() throws Exception {
        List<CompletableFuture<Void>> futures;
        try (Simulation simulation = new Simulation(0)) {
            Domain domain = simulation.open("a", "sim:efa");
            Region closedByParty = domain.allocate(64);
            futures = List.of(closedByParty.whenReleased(), domain.allocate(64).whenReleased());
            simulation.spawn("holder", () -> {
                try (closedByParty) {
                    simulation.sleep(Duration.ofHours(1));
                }
                return null;
            });
            simulation.sleep(Duration.ofSeconds(1));
        }
        assertThat(futures).allSatisfy(future -> assertThat(future).isCompleted());
    }
}
