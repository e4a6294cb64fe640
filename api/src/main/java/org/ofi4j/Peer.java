package org.ofi4j;

/** An endpoint's handle for another endpoint. Threads: any. */
public final class Peer implements AutoCloseable {
    final Endpoint endpoint;
    final AddressBook.Line line;

    Peer(Endpoint endpoint, AddressBook.Line line) {
        this.endpoint = endpoint;
        this.line = line;
    }

    /** Where it is. */
    public Address address() {
        return line.address;
    }

    /** Ends this handle. Operations that were posted with it go on. It may be repeated. */
    @Override
    public void close() {
        endpoint.domain.locked(() -> endpoint.peers.close(this));
    }

    boolean isOpen() {
        return line.handle == this;
    }

    @Override
    public String toString() {
        return endpoint.domain.locate(line.address);
    }
}
