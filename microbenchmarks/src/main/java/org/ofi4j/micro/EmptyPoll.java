package org.ofi4j.micro;

import org.openjdk.jmh.annotations.Benchmark;

/** One poll that finds nothing. Threads: one. */
public class EmptyPoll extends OnPair {
    @Override
    void prepare() {
        pair.lane(BATCH);
    }

    /** Polls a queue whose endpoint has an idle peer. */
    @Benchmark
    public int poll() {
        return pair.b.poll();
    }
}
