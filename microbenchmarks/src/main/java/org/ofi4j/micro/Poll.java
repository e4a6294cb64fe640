package org.ofi4j.micro;

import org.ofi4j.bench.growth.DomainPair.EndpointPair;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;

/** Polling, for each message that it delivers. The posts are not timed. Threads: one. */
@SuppressWarnings("NullAway.Init") // JMH calls prepare
public class Poll extends DomainPairBenchmark {
    /** The most entries that one poll takes. */
    @Param({"1", "64"})
    public int limit;

    private EndpointPair endpoints;
    private long arrivals;

    @Override
    void prepare() {
        endpoints = pair.connect(BATCH);
    }

    /** Posts the receives and their messages. */
    @Setup(Level.Invocation)
    public void post() {
        pair.awaitTransmits();
        arrivals = pair.postMessages(endpoints, BATCH);
    }

    /** Polls the receiver. The sender is polled too only if the messages cannot come without that. */
    @Benchmark
    @OperationsPerInvocation(BATCH)
    public void message() {
        while (pair.receiver.arrived() < arrivals) {
            if (pair.receiver.queue.poll(pair.receiver, limit) == 0) {
                pair.awaitArrivals(pair.receiver.arrived() + 1);
            }
        }
    }
}
