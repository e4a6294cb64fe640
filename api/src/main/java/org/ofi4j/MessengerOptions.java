package org.ofi4j;

import java.time.Duration;
import org.ofi4j.internal.Checks;

/** Choices for {@link Messenger#open(Domain, MessengerOptions)}. Threads: one at a time. */
public final class MessengerOptions {
    int capacity;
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
