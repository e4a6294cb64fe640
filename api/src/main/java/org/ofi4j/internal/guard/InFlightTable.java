package org.ofi4j.internal.guard;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.Request;

/** A domain's operations in flight, by slot. It tells each one's endpoint of its end, once. */
final class InFlightTable {
    private InFlight[] bySlot = {};

    void begin(GuardedEndpoint endpoint, Request request) {
        int slot = Request.slot(request.token);
        if (slot >= bySlot.length) {
            grow(slot);
        }
        bySlot[slot].begin(endpoint, request);
    }

    private void grow(int slot) {
        int known = bySlot.length;
        bySlot = Arrays.copyOf(bySlot, Math.max(slot + 1, known + known / 2));
        for (int i = known; i < bySlot.length; i++) {
            bySlot[i] = new InFlight();
        }
    }

    /** The operation with this token, which the API knows to be outstanding. */
    InFlight get(long token) {
        return bySlot[Request.slot(token)];
    }

    /** Notes an entry. A stray or repeated one ends nothing. */
    void observe(Entry entry) {
        int slot = Request.slot(entry.token);
        if (entry.token == Entry.NO_TOKEN || slot >= bySlot.length) {
            return;
        }
        InFlight operation = bySlot[slot];
        if (operation.token == entry.token
                && ((operation.flags & Request.MULTI_RECEIVE) == 0 || entry.has(Entry.RELEASED))) {
            operation.token = Entry.NO_TOKEN;
            requireNonNull(operation.endpoint).ended(operation, entry);
        }
    }

    /** Ends the operations of an endpoint that has closed, and lets go of it. */
    void discard(GuardedEndpoint endpoint) {
        for (InFlight operation : bySlot) {
            if (endpoint.equals(operation.endpoint)) {
                operation.endpoint = null;
                if (operation.token != Entry.NO_TOKEN) {
                    operation.token = Entry.NO_TOKEN;
                    endpoint.ended(operation, null);
                }
            }
        }
    }
}
