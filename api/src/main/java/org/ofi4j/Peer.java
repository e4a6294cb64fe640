package org.ofi4j;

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

    Peer(Endpoint endpoint, AddressBook.Line line) {
        this.endpoint = endpoint;
        this.line = line;
    }

    /** Where it is. */
    public Address address() {
        return line.address;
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
