package org.ofi4j.internal.guard;

import org.ofi4j.spi.ProviderEndpoint;
import org.ofi4j.spi.Request;

/**
 * {@link org.ofi4j.Guard#DEFER_ADDRESS_REMOVAL}: an address stays until the endpoint closes. Inserting it again gives
 * the index that it has.
 */
final class DeferAddressRemoval extends ForwardingEndpoint {
    DeferAddressRemoval(ProviderEndpoint next) {
        super(next);
    }

    @Override
    public boolean post(Request request) {
        return next.post(request);
    }

    @Override
    public void remove(int index) {
        // A removal drops efa's operations and restarts its message ids, and unmaps the memory of shm's next command.
    }
}
