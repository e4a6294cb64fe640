package org.ofi4j.micro;

import org.ofi4j.bench.growth.DomainPair.EndpointPair;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.TearDown;

/** One post of 64 bytes. Its counterpart and the polls that end both are not timed. Threads: one. */
@SuppressWarnings("NullAway.Init") // JMH calls prepare
public class Post extends DomainPairBenchmark {
    private EndpointPair endpoints;
    private boolean receivesPosted;

    @Override
    void prepare() {
        endpoints = pair.connect(BATCH);
    }

    /** A send. */
    @Benchmark
    @OperationsPerInvocation(BATCH)
    public void send() {
        for (int i = 0; i < BATCH; i++) {
            pair.send(endpoints, pair.sender.memory);
        }
    }

    /** A receive that no message waits for. */
    @Benchmark
    @OperationsPerInvocation(BATCH)
    public void receive() {
        for (int i = 0; i < BATCH; i++) {
            pair.receive(endpoints, pair.receiver.memory);
        }
        receivesPosted = true;
    }

    /** Posts the other half, and polls until all has ended. */
    @TearDown(Level.Invocation)
    public void complete() {
        long arrivals = pair.receiver.arrived() + BATCH;
        if (receivesPosted) {
            send();
        } else {
            receive();
        }
        receivesPosted = false;
        pair.awaitArrivals(arrivals);
        pair.awaitTransmits();
    }
}
