package org.ofi4j.bench.growth;

import static org.ofi4j.bench.report.Measurement.median;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.ofi4j.Endpoint;
import org.ofi4j.EndpointOptions;

/** What an endpoint keeps for a peer in another domain, once a message has gone each way. */
final class IdlePeers {
    private static final int PEERS = 16;
    private static final int DEPTH = 16;

    private record Host(PolledQueue queue, Endpoint endpoint) {}

    private IdlePeers() {}

    /**
     * In each round a new endpoint meets all the peers, and the process's growth is shared among both ends of each
     * connection. A shared file counts in full for each end. The result is the median of the rounds.
     */
    static MemoryFootprint measure(String target, int rounds) throws IOException {
        List<Host> opened = new ArrayList<>();
        try {
            List<Host> peers =
                    Stream.generate(() -> open(target, opened)).limit(PEERS).toList();
            // What a domain makes for its first traffic is not a peer's cost.
            Host first = open(target, opened);
            peers.forEach(peer -> exchange(first, peer));
            List<MemoryFootprint> growth = new ArrayList<>();
            for (int round = 0; round < rounds; round++) {
                Host hub = open(target, opened);
                exchange(hub, first);
                MemoryFootprint before = MemoryFootprint.now();
                peers.forEach(peer -> exchange(hub, peer));
                growth.add(MemoryFootprint.now().minus(before));
            }
            return new MemoryFootprint(
                    share(median(growth, MemoryFootprint::heapBytes), 2 * PEERS),
                    share(median(growth, MemoryFootprint::directBytes), 2 * PEERS),
                    share(median(growth, MemoryFootprint::sharedBytes), PEERS));
        } finally {
            opened.forEach(host -> host.queue.domain.close());
        }
    }

    private static long share(double bytes, int ends) {
        return Math.max(0, (long) bytes / ends);
    }

    private static Host open(String target, List<Host> opened) {
        PolledQueue queue = PolledQueue.open(target);
        Host host = new Host(
                queue, queue.endpoint(new EndpointOptions().receiveDepth(DEPTH).transmitDepth(DEPTH)));
        opened.add(host);
        return host;
    }

    private static void exchange(Host one, Host other) {
        send(one, other);
        send(other, one);
    }

    private static void send(Host from, Host to) {
        DomainPair pair = new DomainPair(from.queue, to.queue);
        pair.connect(from.endpoint, to.endpoint);
        pair.awaitTransmits();
    }
}
