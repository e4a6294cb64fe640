package org.ofi4j.bench.runner;

import java.io.IOException;
import org.ofi4j.bench.report.Trial;

/** A program that does one kind of work on request. Between trials it sleeps, so another has the machine. */
public interface TrialRunner extends AutoCloseable {
    /** Bounds a trial, since the C program keeps every sample. */
    int MAX_STEPS = 1 << 24;

    /** Times some steps of one size. A step is a round trip, or one window of operations on each endpoint. */
    Trial run(long sizeBytes, int steps) throws IOException, InterruptedException;

    /** Whether it has a compiler to warm up. */
    default boolean hasJit() {
        return true;
    }

    @Override
    default void close() {}
}
