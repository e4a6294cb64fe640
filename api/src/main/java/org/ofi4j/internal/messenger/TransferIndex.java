package org.ofi4j.internal.messenger;

import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.ofi4j.internal.Checks;

/**
 * The transfers that hold a place, by context and by deadline. Most end long before any deadline comes, so they are
 * sorted only once one has. The endpoint's lock guards it.
 */
final class TransferIndex {
    /** The deadline of a transfer until {@link #beginTimeouts}. */
    static final long NOT_BEGUN = TransferTable.NEVER - 1;

    private static final int MIN_SLOTS = 64;

    /** No deadline is earlier. */
    long earliestNanos = TransferTable.NEVER;

    private final TreeSet<Transfer<?>> byDeadline = new TreeSet<>(
            Comparator.<Transfer<?>>comparingLong(each -> each.deadlineNanos).thenComparingLong(each -> each.serial));
    /** The low bits of a context are its index. A context whose slot is taken is skipped. */
    private @Nullable Transfer<?>[] slots = new Transfer<?>[MIN_SLOTS];

    private int count;
    private long lastContext;
    private long lastBegunContext;
    private long lastSortedContext;

    /** Gives it a context that no other has had. */
    void add(Transfer<?> transfer) {
        if (2 * ++count > slots.length) {
            List<Transfer<?>> all = all().toList();
            slots = new Transfer<?>[2 * slots.length];
            all.forEach(each -> slots[slotOf(each.context)] = each);
        }
        do {
            transfer.context = ++lastContext;
        } while (slots[slotOf(lastContext)] != null);
        slots[slotOf(lastContext)] = transfer;
        if (transfer.deadlineNanos != NOT_BEGUN) {
            earliestNanos = Math.min(earliestNanos, transfer.deadlineNanos);
        }
    }

    /** Gives a receive the context of a spare that has just been removed. */
    void move(Transfer<?> receive, long context) {
        slots[slotOf(receive.context)] = null;
        slots[slotOf(context)] = receive;
        receive.context = context;
        sort(receive);
    }

    void remove(Transfer<?> transfer) {
        slots[slotOf(transfer.context)] = null;
        count--;
    }

    @Nullable
    Transfer<?> find(long context) {
        Transfer<?> transfer = slots[slotOf(context)];
        return transfer != null && transfer.context == context ? transfer : null;
    }

    private int slotOf(long context) {
        return (int) context & (slots.length - 1);
    }

    /** All, oldest first. It is for the rare cases, since it looks at each slot. */
    Stream<Transfer<?>> all() {
        return Arrays.stream(slots).filter(Objects::nonNull).sorted(Comparator.comparingLong(each -> each.serial));
    }

    Stream<Transfer<?>> pendingReceives() {
        return all().filter(each -> each.peer == null && !each.settled);
    }

    void beginTimeouts(long nowNanos) {
        lastBegunContext = Math.max(lastBegunContext, lastContext - slots.length);
        while (lastBegunContext < lastContext) {
            Transfer<?> transfer = slots[slotOf(++lastBegunContext)];
            if (transfer != null && transfer.deadlineNanos == NOT_BEGUN) {
                transfer.deadlineNanos = nowNanos + Checks.nanos(transfer.timeout);
                earliestNanos = Math.min(earliestNanos, transfer.deadlineNanos);
            }
        }
    }

    void sort(@Nullable Transfer<?> transfer) {
        if (transfer != null && !transfer.settled) {
            transfer.sorted = true;
            byDeadline.add(transfer);
        }
    }

    void forgetDeadline(Transfer<?> transfer) {
        if (transfer.sorted) {
            byDeadline.remove(transfer);
        }
    }

    /** The pending one whose deadline passed first, if any has. */
    @Nullable
    Transfer<?> firstExpired(long nowNanos) {
        if (nowNanos < earliestNanos) {
            return null;
        }
        lastSortedContext = Math.max(lastSortedContext, lastContext - slots.length);
        while (lastSortedContext < lastContext) {
            sort(slots[slotOf(++lastSortedContext)]);
        }
        earliestNanos = byDeadline.isEmpty() ? TransferTable.NEVER : byDeadline.first().deadlineNanos;
        return earliestNanos <= nowNanos ? byDeadline.first() : null;
    }
}
