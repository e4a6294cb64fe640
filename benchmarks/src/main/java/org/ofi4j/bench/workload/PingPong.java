package org.ofi4j.bench.workload;

import java.time.Duration;
import org.HdrHistogram.Histogram;
import org.ofi4j.Completion;
import org.ofi4j.Domain;
import org.ofi4j.Endpoint;
import org.ofi4j.Peer;
import org.ofi4j.QueueOptions;
import org.ofi4j.WaitObject;
import org.ofi4j.bench.report.Trial;
import org.ofi4j.bench.runner.ControlChannel;

/**
 * One side of a ping-pong. The next receive is posted while a message travels, so it adds no latency.
 * native/bench/workloads.c makes the same calls in the same order.
 */
final class PingPong extends QueueWorkload {
    private static final int POLL_LIMIT = 8;
    private static final Duration SLEEP = Duration.ofSeconds(1);
    /** A refused post may pass without any completion to wake the sleeper. */
    private static final Duration RETRY = Duration.ofNanos(100_000);

    private final boolean blocking;
    private final boolean verify;
    private final Endpoint endpoint;
    private final Peer peer;
    private final SlotBuffer outgoing;
    private final SlotBuffer incoming;
    private final Histogram roundTripNanos = Trial.newHistogram();
    private long sent;
    private long posted;
    private long received;

    PingPong(Domain domain, ControlChannel control, boolean blocking, boolean verify) throws InterruptedException {
        super(domain, control, new QueueOptions().waitObject(blocking ? WaitObject.ANY : WaitObject.NONE), POLL_LIMIT);
        this.blocking = blocking;
        this.verify = verify;
        endpoint = domain.endpoint(queue);
        peer = endpoint.peer(control.exchange(endpoint.address()));
        outgoing = new SlotBuffer(domain, 1, verify);
        incoming = new SlotBuffer(domain, 2, verify);
    }

    @Override
    public void prepare(long bytes, int trips) throws InterruptedException {
        sizeBytes = bytes;
        outgoing.resize(sizeBytes);
        incoming.resize(sizeBytes);
        roundTripNanos.reset();
        receive();
    }

    @Override
    public void run(int trips) throws InterruptedException {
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
            roundTripNanos.recordValue(end - start);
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
        while (!endpoint.trySend(peer, outgoing.region(), 0, sizeBytes, SEND)) {
            progress(RETRY);
        }
    }

    private void receive() throws InterruptedException {
        int slot = (int) (posted++ & 1);
        while (!endpoint.tryReceive(incoming.region(), incoming.offset(slot), sizeBytes, slot)) {
            progress(RETRY);
        }
    }

    private void await(long sends, long receives) throws InterruptedException {
        while (sent < sends || received < receives) {
            progress(SLEEP);
        }
    }

    private void progress(Duration sleep) throws InterruptedException {
        if (blocking) {
            stalls.afterWait(queue.await(this, POLL_LIMIT, sleep));
        } else {
            progress();
        }
    }

    @Override
    public long operationsPerStep() {
        return 2;
    }

    @Override
    public Trial result(int trips) {
        return Trial.ofRoundTrips(roundTripNanos);
    }

    @Override
    public void onCompletion(Completion completion) {
        if (completion.context() == SEND) {
            sent++;
            return;
        }
        checkLength(completion);
        received++;
        if (verify) {
            incoming.check((int) completion.context(), received);
        }
    }
}
