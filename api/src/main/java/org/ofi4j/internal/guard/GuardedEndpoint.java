package org.ofi4j.internal.guard;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.ProviderEndpoint;
import org.ofi4j.spi.Request;

/** The outermost decorator of an endpoint. It records each operation, and tells the guards below of its end. */
final class GuardedEndpoint extends ForwardingEndpoint {
    private final InFlightTable operations;
    private final OpenEndpoints endpoints;
    private final long serial;
    private final InFlight.Listener[] listeners;

    GuardedEndpoint(ProviderEndpoint guards, InFlightTable operations, OpenEndpoints endpoints) {
        super(guards);
        this.operations = operations;
        this.endpoints = endpoints;
        serial = endpoints.add();
        List<InFlight.Listener> found = new ArrayList<>();
        for (ProviderEndpoint layer = guards; layer instanceof ForwardingEndpoint guard; layer = guard.next) {
            if (guard instanceof InFlight.Listener listener) {
                found.add(listener);
            }
        }
        listeners = found.toArray(InFlight.Listener[]::new);
    }

    @Override
    public boolean post(Request request) {
        boolean accepted = next.post(request);
        if (accepted) {
            operations.begin(this, request);
        }
        return accepted;
    }

    void ended(InFlight operation, @Nullable Entry entry) {
        for (InFlight.Listener listener : listeners) {
            listener.ended(operation, entry);
        }
    }

    @Override
    public void close() {
        next.close();
        operations.discard(this);
        endpoints.remove(serial);
    }
}
