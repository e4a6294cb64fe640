package org.ofi4j;

import static java.util.Objects.requireNonNull;

import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.ofi4j.spi.Request;

/**
 * An endpoint's receives by their contexts, so that a cancel need not search. It is made at the first cancel, and so
 * costs other programs nothing. A bucket is a circular list through the receives themselves, oldest first.
 */
final class ReceiveIndex {
    private static final int FEWEST_BUCKETS = 16;
    private static final long GOLDEN_RATIO = 0x9E3779B97F4A7C15L;

    private final Pending receives;
    private @Nullable Pending[] buckets = {};
    private int count;

    /** Indexes the list that has this head. */
    ReceiveIndex(Pending receives) {
        this.receives = receives;
        rebuild();
    }

    /** Takes note of one that has just joined the list. */
    void add(Pending place) {
        if (++count > buckets.length) {
            rebuild();
        } else {
            link(place);
        }
    }

    void remove(Pending place) {
        count--;
        int bucket = bucketOf(place.context);
        if (buckets[bucket] == place) {
            buckets[bucket] = place.nextInBucket == place ? null : place.nextInBucket;
        }
        place.previousInBucket.nextInBucket = place.nextInBucket;
        place.nextInBucket.previousInBucket = place.previousInBucket;
    }

    /** The oldest receive with this context that a cancel could end, but for those with the given tokens. */
    @Nullable
    Pending oldest(long context, Set<Long> except) {
        Pending first = buckets[bucketOf(context)];
        for (Pending place = first; place != null; place = place.nextInBucket == first ? null : place.nextInBucket) {
            if (place.context == context
                    && place.kind == OperationKind.RECEIVE
                    && !place.has(Request.CLAIMED)
                    && !except.contains(place.token)) {
                return place;
            }
        }
        return null;
    }

    private void rebuild() {
        count = 0;
        for (Pending place = receives.next; place != receives; place = place.next) {
            count++;
        }
        buckets = new Pending[Math.max(FEWEST_BUCKETS, 2 * Integer.highestOneBit(count))];
        for (Pending place = receives.next; place != receives; place = place.next) {
            link(place);
        }
    }

    private void link(Pending place) {
        int bucket = bucketOf(place.context);
        if (buckets[bucket] == null) {
            buckets[bucket] = place;
            place.previousInBucket = place;
        }
        Pending first = requireNonNull(buckets[bucket]);
        place.previousInBucket = first.previousInBucket;
        place.nextInBucket = first;
        first.previousInBucket.nextInBucket = place;
        first.previousInBucket = place;
    }

    private int bucketOf(long context) {
        return (int) ((context * GOLDEN_RATIO) >>> Long.numberOfLeadingZeros(buckets.length - 1));
    }
}
