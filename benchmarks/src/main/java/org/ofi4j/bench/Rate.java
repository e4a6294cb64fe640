package org.ofi4j.bench;

import java.util.Arrays;
import java.util.List;
import org.ofi4j.Completion;
import org.ofi4j.CompletionListener;
import org.ofi4j.CompletionQueue;
import org.ofi4j.Domain;
import org.ofi4j.Endpoint;
import org.ofi4j.EndpointOptions;
import org.ofi4j.Operation;
import org.ofi4j.Peer;
import org.ofi4j.QueueOptions;
import org.ofi4j.Region;
import org.ofi4j.Scheduler;
import org.ofi4j.WaitObject;

/**
 * One side of a stream of messages. The leader sends a window of them, and waits for an empty answer. The follower
 * replaces each receive as it is used, and answers once it has the whole window. So every message that is counted has
 * arrived, and none is unexpected. native/bench/workloads.c makes the same calls in the same order.
 */
final class Rate implements Game, CompletionListener {
    private static final long SEND = -1;
    private static final long ANSWER = -2;
    private static final int BATCH = 64;
    private static final int DEFAULT_DEPTH = 256;

    private final boolean leads;
    private final int window;
    private final boolean more;
    private final boolean verify;
    private final Scheduler clock;
    private final Patience patience;
    private final CompletionQueue queue;
    private final Endpoint endpoint;
    private final Peer peer;
    private final Slots slots;
    private final Operation operation = new Operation();
    private final FreeSlots free;
    /** For each place in the window, the last lap in which its message came. */
    private final long[] seen;

    private long size;
    private long lap;
    private long sent;
    private long posted;
    private long received;
    private long nanos;

    Rate(Party party, int window, boolean more, boolean verify) throws InterruptedException {
        this.window = window;
        this.more = more;
        this.verify = verify;
        Domain domain = party.domain();
        leads = party.leads();
        clock = domain.scheduler();
        patience = new Patience(party::checkAlive);
        queue = domain.completionQueue(new QueueOptions().waitObject(WaitObject.NONE));
        EndpointOptions options = new EndpointOptions();
        endpoint = domain.endpoint(
                queue, window > DEFAULT_DEPTH ? options.transmitDepth(window).receiveDepth(window) : options);
        peer = endpoint.peer(party.exchange(endpoint.address()));
        slots = new Slots(domain, window, verify);
        free = new FreeSlots(window);
        seen = new long[window];
        Arrays.fill(seen, -1);
    }

    @Override
    public void prepare(long messageSize, int laps) {
        size = messageSize;
        slots.resize(size);
        patience.allowFor(size * window);
        sent = 0;
        posted = 0;
        received = 0;
        while (!leads && posted < window) {
            replaceReceives(window);
            progress();
        }
    }

    @Override
    public void play(int laps) {
        long start = clock.nanoTime();
        for (long done = 1; done <= laps; done++, lap++) {
            if (leads) {
                sendWindow(done);
            } else {
                receiveWindow(done, laps);
            }
        }
        while (!leads && sent < laps) {
            progress();
        }
        nanos = clock.nanoTime() - start;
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
                        .send(peer, region, slots.offset(slot), size)
                        .context(SEND)
                        .more())
                : endpoint.trySend(peer, region, slots.offset(slot), size, SEND);
    }

    private void receiveWindow(long done, int laps) {
        long total = Math.min(done + 1, laps) * window;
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
                && endpoint.tryReceive(slots.region(), slots.offset(free.peek()), size, free.peek())) {
            free.take();
            posted++;
        }
    }

    /** Messages may overtake each other, and one that is too short to hold its place can only show its lap. */
    private long serial(int place) {
        return 1 + (size < Long.BYTES ? lap : lap * window + place);
    }

    private void progress() {
        patience.after(queue.poll(this, BATCH));
    }

    @Override
    public void poll() {
        queue.poll(this, BATCH);
    }

    @Override
    public long operationsInAStep() {
        return window;
    }

    @Override
    public Trial result(int laps) {
        return Trial.ofStream(nanos, (long) laps * window, List.of());
    }

    @Override
    public void onCompletion(Completion completion) {
        long context = completion.context();
        if (context == SEND) {
            sent++;
            return;
        }
        if (context != ANSWER) {
            if (completion.length() != size) {
                throw new IllegalStateException("a message of " + size + " bytes arrived with " + completion.length());
            }
            if (verify) {
                check((int) context);
            }
            free.give((int) context);
        }
        received++;
    }

    private void check(int slot) {
        int place = 0;
        if (size >= Long.BYTES) {
            long claimed = slots.serial(slot) - serial(0);
            if (claimed < 0 || claimed >= window || seen[(int) claimed] == lap) {
                throw new IllegalStateException("--verify: message " + slots.serial(slot) + " is repeated or stray");
            }
            place = (int) claimed;
            seen[place] = lap;
        }
        slots.check(slot, serial(place));
    }

    @Override
    public void onError(Completion completion) {
        throw completion.toException();
    }
}
