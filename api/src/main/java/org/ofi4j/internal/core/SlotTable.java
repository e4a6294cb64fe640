package org.ofi4j.internal.core;

import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Statistic;
import org.ofi4j.internal.Locks;
import org.ofi4j.spi.Request;

/**
 * The slots of the operations that end in one queue, by token. It makes sure that each ends once, whatever the provider
 * reports. Providers index tables by slot number across the domain, so each queue takes its numbers there, in chunks.
 */
final class SlotTable {
    private static final int CHUNK_SLOTS = 64;
    private static final int MAX_CHUNKS = (1 << Request.SLOT_BITS) / CHUNK_SLOTS;

    private final QueueCore queue;
    private final BitSet chunks = new BitSet();
    /** The slots that no {@link SlotPool} has, in the order in which they came back. */
    private final ArrayDeque<OperationSlot> spare = new ArrayDeque<>();
    /** The domain's slots, as they were when this table last grew. */
    private @Nullable OperationSlot[] byNumber = {};

    SlotTable(QueueCore queue) {
        this.queue = queue;
    }

    /** A slot for a pool, or null if the domain has none left. */
    @Nullable
    OperationSlot take() {
        if (spare.isEmpty()) {
            Locks.run(queue.domain.lock, () -> addChunk(queue.domain));
        }
        return spare.pollFirst();
    }

    private void addChunk(DomainCore domain) {
        int chunk = domain.slotChunks.nextClearBit(0);
        if (chunk < MAX_CHUNKS) {
            int first = chunk * CHUNK_SLOTS;
            if (first == domain.slots.length) {
                domain.slots = Arrays.copyOf(domain.slots, Math.max(CHUNK_SLOTS, 2 * first));
            }
            byNumber = domain.slots;
            for (int number = first; number < first + CHUNK_SLOTS; number++) {
                spare.addLast(new OperationSlot(this, number));
                byNumber[number] = spare.getLast();
            }
            domain.slotChunks.set(chunk);
            chunks.set(chunk);
        }
    }

    void giveBack(OperationSlot slot) {
        slot.endpoint = null;
        slot.peer = null;
        spare.addLast(slot);
    }

    /** The slot of the outstanding operation that has a token, or null. */
    @Nullable
    OperationSlot find(long token) {
        OperationSlot slot = at(token);
        return slot != null && slot.token == token && slot.has(OperationSlot.OUTSTANDING) ? slot : null;
    }

    private @Nullable OperationSlot at(long token) {
        int number = Request.slot(token);
        OperationSlot slot = number < byNumber.length ? byNumber[number] : null;
        return slot != null && slot.table == this ? slot : null;
    }

    /** Counts an entry whose token is no outstanding operation's. */
    void countStray(long token) {
        OperationSlot slot = at(token);
        if (slot == null || slot.discardedToken != token) {
            queue.count(Statistic.DUPLICATE_COMPLETIONS);
        } else if (!slot.has(Request.PROBE)) {
            queue.count(Statistic.COMPLETIONS_AFTER_CLOSE);
        }
    }

    /** Gives the numbers back. The caller holds the domain's lock. */
    void close() {
        assert spare.size() == chunks.cardinality() * CHUNK_SLOTS : "a closed queue has operations";
        spare.forEach(slot -> queue.domain.slots[Request.slot(slot.token)] = null);
        queue.domain.slotChunks.andNot(chunks);
    }
}
