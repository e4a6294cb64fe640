package org.ofi4j.bench.growth;

import java.util.ArrayList;
import java.util.List;
import org.ofi4j.Domain;
import org.ofi4j.Endpoint;
import org.ofi4j.EndpointOptions;
import org.ofi4j.Operation;
import org.ofi4j.Peer;
import org.ofi4j.Region;
import org.ofi4j.bench.runner.StallDetector;

/**
 * Two domains that one thread drives. So the time of an operation is the work of both sides, and none of it hides
 * behind a wait for another core. Threads: one.
 */
public final class DomainPair implements AutoCloseable {
    public final PolledQueue sender;
    public final PolledQueue receiver;

    private final List<Domain> owned = new ArrayList<>();
    private final StallDetector stalls = new StallDetector(() -> {});
    private long transmits;
    private long pausedNanos;

    /** An endpoint on each queue, and the sender's handle for the receiver. */
    public record EndpointPair(Endpoint sender, Peer peer, Endpoint receiver) {}

    /** Opens the target twice. */
    public DomainPair(String target) {
        try {
            sender = openOwned(target);
            receiver = openOwned(target);
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    /** Drives two queues whose domains another closes. */
    DomainPair(PolledQueue sender, PolledQueue receiver) {
        this.sender = sender;
        this.receiver = receiver;
        transmits = sender.transmitted();
    }

    private PolledQueue openOwned(String target) {
        PolledQueue queue = PolledQueue.open(target);
        owned.add(queue.domain);
        return queue;
    }

    /** Another sending domain for the same receiver. It closes with this pair. */
    DomainPair withNewSender() {
        return new DomainPair(openOwned(sender.target), receiver);
    }

    /** Other queues in the same two domains, for another thread. */
    DomainPair withNewQueues() {
        return new DomainPair(
                new PolledQueue(sender.target, sender.domain), new PolledQueue(receiver.target, receiver.domain));
    }

    /** Opens an endpoint on each queue, and sends a first message. */
    public EndpointPair connect(int receiveDepth) {
        Endpoint from = sender.endpoint(new EndpointOptions());
        return connect(from, receiver.endpoint(new EndpointOptions().receiveDepth(receiveDepth)));
    }

    EndpointPair connect(Endpoint from, Endpoint to) {
        to.peer(from.address());
        EndpointPair endpoints = new EndpointPair(from, from.peer(to.address()), to);
        message(endpoints, sender.memory, receiver.memory);
        return endpoints;
    }

    /** Posts so many receives, and then as many sends. It returns the count to give {@link #awaitArrivals}. */
    public long postMessages(EndpointPair endpoints, int count) {
        long arrivals = receiver.arrived() + count;
        for (int i = 0; i < count; i++) {
            receive(endpoints, receiver.memory);
        }
        for (int i = 0; i < count; i++) {
            send(endpoints, sender.memory);
        }
        return arrivals;
    }

    /** Posts a receive and a send, and polls until the message has arrived. */
    void message(EndpointPair endpoints, Region from, Region into) {
        long arrivals = receiver.arrived() + 1;
        receive(endpoints, into);
        send(endpoints, from);
        awaitArrivals(arrivals);
    }

    public void receive(EndpointPair endpoints, Region into) {
        while (!endpoints.receiver.tryReceive(into, 0, PolledQueue.MESSAGE_BYTES, 0)) {
            progress();
        }
    }

    public void send(EndpointPair endpoints, Region from) {
        while (!endpoints.sender.trySend(endpoints.peer, from, 0, PolledQueue.MESSAGE_BYTES, 0)) {
            progress();
        }
        transmits++;
    }

    /** Posts a receive for exactly this tag. */
    void receiveTagged(EndpointPair endpoints, long tag) {
        while (!endpoints.receiver.tryReceiveTagged(tag, 0, receiver.memory, 0, PolledQueue.MESSAGE_BYTES, tag)) {
            progress();
        }
    }

    void sendTagged(EndpointPair endpoints, long tag) {
        while (!endpoints.sender.trySendTagged(endpoints.peer, tag, sender.memory, 0, PolledQueue.MESSAGE_BYTES, tag)) {
            progress();
        }
        transmits++;
    }

    void transmit(EndpointPair endpoints, Operation operation) {
        while (!endpoints.sender.tryPost(operation)) {
            progress();
        }
        transmits++;
    }

    /** Polls both sides at least once, and until {@link PolledQueue#arrived()} of the receiver has reached a count. */
    public void awaitArrivals(long count) {
        do {
            progress();
        } while (receiver.arrived() < count);
    }

    /** Polls until each transmit that was posted through this pair has ended. */
    public void awaitTransmits() {
        while (sender.transmitted() < transmits) {
            progress();
        }
    }

    /** Polls only the receiver for a time, which no operation is charged for. */
    void pause(long nanos) {
        long start = System.nanoTime();
        long elapsedNanos;
        do {
            receiver.poll();
            elapsedNanos = System.nanoTime() - start;
        } while (elapsedNanos < nanos);
        pausedNanos += elapsedNanos;
    }

    /** The length of all pauses so far. */
    long pausedNanos() {
        return pausedNanos;
    }

    /** Polls both sides once. */
    void progress() {
        stalls.afterPoll(sender.poll() + receiver.poll());
    }

    @Override
    public void close() {
        owned.forEach(Domain::close);
    }
}
