package org.ofi4j.bench;

import java.io.IOException;

/** A pair of processes that can play ping-pong. Between trials both sleep, so another pair has the machine. */
interface Contestant extends AutoCloseable {
    /** Bounds a trial, since the C program keeps every sample. */
    int MOST_TRIPS = 1 << 24;

    /** Times some round trips of one size. */
    Trial run(long size, int trips) throws IOException;

    @Override
    void close() throws IOException;

    /** One-way times, which are half a round trip's, and the heap bytes of both processes for each message. */
    record Trial(double medianNanos, double p99Nanos, double meanNanos, double allocatedBytes) {}
}
