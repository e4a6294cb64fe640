package org.ofi4j.bench;

import java.io.IOException;

/** A pair of processes that does one kind of work. Between trials both sleep, so another pair has the machine. */
interface Contestant extends AutoCloseable {
    /** Bounds a trial, since the C program keeps every sample. */
    int MOST_STEPS = 1 << 24;

    /** Times some steps of one size. A step is a round trip, or one window of operations on each endpoint. */
    Trial run(long size, int steps) throws IOException, InterruptedException;

    /** Whether it has a JIT to warm up. */
    default boolean compiles() {
        return true;
    }

    @Override
    default void close() {}
}
