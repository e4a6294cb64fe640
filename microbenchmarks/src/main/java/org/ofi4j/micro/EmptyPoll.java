package org.ofi4j.micro;

import org.openjdk.jmh.annotations.Benchmark;

/** One poll that finds nothing. Threads: one. */
public class EmptyPoll extends DomainPairBenchmark {
    @Override
    void prepare() {
        pair.connect(BATCH);
    }

    /** Polls a queue whose endpoint has an idle peer. */
    @Benchmark
    public int poll() {
        return pair.receiver.poll();
    }
}
