package org.ofi4j.internal.guard;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.ProviderEndpoint;
import org.ofi4j.spi.Request;

/** {@link org.ofi4j.Guard#DEFER_LOCAL_CLOSE}: each transmit holds its registrations until it ends. */
final class DeferLocalClose extends ForwardingEndpoint implements InFlight.Listener {
    DeferLocalClose(ProviderEndpoint next) {
        super(next);
    }

    @Override
    public boolean post(Request request) {
        boolean accepted = next.post(request);
        if (accepted && request.segments > 0 && request.kind.isTransmit() && !request.has(Request.INJECT)) {
            // Nearly all have one segment, for which a loop costs more than its body.
            ((GuardedRegion) requireNonNull(request.regions[0])).holds++;
            for (int i = 1; i < request.segments; i++) {
                ((GuardedRegion) requireNonNull(request.regions[i])).holds++;
            }
        }
        return accepted;
    }

    @Override
    public void ended(InFlight operation, @Nullable Entry entry) {
        if (operation.segments > 0 && operation.kind.isTransmit()) {
            operation.region(0).holds--;
            for (int i = 1; i < operation.segments; i++) {
                operation.region(i).holds--;
            }
        }
    }
}
