package org.ofi4j;

import java.time.Duration;
import org.ofi4j.internal.Checks;

/** Choices for {@link Messenger#open(Domain, MessengerOptions)}. Threads: one at a time. */
public final class MessengerOptions {
    private static final int MAX_BACKLOG = 1 << 20;

    int capacity;
    int backlog;
    long poolBytes = 64L << 20;
    long graceNanos = Duration.ofSeconds(5).toNanos();

    /** The defaults. */
    public MessengerOptions() {}

    /**
     * How many receives may be pending, and as many sends, writes and reads together. The default is 1024, and the most
     * is the lesser of {@link Limit#TRANSMIT_DEPTH} and {@link Limit#RECEIVE_DEPTH}. Peers that have few transfers
     * pending get some beyond it, from a reserve like that of {@link EndpointOptions#transmitDepth}.
     */
    public MessengerOptions capacity(int transfers) {
        capacity = Checks.inRange("a messenger's capacity", transfers, 1, Integer.MAX_VALUE);
        return this;
    }

    /**
     * How many more receives, and as many more sends, writes and reads, wait for their turn when the {@link #capacity}
     * is used up, rather than fail with EAGAIN. Their timeouts run meanwhile, and they hold no registered memory. The
     * default is 0, and the most is 1,048,576.
     */
    public MessengerOptions backlog(int transfers) {
        backlog = Checks.inRange("a messenger's backlog", transfers, 0, MAX_BACKLOG);
        return this;
    }

    /** How much idle registered memory it keeps for copies. The default is 64 MiB. */
    public MessengerOptions poolSize(long bytes) {
        if (bytes < 0) {
            throw new IllegalArgumentException("a pool's size must be at least 0, not " + bytes);
        }
        poolBytes = bytes;
        return this;
    }

    /**
     * How long a receive may outlast its timeout if its message has begun to arrive, since that message would be lost.
     * The default is 5 s. A negative one never ends.
     */
    public MessengerOptions grace(Duration time) {
        graceNanos = Checks.nanos(time);
        return this;
    }
}
