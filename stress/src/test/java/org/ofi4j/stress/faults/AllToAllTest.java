package org.ofi4j.stress.faults;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.ofi4j.stress.Form;

class AllToAllTest {
    /** All start at once, so many pairs dial each other at the same time. */
    @Test
    void manyHostsOfBothProvidersExchangeCheckedData() {
        int rounds = Form.pick(1, 100);
        try (Cluster cluster = new Cluster()) {
            List<Node> nodes = Stream.generate(() -> cluster.start(cluster.host(), Cluster.PATIENCE))
                    .limit(Form.pick(8, 16))
                    .toList();
            nodes.parallelStream().forEach(node -> {
                String provider = node.number % 2 == 0 ? "java" : "soft";
                node.open(provider + ":efa,timeout=120s");
                node.open(provider + ":efa-direct,timeout=120s");
            });
            Cluster.introduce(nodes);
            for (int round = 0; round < rounds; round += 10) {
                int total = Math.min(round + 10, rounds);
                Cluster.run(nodes, total);
                nodes.forEach(node -> Cluster.await(
                        node, "its rounds", (i, tally) -> tally.goodRounds + tally.failedRounds == total));
            }
            Cluster.awaitDelivery(nodes);
            Cluster.assertNoErrors(nodes);
        }
    }
}
