package org.ofi4j;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.ofi4j.spi.Request;

/** A domain's operations in flight, by token. It makes sure that each ends once, whatever the provider reports. */
final class OperationTable {
    private static final long GENERATION = 1L << Request.SLOT_BITS;
    /** Places are reused oldest first and never fewer than this, so that a provider's late entry finds a free one. */
    private static final int SPARE = 64;

    private final Domain domain;
    private final List<Pending> places = new ArrayList<>();
    private final ArrayDeque<Pending> free = new ArrayDeque<>();

    OperationTable(Domain domain) {
        this.domain = domain;
    }

    /** A free place under a new token, or null if the domain has none left. */
    @Nullable
    Pending take() {
        while (free.size() < SPARE && places.size() < GENERATION) {
            Pending place = new Pending(places.size());
            places.add(place);
            free.addFirst(place);
        }
        Pending place = free.pollFirst();
        if (place != null) {
            place.token += GENERATION;
        }
        return place;
    }

    void give(Pending place) {
        place.endpoint = null;
        place.holdsClaim = false;
        free.addLast(place);
    }

    /** The outstanding operation with this token. If there is none, the stray or late entry is counted. */
    @Nullable
    Pending find(long token) {
        int slot = Request.slot(token);
        Pending place = slot < places.size() ? places.get(slot) : null;
        if (place != null && place.token == token && place.endpoint != null && !place.holdsClaim) {
            if (!place.stranded) {
                return place;
            }
            domain.count(Statistic.LATE_COMPLETIONS);
            place.endpoint.outstanding.end(place, false);
            return null;
        }
        boolean discarded = place != null && place.discardedToken == token;
        domain.count(discarded ? Statistic.COMPLETIONS_AFTER_CLOSE : Statistic.DUPLICATE_COMPLETIONS);
        return null;
    }
}
