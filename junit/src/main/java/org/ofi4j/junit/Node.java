package org.ofi4j.junit;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.ofi4j.CompletionQueue;
import org.ofi4j.Domain;
import org.ofi4j.Endpoint;
import org.ofi4j.EndpointOptions;
import org.ofi4j.Peer;
import org.ofi4j.spi.DeviceControl;

/** A domain of its own with a queue and an endpoint, which knows the other nodes of its run. Threads: the test's. */
public final class Node {
    private final Domain domain;
    private final CompletionQueue queue;
    private final Endpoint endpoint;
    private final List<Node> others = new ArrayList<>();

    Node(Domain domain, EndpointOptions options) {
        this.domain = domain;
        queue = domain.completionQueue();
        endpoint = domain.endpoint(queue, options);
    }

    /** Its domain. */
    public Domain domain() {
        return domain;
    }

    /** The queue of its endpoint. */
    public CompletionQueue queue() {
        return queue;
    }

    /** Its endpoint. */
    public Endpoint endpoint() {
        return endpoint;
    }

    /** Its handle for another node. */
    public Peer peer(Node other) {
        return endpoint.peer(other.endpoint.address());
    }

    /** Its handle for the other node, in a run with two. */
    public Peer peer() {
        if (others.size() != 1) {
            throw new IllegalStateException("this node has " + others.size() + " peers: name one with peer(Node)");
        }
        return peer(others.get(0));
    }

    /**
     * Keeps its device from starting work, until {@link #release()}. On a target without control, the test is skipped.
     */
    public void hold() {
        control().hold();
    }

    /** Lets its device go on. */
    public void release() {
        control().release();
    }

    /** Ends its device as the death of its process would: see {@link DeviceControl#kill()}. */
    public void kill() {
        control().kill();
    }

    private DeviceControl control() {
        Optional<DeviceControl> control = domain.extension(DeviceControl.class);
        assumeTrue(control.isPresent(), () -> domain + " has no device that a test can control");
        return control.orElseThrow();
    }

    void addPeer(Node other) {
        others.add(other);
        peer(other);
    }

    boolean isOpen() {
        return endpoint.isOpen();
    }
}
