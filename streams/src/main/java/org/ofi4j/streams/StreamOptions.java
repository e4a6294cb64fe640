package org.ofi4j.streams;

import java.time.Duration;
import org.ofi4j.streams.internal.Buffering;
import org.ofi4j.streams.internal.Multiplexer;

/** Choices for {@link StreamEndpoint#open(org.ofi4j.Domain, StreamOptions)}. Threads: one at a time. */
public final class StreamOptions {
    Buffering buffering = Buffering.DEFAULT;
    int maxStreams = Multiplexer.DEFAULT_MAX_STREAMS;
    long ringBudgetBytes = Multiplexer.DEFAULT_RING_BUDGET_BYTES;
    Duration linger = Multiplexer.DEFAULT_LINGER;

    /** The defaults. */
    public StreamOptions() {}

    /**
     * The most bytes that a stream holds for sending, and as many for reading. It is rounded up to a power of two from
     * 4 KiB to 16 MiB, and below 128 KiB no bytes go by RDMA. The default is 128 KiB, and 1 MiB while RDMA is in use.
     */
    public StreamOptions bufferSize(int bytes) {
        buffering = Buffering.of(bytes);
        return this;
    }

    /** How many streams may be open, with those that are closed and still have bytes to send. The default is 65,536. */
    public StreamOptions maxStreams(int streams) {
        if (streams < 1) {
            throw new IllegalArgumentException("the limit of streams must be at least 1, not " + streams);
        }
        maxStreams = streams;
        return this;
    }

    /** The most registered memory that its streams hold for RDMA. The others use messages. The default is 128 MiB. */
    public StreamOptions rdmaMemory(long bytes) {
        if (bytes < 0) {
            throw new IllegalArgumentException("the memory for RDMA must be at least 0 bytes, not " + bytes);
        }
        ringBudgetBytes = bytes;
        return this;
    }

    /** How long {@link StreamEndpoint#close()} waits for written bytes to be delivered. The default is 5 s. */
    public StreamOptions linger(Duration time) {
        if (time.isNegative() || time.toDays() > 0) {
            throw new IllegalArgumentException("an endpoint lingers for less than a day, and not for " + time);
        }
        linger = time;
        return this;
    }
}
