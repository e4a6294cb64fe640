package org.ofi4j.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.concurrent.TimeUnit;
import org.HdrHistogram.Histogram;
import org.ofi4j.Address;
import org.ofi4j.Completion;
import org.ofi4j.CompletionListener;
import org.ofi4j.CompletionQueue;
import org.ofi4j.Domain;
import org.ofi4j.Endpoint;
import org.ofi4j.Peer;
import org.ofi4j.QueueOptions;
import org.ofi4j.Region;
import org.ofi4j.WaitObject;

/**
 * One side of a ping-pong. The next receive is posted while a message travels, so it adds no latency.
 * native/bench/pingpong.c makes the same calls in the same order.
 */
final class Player implements CompletionListener {
    private static final String PROTOCOL = "ofi4j pingpong 1 on ";
    private static final long SEND = 0;
    private static final long RECEIVE = 1;
    private static final int BATCH = 8;
    private static final int POLLS_BETWEEN_CLOCK_READS = 1 << 14;
    private static final int PATIENCE_SECONDS = 20;

    private final Domain domain;
    private final Control control;
    private final CompletionQueue queue;
    private final Endpoint endpoint;
    private final Peer peer;
    private Region outgoing;
    private Region incoming;
    private long size;
    private int sent;
    private int received;
    private int idlePolls;
    private long idleSince;

    Player(Domain domain, Control control) throws IOException {
        this.domain = domain;
        this.control = control;
        String ours = PROTOCOL + domain.capabilities().fabric();
        String theirs = new String(control.exchange(ours.getBytes(UTF_8)), UTF_8);
        if (!theirs.equals(ours)) {
            throw new IllegalArgumentException("this party plays '" + ours + "', but the other plays '" + theirs + "'");
        }
        queue = domain.completionQueue(new QueueOptions().waitObject(WaitObject.NONE));
        endpoint = domain.endpoint(queue);
        peer = endpoint.peer(
                Address.fromBytes(control.exchange(endpoint.address().toBytes())));
        outgoing = domain.allocate(1);
        incoming = domain.allocate(1);
    }

    /** Posts the first receive of a trial, and waits until the other party has too. */
    void begin(long messageSize) throws IOException {
        if (messageSize > outgoing.size()) {
            outgoing.close();
            incoming.close();
            outgoing = domain.allocate(messageSize);
            incoming = domain.allocate(messageSize);
        }
        size = messageSize;
        sent = 0;
        received = 0;
        receive();
        meet(0);
    }

    /** Serves, and records each round trip in nanoseconds. */
    void ping(int trips, Histogram times) throws IOException {
        long start = System.nanoTime();
        for (int trip = 1; trip <= trips; trip++) {
            send();
            if (trip < trips) {
                receive();
            }
            await(trip, trip);
            long end = System.nanoTime();
            times.recordValue(end - start);
            start = end;
        }
    }

    /** Returns each message. */
    void pong(int trips) throws IOException {
        for (int trip = 1; trip <= trips; trip++) {
            if (trip < trips) {
                receive();
            }
            await(trip - 1, trip);
            send();
        }
        await(trips, trips);
    }

    /** Swaps a number with the other party. It polls meanwhile, since the other's last send may need that to end. */
    long meet(long number) throws IOException {
        control.write(number);
        while (!control.hasInput()) {
            poll();
        }
        idlePolls = 0;
        return control.read();
    }

    private void send() throws IOException {
        while (!endpoint.trySend(peer, outgoing, 0, size, SEND)) {
            poll();
        }
    }

    private void receive() throws IOException {
        while (!endpoint.tryReceive(incoming, 0, size, RECEIVE)) {
            poll();
        }
    }

    private void await(int sends, int receives) throws IOException {
        while (sent < sends || received < receives) {
            poll();
        }
    }

    private void poll() throws IOException {
        if (queue.poll(this, BATCH) > 0) {
            idlePolls = 0;
        } else if (++idlePolls % POLLS_BETWEEN_CLOCK_READS == 0) {
            checkPatience();
        }
    }

    private void checkPatience() throws IOException {
        if (idlePolls == POLLS_BETWEEN_CLOCK_READS) {
            idleSince = System.nanoTime();
        } else if (System.nanoTime() - idleSince > TimeUnit.SECONDS.toNanos(PATIENCE_SECONDS)) {
            throw new IOException("the other party has not answered for " + PATIENCE_SECONDS + " seconds");
        }
    }

    @Override
    public void onCompletion(Completion completion) {
        if (completion.context() == SEND) {
            sent++;
        } else if (completion.length() == size) {
            received++;
        } else {
            throw new IllegalStateException("a message of " + size + " bytes arrived with " + completion.length());
        }
    }

    @Override
    public void onError(Completion completion) {
        throw completion.toException();
    }
}
