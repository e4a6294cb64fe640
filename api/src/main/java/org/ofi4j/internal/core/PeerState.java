package org.ofi4j.internal.core;

import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** All that an endpoint knows of one address that it has given to the provider. The endpoint's lock guards it. */
public final class PeerState {
    public final FabricAddress address;
    /** The sends, writes and reads to it that hold a place in the endpoint's messenger, if that has one. */
    public int messengerTransmits;

    final int index;
    /** Its transmits, the receives that name it, and its probe. */
    int operations;

    int receives;
    int probes;
    /** Those of its transmits that the API has failed, and that the provider still holds. */
    int abandoned;

    /** The transmits that have succeeded, and the messages that have come from it. */
    long activityCount;

    /**
     * The earliest time of posting among the transmits that have advanced since {@link TransmitDeadlines} last looked.
     */
    long advancedPostAtNanos = TransmitDeadlines.NONE;
    /** The length of its running transmits at that look. */
    long outstandingBytes;

    /* What the KeepAlive knows from the last round that considered it. */
    long roundAtNanos;
    long activityAtRound;
    boolean chosen;

    /* What TransmitTimeouts knows of the transmits that found no room since the last one was accepted. */
    boolean refusing;
    boolean listed;
    public long firstRefusedAtNanos;
    public long lastRefusedAtNanos;
    long refusalSeenAtNanos;

    @Nullable
    PeerFailure refusalFailure;

    /** What names it as a sender: the shared handle, or else the oldest open one. It is null if none is open. */
    @Nullable
    PeerHandle handle;

    @Nullable
    PeerHandle shared;
    /** The open handles that have one holder each, oldest first. */
    final Set<PeerHandle> unshared = new LinkedHashSet<>();

    PeerState(FabricAddress address, int index) {
        this.address = address;
        this.index = index;
    }

    /** Its transmits, abandoned ones included. */
    int transmits() {
        return operations - receives - probes;
    }

    void forEachHandle(Consumer<PeerHandle> action) {
        if (shared != null) {
            action.accept(shared);
        }
        unshared.forEach(action);
    }

    void chooseHandle() {
        handle = shared != null || unshared.isEmpty()
                ? shared
                : unshared.iterator().next();
    }
}
