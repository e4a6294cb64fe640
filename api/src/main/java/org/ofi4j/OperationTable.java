package org.ofi4j;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.Request;

/** A domain's operations in flight, by token. It makes sure that each ends once, whatever the provider reports. */
final class OperationTable {
    private static final long GENERATION = 1L << Request.SLOT_BITS;
    /** A place rests until so many others were given back, so that a provider's late entry finds it free. */
    private static final int RESTING = 64;

    private final Domain domain;
    private Pending[] places = new Pending[2 * RESTING];
    /** A ring of the resting places' slots. */
    private final int[] resting = new int[RESTING];
    /** The slots of the other free places. It is a stack, so that after a peak the same few stay in the caches. */
    private int[] free = new int[places.length];

    private int oldestResting;
    private int freeCount;
    private int made;

    OperationTable(Domain domain) {
        this.domain = domain;
        Arrays.setAll(resting, i -> make().slot);
    }

    /** A free place under a new token, or null if the domain has none left. */
    @Nullable
    Pending take() {
        if (freeCount == 0 && made == GENERATION) {
            return null;
        }
        Pending place = freeCount > 0 ? places[free[--freeCount]] : make();
        place.token += GENERATION;
        return place;
    }

    private Pending make() {
        if (made == places.length) {
            places = Arrays.copyOf(places, 2 * made);
            free = Arrays.copyOf(free, 2 * made);
        }
        places[made] = new Pending(made);
        return places[made++];
    }

    void give(Pending place) {
        place.endpoint = null;
        place.holdsClaim = false;
        free[freeCount++] = resting[oldestResting];
        resting[oldestResting] = place.slot;
        oldestResting = (oldestResting + 1) & (RESTING - 1);
    }

    /** The outstanding operation that an entry ends. If there is none, the stray or late entry is counted. */
    @Nullable
    Pending find(Entry entry) {
        long token = entry.token;
        int slot = Request.slot(token);
        Pending place = slot < made ? places[slot] : null;
        if (place != null && place.token == token && place.endpoint != null && !place.holdsClaim) {
            if (!place.stranded) {
                return place;
            }
            if (place.has(Request.PROBE)) {
                place.endpoint.keepAlive.onEnd(place, entry);
            } else {
                domain.count(Statistic.LATE_COMPLETIONS);
                place.endpoint.outstanding.noteOutcome(place, entry);
                place.endpoint.outstanding.end(place, false);
            }
        } else if (place == null || place.discardedToken != token) {
            domain.count(Statistic.DUPLICATE_COMPLETIONS);
        } else if (!place.has(Request.PROBE)) {
            domain.count(Statistic.COMPLETIONS_AFTER_CLOSE);
        }
        return null;
    }
}
