package org.ofi4j.internal.core;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.ofi4j.OperationKind;
import org.ofi4j.spi.Request;

/**
 * An endpoint's receives by their contexts, so that a cancel need not search. It is made at the first cancel, and so
 * costs other programs nothing. A bucket is a circular list through the receives themselves, oldest first.
 */
final class ReceiveIndex {
    private static final int MIN_BUCKETS = 16;
    private static final long GOLDEN_RATIO = 0x9E3779B97F4A7C15L;

    private final SlotPool receives;
    private @Nullable OperationSlot[] buckets = {};
    private int count;

    ReceiveIndex(SlotPool receives) {
        this.receives = receives;
        rebuild();
    }

    /** Takes note of one that has just begun. */
    void add(OperationSlot slot) {
        if (++count > buckets.length) {
            rebuild();
        } else {
            link(slot);
        }
    }

    void remove(OperationSlot slot) {
        count--;
        int bucket = bucketOf(slot.context);
        if (buckets[bucket] == slot) {
            buckets[bucket] = slot.nextInBucket == slot ? null : slot.nextInBucket;
        }
        slot.previousInBucket.nextInBucket = slot.nextInBucket;
        slot.nextInBucket.previousInBucket = slot.previousInBucket;
    }

    /** The oldest receive with this context that a cancel could end, but for those with the given tokens. */
    @Nullable
    OperationSlot oldest(long context, Set<Long> except) {
        OperationSlot first = buckets[bucketOf(context)];
        for (OperationSlot slot = first; slot != null; slot = slot.nextInBucket == first ? null : slot.nextInBucket) {
            if (slot.context == context
                    && slot.kind == OperationKind.RECEIVE
                    && !slot.has(Request.CLAIMED)
                    && !except.contains(slot.token)) {
                return slot;
            }
        }
        return null;
    }

    private void rebuild() {
        List<OperationSlot> running = receives.oldestFirst(OperationSlot::isRunning);
        count = running.size();
        buckets = new OperationSlot[Math.max(MIN_BUCKETS, 2 * Integer.highestOneBit(count))];
        running.forEach(this::link);
    }

    private void link(OperationSlot slot) {
        int bucket = bucketOf(slot.context);
        if (buckets[bucket] == null) {
            buckets[bucket] = slot;
            slot.previousInBucket = slot;
        }
        OperationSlot first = requireNonNull(buckets[bucket]);
        slot.previousInBucket = first.previousInBucket;
        slot.nextInBucket = first;
        first.previousInBucket.nextInBucket = slot;
        first.previousInBucket = slot;
    }

    private int bucketOf(long context) {
        return (int) ((context * GOLDEN_RATIO) >>> Long.numberOfLeadingZeros(buckets.length - 1));
    }
}
