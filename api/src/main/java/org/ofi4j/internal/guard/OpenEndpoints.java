package org.ofi4j.internal.guard;

import java.util.TreeSet;
import org.ofi4j.spi.ProviderEndpoint;
import org.ofi4j.spi.Request;

/**
 * The serial numbers of a domain's open endpoints, by which a closed region knows whether a peer can still reach it.
 */
final class OpenEndpoints {
    private final TreeSet<Long> serials = new TreeSet<>();
    private long newest;

    /** Decorates an endpoint, so that it counts until its close. */
    ProviderEndpoint add(ProviderEndpoint endpoint) {
        long serial = ++newest;
        serials.add(serial);
        return new ForwardingEndpoint(endpoint) {
            @Override
            public boolean post(Request request) {
                return next.post(request);
            }

            @Override
            public void close() {
                next.close();
                serials.remove(serial);
            }
        };
    }

    long newest() {
        return newest;
    }

    boolean hasAnyUpTo(long serial) {
        return !serials.isEmpty() && serials.first() <= serial;
    }
}
