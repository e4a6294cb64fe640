package org.ofi4j.bench;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.HdrHistogram.Histogram;
import org.ofi4j.Completion;
import org.ofi4j.CompletionListener;
import org.ofi4j.CompletionQueue;
import org.ofi4j.Domain;
import org.ofi4j.Endpoint;
import org.ofi4j.Peer;
import org.ofi4j.QueueOptions;
import org.ofi4j.Scheduler;
import org.ofi4j.WaitObject;

/**
 * One side of a ping-pong. The next receive is posted while a message travels, so it adds no latency.
 * native/bench/workloads.c makes the same calls in the same order.
 */
final class PingPong implements Game, CompletionListener {
    private static final long SEND = -1;
    private static final int BATCH = 8;
    private static final Duration SLEEP = Duration.ofSeconds(1);
    /** A refused post may pass without any completion to wake the sleeper. */
    private static final Duration RETRY = Duration.ofNanos(100_000);

    private final boolean leads;
    private final boolean blocking;
    private final boolean verify;
    private final Scheduler clock;
    private final Patience patience;
    private final CompletionQueue queue;
    private final Endpoint endpoint;
    private final Peer peer;
    private final Slots outgoing;
    private final Slots incoming;
    private final Histogram times = newHistogram();
    private long size;
    private long sent;
    private long posted;
    private long received;

    PingPong(Party party, boolean blocking, boolean verify) throws InterruptedException {
        this.blocking = blocking;
        this.verify = verify;
        Domain domain = party.domain();
        leads = party.leads();
        clock = domain.scheduler();
        patience = new Patience(party::checkAlive);
        queue = domain.completionQueue(new QueueOptions().waitObject(blocking ? WaitObject.ANY : WaitObject.NONE));
        endpoint = domain.endpoint(queue);
        peer = endpoint.peer(party.exchange(endpoint.address()));
        outgoing = new Slots(domain, 1, verify);
        incoming = new Slots(domain, 2, verify);
    }

    /** For round trips in nanoseconds. It does not grow, so recording allocates nothing. */
    static Histogram newHistogram() {
        return new Histogram(TimeUnit.HOURS.toNanos(1), 3);
    }

    @Override
    public void prepare(long messageSize, int trips) throws InterruptedException {
        size = messageSize;
        outgoing.resize(size);
        incoming.resize(size);
        times.reset();
        receive();
    }

    @Override
    public void play(int trips) throws InterruptedException {
        if (leads) {
            ping(sent + trips);
        } else {
            pong(sent + trips);
        }
    }

    private void ping(long last) throws InterruptedException {
        long start = clock.nanoTime();
        for (long trip = sent + 1; trip <= last; trip++) {
            send(trip);
            if (trip < last) {
                receive();
            }
            await(trip, trip);
            long end = clock.nanoTime();
            times.recordValue(end - start);
            start = end;
        }
    }

    private void pong(long last) throws InterruptedException {
        for (long trip = sent + 1; trip <= last; trip++) {
            if (trip < last) {
                receive();
            }
            await(trip - 1, trip);
            send(trip);
        }
        await(last, last);
    }

    private void send(long trip) throws InterruptedException {
        if (verify) {
            outgoing.fill(0, trip);
        }
        while (!endpoint.trySend(peer, outgoing.region(), 0, size, SEND)) {
            progress(RETRY);
        }
    }

    private void receive() throws InterruptedException {
        int slot = (int) (posted++ & 1);
        while (!endpoint.tryReceive(incoming.region(), incoming.offset(slot), size, slot)) {
            progress(RETRY);
        }
    }

    private void await(long sends, long receives) throws InterruptedException {
        while (sent < sends || received < receives) {
            progress(SLEEP);
        }
    }

    private void progress(Duration sleep) throws InterruptedException {
        if (!blocking) {
            patience.after(queue.poll(this, BATCH));
        } else if (queue.await(this, BATCH, sleep) > 0) {
            patience.after(1);
        } else {
            patience.afterSleep();
        }
    }

    @Override
    public void poll() {
        queue.poll(this, BATCH);
    }

    @Override
    public long operationsInAStep() {
        return 2;
    }

    @Override
    public Trial result(int trips) {
        return Trial.ofRoundTrips(times);
    }

    @Override
    public void onCompletion(Completion completion) {
        if (completion.context() == SEND) {
            sent++;
            return;
        }
        if (completion.length() != size) {
            throw new IllegalStateException("a message of " + size + " bytes arrived with " + completion.length());
        }
        received++;
        if (verify) {
            incoming.check((int) completion.context(), received);
        }
    }

    @Override
    public void onError(Completion completion) {
        throw completion.toException();
    }
}
