package org.ofi4j.bench.growth;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.ofi4j.Endpoint;
import org.ofi4j.EndpointOptions;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.Operation;
import org.ofi4j.Peer;
import org.ofi4j.Region;

/**
 * Two domains that one thread drives. So the time of an operation is the work of both sides, and none of it hides
 * behind a wait for another core. Threads: one.
 */
public final class Pair implements AutoCloseable {
    private static final long PATIENCE_SECONDS = 20;
    private static final int TURNS_PER_CLOCK_READ = 1024;

    /** The side that sends and writes. */
    public final Side a;
    /** The side that receives. */
    public final Side b;

    private final List<Side> moreSenders = new ArrayList<>();
    private long transmits;
    private int turns;
    private long entriesAtLastLook = -1;
    private long stalledSince;

    /** An endpoint of each side, and the first one's handle for the second. */
    public record Lane(Endpoint from, Peer to, Endpoint at) {}

    /** Opens the target twice. */
    public Pair(String target) {
        a = new Side(target);
        try {
            b = new Side(target);
        } catch (RuntimeException e) {
            a.close();
            throw e;
        }
    }

    /** Drives two sides that the caller closes. */
    Pair(Side a, Side b) {
        this.a = a;
        this.b = b;
        transmits = a.transmitted();
    }

    /** Another sender for the same receiver. It closes with this pair. */
    Pair withNewSender() {
        Side sender = new Side(a.target);
        moreSenders.add(sender);
        return new Pair(sender, b);
    }

    /** Opens a lane whose ends have met by a first message. */
    public Lane lane(int receiveDepth) {
        return join(
                a.domain.endpoint(a.queue),
                b.domain.endpoint(b.queue, new EndpointOptions().receiveDepth(receiveDepth)));
    }

    Lane join(Endpoint from, Endpoint at) {
        at.peer(from.address());
        Lane lane = new Lane(from, from.peer(at.address()), at);
        message(lane, a.memory, b.memory);
        return lane;
    }

    /** Posts a receive and a send, and polls until the message has arrived. */
    public void message(Lane lane, Region from, Region into) {
        long arrivals = b.arrived() + 1;
        receive(lane, into);
        send(lane, from);
        awaitArrivals(arrivals);
    }

    /** Posts an untagged receive. */
    public void receive(Lane lane, Region into) {
        while (!lane.at.tryReceive(into, 0, Side.SIZE, 0)) {
            turn();
        }
    }

    /** Posts an untagged send. */
    public void send(Lane lane, Region from) {
        while (!lane.from.trySend(lane.to, from, 0, Side.SIZE, 0)) {
            turn();
        }
        transmits++;
    }

    /** Posts a receive for exactly this tag. */
    public void receiveTagged(Lane lane, long tag) {
        while (!lane.at.tryReceiveTagged(tag, 0, b.memory, 0, Side.SIZE, tag)) {
            turn();
        }
    }

    /** Posts a tagged send. */
    public void sendTagged(Lane lane, long tag) {
        while (!lane.from.trySendTagged(lane.to, tag, a.memory, 0, Side.SIZE, tag)) {
            turn();
        }
        transmits++;
    }

    /** Posts any transmit. */
    public void transmit(Lane lane, Operation operation) {
        while (!lane.from.tryPost(operation)) {
            turn();
        }
        transmits++;
    }

    /** Polls both sides at least once, and until {@link Side#arrived()} of the second has reached a count. */
    public void awaitArrivals(long count) {
        do {
            turn();
        } while (b.arrived() < count);
    }

    /** Polls until each transmit that was posted through this pair has ended. */
    public void awaitTransmits() {
        while (a.transmitted() < transmits) {
            turn();
        }
    }

    private void turn() {
        a.poll();
        b.poll();
        if (++turns % TURNS_PER_CLOCK_READ == 0) {
            requireProgress();
        }
    }

    private void requireProgress() {
        long entries = a.transmitted() + b.arrived();
        if (entries != entriesAtLastLook) {
            entriesAtLastLook = entries;
            stalledSince = System.nanoTime();
        } else if (System.nanoTime() - stalledSince > TimeUnit.SECONDS.toNanos(PATIENCE_SECONDS)) {
            throw new FabricException(
                    ErrorCode.ETIMEDOUT,
                    "nothing ended for " + PATIENCE_SECONDS + " s, after " + a.transmitted() + " of " + transmits
                            + " transmits and " + b.arrived() + " arrivals");
        }
    }

    @Override
    public void close() {
        try {
            moreSenders.forEach(Side::close);
            a.close();
        } finally {
            b.close();
        }
    }
}
