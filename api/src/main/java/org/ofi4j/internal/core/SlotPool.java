package org.ofi4j.internal.core;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.ofi4j.spi.Request;

/**
 * An endpoint's slots for one direction. The free ones wait in a ring, so operations that end in their order move no
 * reference. No list links the others: the rare caller that needs them looks at all slots.
 */
public final class SlotPool {
    private static final long GENERATION = 1L << Request.SLOT_BITS;
    /** A slot rests until so many others have been used, so that a provider's late entry finds it free. */
    private static final int RESTING_SLOTS = 64;

    private static final int MIN_GROWTH_SLOTS = 16;
    /** After a peak, it gives back what it has beyond so many free slots. */
    private static final int MAX_FREE_SLOTS = 2048;

    /** All its slots, free or not, in no order. */
    public final List<OperationSlot> all = new ArrayList<>();
    /** The {@link Watchdog}'s time at the last post. */
    public long lastPostedAtNanos;

    private final EndpointCore endpoint;
    private final SlotTable table;
    private OperationSlot[] free = {};
    private int freeCount;
    private int takeAt;
    private int giveAt;
    private long serial;
    private long serialAtTrim;

    SlotPool(EndpointCore endpoint, QueueCore queue) {
        this.endpoint = endpoint;
        table = queue.slots;
    }

    /** The next free slot under a new token, or null if the domain has none left. It stays free until taken. */
    @Nullable
    OperationSlot peek() {
        if (freeCount <= RESTING_SLOTS && !tryGrow()) {
            return null;
        }
        OperationSlot slot = free[takeAt];
        assert !slot.has(OperationSlot.OUTSTANDING | OperationSlot.HOLDS_CLAIM) : "a free slot is in use";
        slot.token += GENERATION;
        return slot;
    }

    /** Takes the slot that {@link #peek()} gave. */
    void take(OperationSlot slot, long nowNanos) {
        takeAt = takeAt + 1 == free.length ? 0 : takeAt + 1;
        freeCount--;
        stamp(slot, nowNanos);
    }

    void stamp(OperationSlot slot, long nowNanos) {
        slot.serial = ++serial;
        slot.postedAtNanos = nowNanos;
        lastPostedAtNanos = nowNanos;
    }

    void giveBack(OperationSlot slot) {
        slot.flags &= Request.PROBE;
        if (free[giveAt] != slot) {
            free[giveAt] = slot;
        }
        giveAt = giveAt + 1 == free.length ? 0 : giveAt + 1;
        freeCount++;
    }

    private boolean tryGrow() {
        List<OperationSlot> next = new ArrayList<>();
        int wanted = RESTING_SLOTS - freeCount + Math.max(MIN_GROWTH_SLOTS, all.size() / 8);
        for (OperationSlot slot; next.size() < wanted && (slot = table.take()) != null; ) {
            slot.endpoint = endpoint;
            next.add(slot);
        }
        all.addAll(next);
        next.addAll(freeSlots());
        refill(next);
        return freeCount > RESTING_SLOTS;
    }

    private List<OperationSlot> freeSlots() {
        return IntStream.range(0, freeCount)
                .mapToObj(i -> free[(takeAt + i) % free.length])
                .toList();
    }

    private void refill(List<OperationSlot> slots) {
        free = slots.toArray(new OperationSlot[all.size()]);
        freeCount = slots.size();
        takeAt = 0;
        giveAt = freeCount == free.length ? 0 : freeCount;
    }

    /** Gives the queue the free slots that a peak has left over, and that no post has used since the last call. */
    void trim() {
        int unused = Math.min(freeCount, all.size() - (int) Math.min(serial - serialAtTrim, all.size()));
        serialAtTrim = serial;
        if (unused > MAX_FREE_SLOTS) {
            keepFree(freeCount - unused / 2);
        }
    }

    /** Gives the queue all free slots but the newest few. */
    void keepFree(int kept) {
        List<OperationSlot> slots = freeSlots();
        slots.subList(0, freeCount - kept).forEach(table::giveBack);
        all.removeIf(slot -> slot.endpoint == null);
        refill(slots.subList(freeCount - kept, freeCount));
    }

    /** The slots that pass a test, in the order of their posts. Each tick calls it, so it needs no stream. */
    public List<OperationSlot> oldestFirst(Predicate<OperationSlot> test) {
        List<OperationSlot> found = new ArrayList<>();
        for (int i = 0; i < all.size(); i++) {
            if (test.test(all.get(i))) {
                found.add(all.get(i));
            }
        }
        found.sort(Comparator.comparingLong(slot -> slot.serial));
        return found;
    }
}
