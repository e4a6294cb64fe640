package org.ofi4j.bench.growth;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import org.ofi4j.Endpoint;
import org.ofi4j.EndpointOptions;

/** What an endpoint keeps for a peer in another domain, once a message has gone each way. */
final class IdlePeers implements AutoCloseable {
    private static final int DEPTH = 16;

    private final String target;
    private final List<Side> sides = new ArrayList<>();

    private record Party(Side side, Endpoint endpoint) {}

    private IdlePeers(String target) {
        this.target = target;
    }

    /**
     * In each round a new endpoint meets all the peers, and the process's growth is shared among both ends of each
     * meeting. A shared file counts in full for each end. The result is the median of the rounds.
     */
    static Footprint measure(String target, int peers, int rounds) throws IOException {
        try (IdlePeers all = new IdlePeers(target)) {
            List<Party> others =
                    IntStream.range(0, peers).mapToObj(i -> all.open()).toList();
            // What a domain makes for its first traffic is not a peer's cost.
            Party first = all.open();
            others.forEach(other -> exchange(first, other));
            List<Footprint> costs = new ArrayList<>();
            for (int round = 0; round < rounds; round++) {
                Party hub = all.open();
                exchange(hub, first);
                Footprint before = Footprint.now();
                others.forEach(other -> exchange(hub, other));
                Footprint after = Footprint.now();
                costs.add(new Footprint(
                        (after.heap() - before.heap()) / (2L * peers),
                        (after.direct() - before.direct()) / (2L * peers),
                        (after.shared() - before.shared()) / peers));
            }
            return new Footprint(
                    median(costs, Footprint::heap), median(costs, Footprint::direct), median(costs, Footprint::shared));
        }
    }

    private static long median(List<Footprint> costs, ToLongFunction<Footprint> part) {
        return Math.max(0, Math.round(Cost.median(costs.stream().mapToLong(part).asDoubleStream())));
    }

    private Party open() {
        Side side = new Side(target);
        sides.add(side);
        return new Party(
                side,
                side.domain.endpoint(
                        side.queue, new EndpointOptions().receiveDepth(DEPTH).transmitDepth(DEPTH)));
    }

    private static void exchange(Party one, Party other) {
        send(one, other);
        send(other, one);
    }

    private static void send(Party from, Party to) {
        Pair pair = new Pair(from.side, to.side);
        pair.join(from.endpoint, to.endpoint);
        pair.awaitTransmits();
    }

    @Override
    public void close() {
        sides.forEach(Side::close);
    }
}
