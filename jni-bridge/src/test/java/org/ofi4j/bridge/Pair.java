package org.ofi4j.bridge;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.Assumptions;
import org.ofi4j.Access;
import org.ofi4j.Completion;
import org.ofi4j.CompletionListener;
import org.ofi4j.CompletionQueue;
import org.ofi4j.Domain;
import org.ofi4j.DomainOptions;
import org.ofi4j.Endpoint;
import org.ofi4j.EndpointOptions;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.Operation;
import org.ofi4j.OperationKind;
import org.ofi4j.Peer;
import org.ofi4j.Region;

/** Two endpoints in two domains of one target, and the completions that they have had. */
final class Pair implements AutoCloseable {
    static final Duration PATIENCE = Duration.ofSeconds(20);

    final Side a;
    final Side b;

    /** A completion that outlives its listener's call. */
    record Seen(OperationKind kind, long context, long offset, long length, int data, ErrorCode error, Peer peer) {}

    static final class Side implements CompletionListener {
        final Domain domain;
        final CompletionQueue queue;
        final Endpoint endpoint;
        final List<Seen> seen = new ArrayList<>();
        Peer peer;

        Side(String target, EndpointOptions options) {
            domain = open(target);
            queue = domain.completionQueue();
            endpoint = domain.endpoint(queue, options);
        }

        /** A region whose byte at each offset is {@link #pattern}. */
        Region patterned(int size, Access... access) {
            Region region = domain.allocate(size, access);
            region.put(0, pattern(size));
            return region;
        }

        @Override
        public void onCompletion(Completion done) {
            seen.add(new Seen(
                    done.kind(), done.context(), done.offset(), done.length(), done.data(), done.error(), done.peer()));
        }

        @Override
        public void onError(Completion failed) {
            onCompletion(failed);
        }
    }

    Pair(String target) {
        this(target, new EndpointOptions());
    }

    Pair(String target, EndpointOptions options) {
        this(new Side(target, options), new Side(target, options));
    }

    Pair(Side a, Side b) {
        this.a = a;
        this.b = b;
        a.peer = a.endpoint.peer(b.endpoint.address());
        b.peer = b.endpoint.peer(a.endpoint.address());
    }

    /** Opens a target. One that is unavailable skips the test, or fails it where CI is true. */
    static Domain open(String target) {
        try {
            return Domain.open(target, new DomainOptions().unsafeAtomics(true));
        } catch (FabricException e) {
            if (e.code() != ErrorCode.ENODATA || Boolean.parseBoolean(System.getenv("CI"))) {
                throw e;
            }
            System.err.println("SKIPPED: " + e.getMessage());
            return Assumptions.abort(e.getMessage());
        }
    }

    static byte[] pattern(int size) {
        byte[] bytes = new byte[size];
        new Random(1).nextBytes(bytes);
        return bytes;
    }

    static byte[] bytes(Region region, long offset, int length) {
        byte[] bytes = new byte[length];
        region.get(offset, bytes);
        return bytes;
    }

    void post(Side side, Operation operation) {
        until(() -> side.endpoint.tryPost(operation));
    }

    /** Polls both sides until a side has had so many completions, and takes them. */
    List<Seen> take(Side side, int count) {
        until(() -> side.seen.size() >= count);
        List<Seen> taken = List.copyOf(side.seen);
        side.seen.clear();
        return taken;
    }

    void until(BooleanSupplier condition) {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() - deadline > 0) {
                throw new AssertionError("no progress; A saw " + a.seen + " and B " + b.seen);
            }
            a.queue.poll(a, 16);
            b.queue.poll(b, 16);
            Thread.yield();
        }
    }

    @Override
    public void close() {
        a.domain.close();
        b.domain.close();
    }
}
