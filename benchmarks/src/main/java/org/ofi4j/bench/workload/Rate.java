package org.ofi4j.bench.workload;

import java.util.Arrays;
import org.ofi4j.Completion;
import org.ofi4j.Domain;
import org.ofi4j.Endpoint;
import org.ofi4j.EndpointOptions;
import org.ofi4j.Operation;
import org.ofi4j.Peer;
import org.ofi4j.QueueOptions;
import org.ofi4j.Region;
import org.ofi4j.WaitObject;
import org.ofi4j.bench.report.Trial;
import org.ofi4j.bench.runner.ControlChannel;

/**
 * One side of a stream of messages. The leader sends a window of them, and waits for an empty answer. The follower
 * replaces each receive as it is used, and answers once it has the whole window. So every message that is counted has
 * arrived, and none is unexpected. native/bench/workloads.c makes the same calls in the same order.
 */
final class Rate extends QueueWorkload {
    private static final long ANSWER = -2;
    private static final int POLL_LIMIT = 64;
    private static final int DEFAULT_DEPTH = 256;

    private final int window;
    private final boolean more;
    private final boolean verify;
    private final Endpoint endpoint;
    private final Peer peer;
    private final SlotBuffer slots;
    private final Operation operation = new Operation();
    private final FreeSlots free;
    /** For each place in a window, the last window in which its message came. */
    private final long[] seen;

    private long windowNumber;
    private long sent;
    private long posted;
    private long received;
    private long elapsedNanos;

    Rate(Domain domain, ControlChannel control, int window, boolean more, boolean verify) throws InterruptedException {
        super(domain, control, new QueueOptions().waitObject(WaitObject.NONE), POLL_LIMIT);
        this.window = window;
        this.more = more;
        this.verify = verify;
        EndpointOptions options = new EndpointOptions();
        endpoint = domain.endpoint(
                queue, window > DEFAULT_DEPTH ? options.transmitDepth(window).receiveDepth(window) : options);
        peer = endpoint.peer(control.exchange(endpoint.address()));
        slots = new SlotBuffer(domain, window, verify);
        free = new FreeSlots(window);
        seen = new long[window];
        Arrays.fill(seen, -1);
    }

    @Override
    public void prepare(long bytes, int windows) {
        sizeBytes = bytes;
        slots.resize(sizeBytes);
        stalls.allowFor(sizeBytes * window);
        sent = 0;
        posted = 0;
        received = 0;
        while (!leads && posted < window) {
            replaceReceives(window);
            progress();
        }
    }

    @Override
    public void run(int windows) {
        long start = clock.nanoTime();
        for (long done = 1; done <= windows; done++, windowNumber++) {
            if (leads) {
                sendWindow(done);
            } else {
                receiveWindow(done, windows);
            }
        }
        while (!leads && sent < windows) {
            progress();
        }
        elapsedNanos = clock.nanoTime() - start;
    }

    private void sendWindow(long done) {
        while (!endpoint.tryReceive(null, 0, 0, ANSWER)) {
            progress();
        }
        Region region = slots.region();
        for (int slot = 0; slot < window; slot++) {
            if (verify) {
                slots.fill(slot, serial(slot));
            }
            while (!trySend(region, slot)) {
                progress();
            }
        }
        while (sent < done * window || received < done) {
            progress();
        }
    }

    private boolean trySend(Region region, int slot) {
        return (more && slot < window - 1)
                ? endpoint.tryPost(operation
                        .send(peer, region, slots.offset(slot), sizeBytes)
                        .context(SEND)
                        .more())
                : endpoint.trySend(peer, region, slots.offset(slot), sizeBytes, SEND);
    }

    private void receiveWindow(long done, int windows) {
        long total = Math.min(done + 1, windows) * window;
        while (received < done * window || posted < total) {
            progress();
            replaceReceives(total);
        }
        while (!endpoint.trySend(peer, null, 0, 0, SEND)) {
            progress();
        }
    }

    private void replaceReceives(long total) {
        while (posted < total
                && free.count() > 0
                && endpoint.tryReceive(slots.region(), slots.offset(free.peek()), sizeBytes, free.peek())) {
            free.take();
            posted++;
        }
    }

    /** Messages may overtake each other, and one that is too short to hold its place can only show its window. */
    private long serial(int place) {
        return 1 + (sizeBytes < Long.BYTES ? windowNumber : windowNumber * window + place);
    }

    @Override
    public long operationsPerStep() {
        return window;
    }

    @Override
    public Trial result(int windows) {
        return Trial.ofStream(elapsedNanos, (long) windows * window);
    }

    @Override
    public void onCompletion(Completion completion) {
        long context = completion.context();
        if (context == SEND) {
            sent++;
            return;
        }
        if (context != ANSWER) {
            checkLength(completion);
            if (verify) {
                check((int) context);
            }
            free.give((int) context);
        }
        received++;
    }

    private void check(int slot) {
        int place = 0;
        if (sizeBytes >= Long.BYTES) {
            long claimed = slots.serial(slot) - serial(0);
            if (claimed < 0 || claimed >= window || seen[(int) claimed] == windowNumber) {
                throw new IllegalStateException("--verify: message " + slots.serial(slot) + " is repeated or stray");
            }
            place = (int) claimed;
            seen[place] = windowNumber;
        }
        slots.check(slot, serial(place));
    }
}
