package org.ofi4j.micro;

import org.ofi4j.bench.growth.Pair.Lane;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;

/** Polling, for each message that it delivers. The posts are not timed. Threads: one. */
@SuppressWarnings("NullAway.Init") // JMH calls prepare
public class Poll extends OnPair {
    /** The most entries that one poll takes. */
    @Param({"1", "64"})
    public int limit;

    private Lane lane;
    private long arrivals;

    @Override
    void prepare() {
        lane = pair.lane(BATCH);
    }

    /** Posts the receives and their messages. */
    @Setup(Level.Invocation)
    public void post() {
        pair.awaitTransmits();
        arrivals = pair.b.arrived() + BATCH;
        for (int i = 0; i < BATCH; i++) {
            pair.receive(lane, pair.b.memory);
        }
        for (int i = 0; i < BATCH; i++) {
            pair.send(lane, pair.a.memory);
        }
    }

    /** Polls the receiver. The sender is polled too only if the messages cannot come without that. */
    @Benchmark
    @OperationsPerInvocation(BATCH)
    public void message() {
        while (pair.b.arrived() < arrivals) {
            if (pair.b.queue.poll(pair.b, limit) == 0) {
                pair.awaitArrivals(pair.b.arrived() + 1);
            }
        }
    }
}
