package org.ofi4j.bench.runner;

import java.io.IOException;
import org.ofi4j.bench.report.Trial;

/** One side's part in a trial. A {@link WorkloadRunner} makes the same calls on both sides. */
public interface Workload {
    /** Makes room for this size, and posts the first receives. */
    void prepare(long sizeBytes, int steps) throws InterruptedException;

    /** The timed part, which allocates nothing. */
    void run(int steps) throws IOException, InterruptedException;

    /** Lets the other side's operations advance, without waiting. */
    void poll();

    long operationsPerStep();

    /** The leader's times for the steps that it just ran. */
    Trial result(int steps);
}
