package org.ofi4j;

import static java.util.Objects.requireNonNull;

import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.ofi4j.internal.Checks;
import org.ofi4j.internal.core.CapabilityChecks;
import org.ofi4j.internal.core.CounterCore;
import org.ofi4j.internal.core.EndpointCore;
import org.ofi4j.spi.EndpointSettings;

/** Choices for {@link Domain#endpoint(CompletionQueue, EndpointOptions)}. Threads: one at a time. */
public final class EndpointOptions {
    private static final int DEFAULT_DEPTH = 1024;
    private static final Set<OperationKind> COUNTED =
            EnumSet.of(OperationKind.SEND, OperationKind.RECEIVE, OperationKind.WRITE, OperationKind.READ);

    private final Map<OperationKind, CounterCore> counters = new EnumMap<>(OperationKind.class);

    private @Nullable CompletionQueue receiveQueue;

    private boolean deliveryComplete;
    private int transmitDepth;
    private int receiveDepth;
    private int rnrRetry = -1;
    private int multiReceiveMinimum = 8192;
    private boolean unsolicitedWriteReceive = true;
    private boolean homogeneousPeers;

    /** The defaults. */
    public EndpointOptions() {}

    /** Reports receives and peers' writes with data here, and only transmits to the endpoint's first queue. */
    public EndpointOptions receiveQueue(CompletionQueue queue) {
        receiveQueue = requireNonNull(queue, "queue");
        return this;
    }

    /**
     * Counts the given kinds, out of send, receive, write and read. An atomic counts as a read if it fetches, and
     * otherwise as a write. Each kind has at most one counter.
     */
    public EndpointOptions counter(Counter counter, OperationKind... kinds) {
        requireNonNull(counter, "counter");
        if (kinds.length == 0 || !COUNTED.containsAll(List.of(kinds))) {
            throw new IllegalArgumentException("a counter counts some of " + COUNTED + ", not " + List.of(kinds));
        }
        for (OperationKind kind : kinds) {
            counters.put(kind, counter.core);
        }
        return this;
    }

    /**
     * How many transmits may be outstanding, to one peer or to several. The default is 1024, or {@link
     * Limit#TRANSMIT_DEPTH} if that is less.
     *
     * <p>Beyond it, the endpoint keeps a reserve for peers that have few transmits outstanding, so that a stalled peer
     * holds up no other. That needs 96 places within the limit, so one peer gets at most the limit less 96.
     */
    public EndpointOptions transmitDepth(int operations) {
        transmitDepth = Checks.inRange("the transmit depth", operations, 1, Integer.MAX_VALUE);
        return this;
    }

    /** How many receives may be outstanding. The default is 1024, or {@link Limit#RECEIVE_DEPTH} if that is less. */
    public EndpointOptions receiveDepth(int operations) {
        receiveDepth = Checks.inRange("the receive depth", operations, 1, Integer.MAX_VALUE);
        return this;
    }

    /**
     * How often an EFA device retries a packet that found the receiver not ready: 0 to 6, or 7 for ever. The default is
     * 3 on {@code efa} and 7 on {@code efa-direct}.
     */
    public EndpointOptions rnrRetry(int count) {
        rnrRetry = Checks.inRange("the RNR retry count", count, 0, 7);
        return this;
    }

    /** A multi-receive buffer is released once fewer bytes than this are free. The default is 8192. */
    public EndpointOptions multiReceiveMinimum(int bytes) {
        multiReceiveMinimum = Checks.inRange("the multi-receive minimum", bytes, 1, Integer.MAX_VALUE);
        return this;
    }

    /** Makes every transmit {@link Operation#deliveryComplete() delivery-complete}. The default is false. */
    public EndpointOptions deliveryComplete(boolean on) {
        deliveryComplete = on;
        return this;
    }

    /**
     * With false, each arriving write with data uses a receive. That needs {@link Feature#SOLICITED_WRITES}, and the
     * same choice at the writer. The default is true.
     */
    public EndpointOptions unsolicitedWriteReceive(boolean on) {
        unsolicitedWriteReceive = on;
        return this;
    }

    /** Promises that all peers have the same device and software, so that RMA on {@code efa} needs no handshake. */
    public EndpointOptions homogeneousPeers(boolean on) {
        homogeneousPeers = on;
        return this;
    }

    EndpointCore.Bindings bindings(CompletionQueue queue) {
        CompletionQueue receives = Objects.requireNonNullElse(receiveQueue, queue);
        return new EndpointCore.Bindings(queue.core, receives.core, new EnumMap<>(counters), deliveryComplete);
    }

    /** These choices for a provider, with defaults filled in and checked against what it can do. */
    EndpointSettings settings(Capabilities capabilities) {
        boolean unsolicited = unsolicitedWriteReceive;
        if (!unsolicited) {
            CapabilityChecks.require(capabilities, Feature.SOLICITED_WRITES);
        }
        EndpointSettings settings = new EndpointSettings();
        settings.transmitDepth = depth(transmitDepth, Limit.TRANSMIT_DEPTH, capabilities);
        settings.receiveDepth = depth(receiveDepth, Limit.RECEIVE_DEPTH, capabilities);
        settings.rnrRetry = rnrRetry;
        settings.multiReceiveMinimum = multiReceiveMinimum;
        settings.unsolicitedWriteReceive = unsolicited;
        settings.homogeneousPeers = homogeneousPeers;
        return settings;
    }

    private static int depth(int asked, Limit limit, Capabilities capabilities) {
        CapabilityChecks.atMost(asked, limit, capabilities, ErrorCode.EINVAL);
        return asked > 0 ? asked : (int) Math.min(DEFAULT_DEPTH, capabilities.limit(limit));
    }
}
