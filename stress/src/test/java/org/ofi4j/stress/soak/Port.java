package org.ofi4j.stress.soak;

import java.util.ArrayDeque;
import java.util.LinkedHashMap;
import java.util.Map;
import org.ofi4j.CompletionQueue;
import org.ofi4j.Domain;
import org.ofi4j.Endpoint;
import org.ofi4j.EndpointOptions;
import org.ofi4j.stress.soak.Pool.Lease;

/** One life of a host's endpoint. */
final class Port {
    static final int DEPTH = 128;

    final Domain domain;
    final CompletionQueue queue;
    final Endpoint endpoint;
    /** The messages that are on their way here, and for which no receive is posted yet. */
    final ArrayDeque<Transfer> expected = new ArrayDeque<>();
    /** The posted receives, by context. */
    final Map<Long, Lease> receives = new LinkedHashMap<>();

    /** A message to it was disturbed, so any of its receives may have matched that one, and fail. */
    boolean mayFailReceives;

    boolean hasFailedAReceive;

    private final String name;

    Port(String name, Domain domain) {
        this.name = name;
        this.domain = domain;
        queue = domain.completionQueue();
        endpoint = domain.endpoint(
                queue, new EndpointOptions().transmitDepth(DEPTH).receiveDepth(DEPTH));
    }

    boolean isOpen() {
        return endpoint.isOpen();
    }

    void close(Pool pool) {
        endpoint.close();
        queue.close();
        receives.values().forEach(pool::giveBack);
    }

    @Override
    public String toString() {
        return name + (isOpen() ? "" : " (closed)");
    }
}
