package org.ofi4j.stress.faults;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Two processes of one host, whose {@code /dev/shm} is full. */
class FullSharedMemoryTest {
    private final Cluster cluster = new Cluster();
    private final Host host = cluster.host();
    private final Node a = cluster.start(host, Cluster.PATIENCE);
    private final Node b = cluster.start(host, Cluster.PATIENCE);
    private final List<Node> both = List.of(a, b);

    @AfterEach
    void close() {
        cluster.close();
    }

    private void open(String... targets) {
        both.parallelStream().forEach(node -> List.of(targets).forEach(node::open));
        Cluster.introduce(both);
    }

    @Test
    void fromTheStartOnlyThoseFailThatInsistOnIt() {
        host.fillSharedMemory();
        open("java:efa,link=shm", "java:efa", "java:efa-direct", "soft:efa", "soft:efa-direct");
        Cluster.run(both, 3);
        for (Node node : both) {
            Cluster.await(
                    node, "its rounds", (i, tally) -> (tally.lane == 0 ? tally.failedRounds : tally.goodRounds) == 3);
            assertThat(node.log()).contains("is /dev/shm full?");
        }
        Cluster.awaitDelivery(both);
    }

    @Test
    void afterTheConnectionIsMadeNothingFails() {
        long empty = host.sharedMemoryLeft();
        open(
                "java:efa,link=shm",
                "java:efa-direct,link=shm",
                "soft:efa,shm=on,guards=partial",
                "native:shm,guards=partial");
        both.forEach(node -> node.ask("knock"));
        both.forEach(node -> Cluster.await(node, "a connection", (i, tally) -> tally.goodRounds == 1));
        assertThat(host.sharedMemoryLeft()).isLessThan(empty);
        host.fillSharedMemory();
        Cluster.run(both, 10);
        both.forEach(node -> Cluster.await(node, "its rounds", (i, tally) -> tally.goodRounds == 10));
        Cluster.awaitDelivery(both);
        assertThat(a.ask("endpoint 2")).contains("/dev/shm", "ENOSPC");
        assertThat(a.ask("endpoint 3")).contains("/dev/shm", "ENOSPC");
    }
}
