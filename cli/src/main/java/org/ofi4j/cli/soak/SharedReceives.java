package org.ofi4j.cli.soak;

import java.util.ArrayDeque;
import java.util.stream.IntStream;
import org.ofi4j.Capabilities;
import org.ofi4j.Completion;
import org.ofi4j.Domain;
import org.ofi4j.Endpoint;
import org.ofi4j.Feature;
import org.ofi4j.Operation;
import org.ofi4j.OperationKind;
import org.ofi4j.Region;

/**
 * The server's untagged receives, which all clients share: a few multi-receive buffers where the target has them, and
 * otherwise many plain ones. Their contexts are negative. Threads: the server's.
 */
final class SharedReceives {
    private static final int MULTI_BUFFERS = 4;
    private static final int MULTI_BYTES = 2 * SoakProtocol.MIB;
    private static final int PLAIN_BUFFERS = 512;

    final Region region;

    private final Endpoint endpoint;
    private final boolean multi;
    private final int bufferBytes;
    private final ArrayDeque<Integer> unposted = new ArrayDeque<>();
    private final Operation receive = new Operation();

    SharedReceives(Domain domain, Endpoint endpoint) {
        this.endpoint = endpoint;
        Capabilities offered = domain.capabilities();
        multi = offered.has(Feature.MULTI_RECEIVE);
        bufferBytes = multi ? MULTI_BYTES : SoakProtocol.maxUntaggedBytes(offered);
        int buffers = multi ? MULTI_BUFFERS : PLAIN_BUFFERS;
        region = domain.allocate((long) buffers * bufferBytes);
        IntStream.range(0, buffers).forEach(unposted::add);
    }

    static boolean owns(Completion entry) {
        return entry.context() < 0;
    }

    void post() {
        while (!unposted.isEmpty()) {
            int buffer = unposted.getFirst();
            receive.receive(region, (long) buffer * bufferBytes, bufferBytes).context(~buffer);
            if (!endpoint.tryPost(multi ? receive.multiReceive() : receive)) {
                return;
            }
            unposted.removeFirst();
        }
    }

    /** Takes an entry whose bytes have been used, and frees its buffer if that is the buffer's last. */
    void onEntry(Completion entry) {
        if (!multi || entry.kind() == OperationKind.BUFFER_RELEASED) {
            unposted.add((int) ~entry.context());
        }
    }
}
