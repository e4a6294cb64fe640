package org.ofi4j.internal.core;

import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.ofi4j.FabricException;
import org.ofi4j.internal.Locks;

/** One holder's handle for a peer. Several may lead to one {@link PeerState}. Its endpoint's lock guards it. */
public final class PeerHandle {
    public final EndpointCore endpoint;
    public final PeerState state;
    /** The public peer. */
    public final Object facade;

    volatile boolean closed;
    /** The first failure that was found while it was open. */
    @Nullable
    PeerFailure failure;

    PeerHandle(EndpointCore endpoint, PeerState state, Function<PeerHandle, Object> facades) {
        this.endpoint = endpoint;
        this.state = state;
        facade = facades.apply(this);
    }

    /** A new future that completes when the peer is found to have failed. */
    public CompletableFuture<FabricException> whenFailed() {
        CompletableFuture<FabricException> failed = new DomainFuture<>(endpoint.domain);
        Locks.run(endpoint.lock, () -> endpoint.failures.watch(this, failed));
        return failed;
    }

    public void close() {
        Locks.run(endpoint.lock, () -> endpoint.peers.close(this));
    }

    public boolean isOpen() {
        return !closed;
    }

    @Override
    public String toString() {
        return endpoint.domain.locate(state.address);
    }
}
