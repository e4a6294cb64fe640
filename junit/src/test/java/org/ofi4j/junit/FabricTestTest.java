package org.ofi4j.junit;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.ofi4j.Completion;
import org.ofi4j.CompletionListener;
import org.ofi4j.Domain;
import org.ofi4j.sim.Simulation;

/** The extension, as a user's tests meet it. Those that are meant to fail are nested, and run from here. */
class FabricTestTest {
    private static final Duration PATIENCE = Duration.ofSeconds(10);

    static final class Log implements CompletionListener {
        final List<String> lines = new ArrayList<>();

        @Override
        public void onCompletion(Completion completion) {
            lines.add(completion.kind() + " " + completion.context() + " " + completion.error());
        }

        @Override
        public void onError(Completion completion) {
            onCompletion(completion);
        }
    }

    private static void send(Fabric fabric, Node from, Node to, Log log, int entries) throws InterruptedException {
        fabric.pollUntil(log, PATIENCE, () -> from.endpoint().trySend(from.peer(to), null, 0, 0, 1));
        fabric.pollUntil(log, PATIENCE, () -> log.lines.size() == entries);
    }

    @FabricTest(
            on = {"sim:efa", "sim:efa-direct", "java:efa", "java:efa-direct", "soft:efa", "soft:efa-direct"},
            seeds = 2)
    void aDeviceCanBeHeldReleasedAndKilled(Node a, Node b, Fabric fabric) throws InterruptedException {
        Log log = new Log();
        b.endpoint().tryReceive(null, 0, 0, 2);
        a.hold();
        assertThat(a.endpoint().trySend(a.peer(), null, 0, 0, 1)).isTrue();
        assertThat(b.queue().await(log, 1, Duration.ofMillis(20))).isZero();
        a.release();
        fabric.pollUntil(log, PATIENCE, () -> log.lines.size() == 2);
        assertThat(log.lines).containsExactlyInAnyOrder("SEND 1 SUCCESS", "RECEIVE 2 SUCCESS");

        b.kill();
        send(fabric, a, b, log, 3);
        send(fabric, b, a, log, 4);
        assertThat(log.lines).endsWith("SEND 1 ENOTCONN", "SEND 1 ECANCELED");
    }

    @FabricTest
    void bareDomainsShareTheSimulationOfTheirRun(Domain one, Domain other, Fabric fabric) {
        assertThat(one).isNotSameAs(other);
        assertThat(one.scheduler()).isInstanceOf(Simulation.class).isSameAs(other.scheduler());
        assertThat(one.capabilities().closeAbortsTransmits())
                .isEqualTo(fabric.target().contains("full"));
    }

    static final class Samples {
        @FabricTest(
                on = {"sim:efa", "java:efa,profile=2.6,seed=9", "native:efa"},
                seeds = 2)
        void empty(Node node) {
            assertThat(node.endpoint().isOpen()).isTrue();
        }

        @FabricTest(profiles = "full")
        void leaky(Node node) {
            node.domain().allocate(8).close();
            node.domain().allocate(77);
            node.domain().endpoint(node.queue());
        }

        @FabricTest(on = "sim:efa-direct", profiles = "full", seeds = 20)
        void assumesOrder(Node a, Node b, Fabric fabric) throws InterruptedException {
            Log log = new Log();
            for (int i = 0; i < 2; i++) {
                b.endpoint().tryReceive(null, 0, 0, 9);
                a.endpoint().trySend(a.peer(), null, 0, 0, i);
            }
            fabric.pollUntil(log, PATIENCE, () -> log.lines.size() == 4);
            assertThat(log.lines).containsSubsequence("SEND 0 SUCCESS", "SEND 1 SUCCESS");
        }

        @FabricTest(profiles = "full")
        void hasAFailingParty(Fabric fabric) throws InterruptedException {
            fabric.scheduler().spawn("helper", () -> {
                throw new ArithmeticException("unseen");
            });
            fabric.scheduler().sleep(Duration.ofSeconds(1));
        }
    }

    /** Each test's display name, and "ok", "skipped" or its failure. */
    private static Map<String, String> run(Class<?> type, String method, String... parameters) {
        Map<String, String> outcomes = new LinkedHashMap<>();
        LauncherDiscoveryRequestBuilder request = LauncherDiscoveryRequestBuilder.request()
                .selectors(DiscoverySelectors.selectMethod(
                        type,
                        Stream.concat(Stream.of(type.getDeclaredMethods()), Stream.of(type.getMethods()))
                                .filter(found -> found.getName().equals(method))
                                .findFirst()
                                .orElseThrow()));
        if (parameters.length > 0) {
            request.configurationParameter(parameters[0], parameters[1]);
        }
        LauncherFactory.create().execute(request.build(), new TestExecutionListener() {
            @Override
            public void executionFinished(TestIdentifier test, TestExecutionResult result) {
                if (test.isTest()) {
                    boolean skipped = result.getStatus() == TestExecutionResult.Status.ABORTED;
                    outcomes.put(
                            test.getDisplayName(),
                            skipped
                                    ? "skipped"
                                    : result.getThrowable()
                                            .map(Throwable::getMessage)
                                            .orElse("ok"));
                }
            }
        });
        return outcomes;
    }

    @Test
    void runsEachProfileAndSeedThatATargetTakesAndLeavesOpen() {
        Map<String, String> outcomes = run(Samples.class, "empty");

        assertThat(outcomes.remove("native:efa")).isIn("ok", "skipped");
        assertThat(outcomes.values()).containsOnly("ok");
        assertThat(outcomes.keySet())
                .containsExactly(
                        "sim:efa,profile=full,seed=0",
                        "sim:efa,profile=full,seed=1",
                        "sim:efa,profile=2.6,seed=0",
                        "sim:efa,profile=2.6,seed=1",
                        "java:efa,profile=2.6,seed=9");
    }

    @Test
    void aLeakFailsWithThePlaceWhereItWasMade() {
        assertThat(run(Samples.class, "leaky").values())
                .singleElement()
                .asString()
                .containsPattern("an endpoint, made at .*Samples.leaky")
                .containsPattern("a region of 77 bytes, made at .*Samples.leaky")
                .doesNotContain("of 8 bytes");
    }

    @Test
    void aFailureNamesTheTargetThatReplaysIt() {
        Map<String, String> outcomes = run(Samples.class, "assumesOrder");
        assertThat(outcomes).containsValue("ok");
        String failure = outcomes.values().stream()
                .filter(outcome -> !outcome.equals("ok"))
                .findFirst()
                .orElseThrow();
        String[] property = failure.substring(failure.indexOf("-D") + 2).split("=", 2);

        assertThat(run(Samples.class, "assumesOrder", property)).isEqualTo(Map.of(property[1], failure));
    }

    @Test
    void aPartysFailureIsNotLost() {
        assertThat(run(Samples.class, "hasAFailingParty").values())
                .singleElement()
                .asString()
                .contains("helper failed", "unseen", "replay it");
    }
}
