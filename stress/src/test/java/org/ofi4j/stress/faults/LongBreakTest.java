package org.ofi4j.stress.faults;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.ofi4j.stress.Form;

/** A break that outlasts the timeout ends each transmit with an error that names the peer, and spares the others. */
class LongBreakTest {
    /** The victim's target on each lane, and the others'. The last two lanes are mixed. */
    private static final List<String> TARGETS =
            List.of("java:efa", "java:efa-direct", "soft:efa-direct", "soft:efa", "soft:efa", "java:efa");

    private static final List<String> OTHERS_TARGETS =
            List.of("java:efa", "java:efa-direct", "soft:efa-direct", "soft:efa", "java:efa", "soft:efa");

    private static final Duration TIMEOUT =
            Duration.ofSeconds(Long.getLong("ofi4j.faults.timeout", Form.pick(3L, 10L)));
    private static final Duration TRANSMIT_TIMEOUT = TIMEOUT.multipliedBy(2);
    private static final int ROUNDS = Form.pick(1, 3);
    /** For a busy machine. */
    private static final Duration SLACK = Duration.ofSeconds(20);

    private final Cluster cluster = new Cluster();
    private final Node a = cluster.start(cluster.host(), TRANSMIT_TIMEOUT);
    private final Node b = cluster.start(cluster.host(), TRANSMIT_TIMEOUT);
    private final Node victim = cluster.start(cluster.host(), TRANSMIT_TIMEOUT);
    private final List<Node> others = List.of(a, b);
    private final List<Node> all = List.of(a, b, victim);

    @BeforeEach
    void startTraffic() {
        all.parallelStream().forEach(node -> IntStream.range(0, TARGETS.size()).forEach(lane -> open(node, lane)));
        Cluster.introduce(all);
        Cluster.run(all, Integer.MAX_VALUE);
        Cluster.awaitProgress(all);
    }

    @AfterEach
    void close() {
        cluster.close();
    }

    private void open(Node node, int lane) {
        String target = (others.contains(node) ? OTHERS_TARGETS : TARGETS).get(lane);
        node.open(target + ",timeout=" + TIMEOUT.toSeconds() + "s");
    }

    private void awaitFailures() {
        for (Node node : others) {
            Cluster.await(node, "failures", (i, tally) -> tally.peer != victim.number || tally.failedRounds >= ROUNDS);
            assertThat(node.of(victim))
                    .allMatch(tally -> tally.slowestRoundMillis
                            < TRANSMIT_TIMEOUT.plus(SLACK).toMillis());
        }
        Cluster.awaitProgress(others);
        Cluster.assertNoErrors(others);
    }

    @Test
    void aKilledProcessAndItsRestartOnTheSamePorts() {
        victim.close();
        awaitFailures();

        Node reborn = cluster.start(victim.host, TRANSMIT_TIMEOUT);
        for (int lane = 0; lane < TARGETS.size(); lane++) {
            victim.host.offerOnlyPort(victim.port(lane));
            open(reborn, lane);
            assertThat(reborn.port(lane)).isEqualTo(victim.port(lane));
        }
        victim.host.offerAllPorts();
        List<Node> living = List.of(a, b, reborn);
        for (Node node : others) {
            reborn.meet(node); // First, because the node sends at once.
            node.meet(reborn);
        }
        Cluster.run(living, Integer.MAX_VALUE);
        Cluster.awaitProgress(living);
        Cluster.await(
                a,
                "the old address's refusal",
                (i, tally) -> tally.peer != victim.number || tally.errors.contains("ENOTCONN/9"));
        Cluster.awaitDelivery(living);
        Cluster.assertNoErrors(living);
    }

    @Test
    void aStoppedProcessAndItsReturn() {
        victim.suspend();
        awaitFailures();
        victim.resume();
        awaitRecovery();
    }

    @Test
    void aPartitionAndItsLateEnd() {
        victim.host.dropPackets(100);
        awaitFailures();
        Cluster.await(victim, "failures", (i, tally) -> tally.failedRounds > 0);
        victim.host.heal();
        awaitRecovery();
    }

    /** Everything works again, in both directions. */
    private void awaitRecovery() {
        Map<Node, List<Tally>> atTheEnd = Cluster.reports(all);
        for (Node node : all) {
            List<Tally> old = node.tallies();
            Cluster.await(node, "recovery", (i, tally) -> tally.goodRounds > old.get(i).goodRounds + 1);
        }
        Cluster.awaitDelivery(others);
        // A send that was under way may succeed though its receive has failed.
        Cluster.awaitDelivery(
                all,
                (sender, tally) -> atTheEnd.get(sender).stream()
                        .filter(old -> old.lane == tally.lane && old.peer == tally.peer)
                        .mapToInt(old -> old.next)
                        .sum());
        Cluster.assertNoErrors(others);
    }
}
