package org.ofi4j;

import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * An endpoint's handle for another endpoint. All callers of {@link Endpoint#peer} share one, and each caller of {@link
 * Endpoint#openPeer} has its own. Two handles name the same endpoint if their {@link #address()} is equal.
 *
 * <p>Threads: any.
 */
public final class Peer implements AutoCloseable {
    final Endpoint endpoint;
    final AddressBook.Line line;
    boolean closed;

    /** The first failure that was found while it was open. */
    @Nullable
    PeerFailure failure;

    Peer(Endpoint endpoint, AddressBook.Line line) {
        this.endpoint = endpoint;
        this.line = line;
    }

    /** Where it is. */
    public Address address() {
        return line.address;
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
        CompletableFuture<FabricException> failed = new DomainFuture<>(endpoint.domain);
        endpoint.domain.locked(() -> endpoint.failures.watch(this, failed));
        return failed;
    }

    /** Ends this handle, and no other. Operations that were posted with it go on. It may be repeated. */
    @Override
    public void close() {
        endpoint.domain.locked(() -> endpoint.peers.close(this));
    }

    boolean isOpen() {
        return !closed;
    }

    @Override
    public String toString() {
        return endpoint.domain.locate(line.address);
    }
}
