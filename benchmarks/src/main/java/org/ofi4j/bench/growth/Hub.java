package org.ofi4j.bench.growth;

import java.util.function.Supplier;
import org.ofi4j.Endpoint;
import org.ofi4j.EndpointOptions;
import org.ofi4j.bench.growth.DomainPair.EndpointPair;

/** One endpoint that receives from many peers, which are named by their numbers. Threads: one. */
final class Hub {
    static final int BURST_MESSAGES = 16;

    private static final int BURSTS_UNDER_WAY = 16;
    private static final int DEPTH = BURST_MESSAGES * BURSTS_UNDER_WAY;

    /** Long enough for both sides to take the connection for idle. */
    private static final long PAUSE_NANOS = 3_000_000;

    private final DomainPair first;
    private final DomainPair[] pairs;
    private final EndpointPair[] endpoints;
    private final int[] senders = new int[BURSTS_UNDER_WAY];
    private int bursts;
    private long arrivals;

    private Hub(DomainPair first, int count, Supplier<DomainPair> nextSender) {
        this.first = first;
        pairs = new DomainPair[count];
        endpoints = new EndpointPair[count];
        Endpoint hub = first.receiver.endpoint(new EndpointOptions().receiveDepth(DEPTH));
        EndpointOptions options =
                new EndpointOptions().receiveDepth(BURST_MESSAGES).transmitDepth(2 * DEPTH);
        for (int peer = 0; peer < count; peer++) {
            pairs[peer] = nextSender.get();
            endpoints[peer] = pairs[peer].connect(pairs[peer].sender.endpoint(options), hub);
            pairs[peer].awaitTransmits();
        }
        arrivals = first.receiver.arrived();
    }

    static Hub withPeersOnOneQueue(DomainPair pair, int count) {
        return new Hub(pair, count, () -> pair);
    }

    static Hub withPeersInOwnDomains(DomainPair pair, int count) {
        return new Hub(pair, count, pair::withNewSender);
    }

    /** One message, with nothing else under way. */
    void message(int peer) {
        pairs[peer].message(endpoints[peer], pairs[peer].sender.memory, first.receiver.memory);
    }

    /** The same after a pause, so that a lone peer is as idle as one of many is when its turn comes. */
    void messageAfterPause(int peer) {
        first.pause(PAUSE_NANOS);
        message(peer);
    }

    /** A peer posts several messages and polls. The hub polls only once all its receives have a message under way. */
    void burst(int peer) {
        pairs[peer].postMessages(endpoints[peer], BURST_MESSAGES);
        pairs[peer].sender.poll();
        arrivals += BURST_MESSAGES;
        senders[bursts++] = peer;
        if (bursts == BURSTS_UNDER_WAY) {
            bursts = 0;
            for (int turn = 0; first.receiver.arrived() < arrivals; turn = (turn + 1) % BURSTS_UNDER_WAY) {
                pairs[senders[turn]].progress();
            }
        }
    }
}
