package org.ofi4j;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import org.ofi4j.spi.Request;

/** A domain's operations in flight, by token. It makes sure that each ends once, whatever the provider reports. */
final class OperationTable {
    private static final long GENERATION = 1L << Request.SLOT_BITS;
    /** Places are reused oldest first and never fewer than this, so that a provider's late entry finds a free one. */
    private static final int SPARE = 64;

    private final Domain domain;
    private Pending[] places = {};
    /** A ring of the free places' slots, as long as {@link #places}. */
    private int[] free = {};

    private int oldestFree;
    private int freeCount;
    private int made;

    OperationTable(Domain domain) {
        this.domain = domain;
    }

    /** A free place under a new token, or null if the domain has none left. */
    @Nullable
    Pending take() {
        if (freeCount < SPARE && !addPlaces()) {
            return null;
        }
        Pending place = places[free[oldestFree]];
        oldestFree = (oldestFree + 1) & (free.length - 1);
        freeCount--;
        place.token += GENERATION;
        return place;
    }

    /** Adds new places ahead of the free ones, and returns whether any is free. */
    private boolean addPlaces() {
        while (freeCount < SPARE && made < GENERATION) {
            if (made == places.length) {
                grow();
            }
            places[made] = new Pending(made);
            oldestFree = (oldestFree - 1) & (free.length - 1);
            free[oldestFree] = made++;
            freeCount++;
        }
        return freeCount > 0;
    }

    private void grow() {
        places = Arrays.copyOf(places, Math.max(2 * made, 2 * SPARE));
        int[] larger = new int[places.length];
        for (int i = 0; i < freeCount; i++) {
            larger[i] = free[(oldestFree + i) & (free.length - 1)];
        }
        free = larger;
        oldestFree = 0;
    }

    void give(Pending place) {
        place.endpoint = null;
        place.holdsClaim = false;
        free[(oldestFree + freeCount++) & (free.length - 1)] = place.slot;
    }

    /** The outstanding operation with this token. If there is none, the stray or late entry is counted. */
    @Nullable
    Pending find(long token) {
        int slot = Request.slot(token);
        Pending place = slot < made ? places[slot] : null;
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
