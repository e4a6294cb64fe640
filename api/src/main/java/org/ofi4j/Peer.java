package org.ofi4j;

import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.ofi4j.internal.core.PeerHandle;

/**
 * An endpoint's handle for another endpoint. All callers of {@link Endpoint#peer} share one, and each caller of {@link
 * Endpoint#openPeer} has its own. Two handles name the same endpoint if their {@link #address()} is equal.
 *
 * <p>Threads: any.
 */
public final class Peer implements AutoCloseable {
    final PeerHandle core;

    Peer(PeerHandle core) {
        this.core = core;
    }

    static @Nullable Peer of(@Nullable PeerHandle core) {
        return core == null ? null : (Peer) core.facade;
    }

    static @Nullable PeerHandle coreOf(@Nullable Peer peer) {
        return peer == null ? null : peer.core;
    }

    /** Where it is. */
    public Address address() {
        return new Address(core.state.address);
    }

    /**
     * A new future that completes with the cause once the other endpoint is found closed, dead or silent. It is
     * complete at once if that has happened since this handle was opened, and is cancelled if the handle or its
     * endpoint closes first. The handle stays usable, because a silent peer may return; a new handle starts afresh.
     *
     * <p>A transmit's error shows a failure, and with {@link Feature#KEEP_ALIVE} so do the {@linkplain
     * DomainOptions#keepAlive probes} that go out while the future is pending. Both need the program to poll or await
     * one of the endpoint's queues, as a {@link Messenger} does. A peer that merely does not poll has not failed.
     *
     * <p>A failure also ends the transmits to that peer and the receives that name it, with the same error. The
     * future's stages run as those of {@link Region#whenReleased()} do.
     */
    public CompletableFuture<FabricException> whenFailed() {
        return core.whenFailed();
    }

    /** Ends this handle, and no other. Operations that were posted with it go on. It may be repeated. */
    @Override
    public void close() {
        core.close();
    }

    @Override
    public String toString() {
        return core.toString();
    }
}
