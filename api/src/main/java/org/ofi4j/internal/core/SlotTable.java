package org.ofi4j.internal.core;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Statistic;
import org.ofi4j.internal.Locks;
import org.ofi4j.spi.Request;

/**
 * The slots of the operations that end in one queue, by token. It makes sure that each ends once, whatever the provider
 * reports. Providers index tables by slot number across the domain, so each queue takes its numbers there, in chunks.
 */
final class SlotTable {
    private static final long GENERATION = 1L << Request.SLOT_BITS;
    private static final int CHUNK_BITS = 8;
    private static final int CHUNK_SLOTS = 1 << CHUNK_BITS;
    private static final int MAX_CHUNKS = (int) (GENERATION / CHUNK_SLOTS);

    /** A slot rests until so many others were given back, so that a provider's late entry finds it free. */
    private static final int RESTING_SLOTS = 64;

    private static final OperationSlot[] FOREIGN = {};

    private final QueueCore queue;
    /** A ring of the resting slots' numbers. */
    private final int[] resting = new int[RESTING_SLOTS];

    /** By their numbers in the domain. Those of other queues are empty. */
    private OperationSlot[][] chunks = {};
    /** The numbers of the other free slots. It is a stack, so that after a peak the same few stay in the caches. */
    private int[] free = {};

    private int nextNumber;
    private int slotCount;
    private int freeCount;
    private int oldestResting;

    SlotTable(QueueCore queue) {
        this.queue = queue;
    }

    /** A free slot under a new token, or null if the domain has none left. */
    @Nullable
    OperationSlot take() {
        if (freeCount == 0 && !tryGrow()) {
            return null;
        }
        int number = free[--freeCount];
        OperationSlot slot = chunks[number >>> CHUNK_BITS][number & (CHUNK_SLOTS - 1)];
        assert slot.endpoint == null : "a free slot is in use";
        slot.token += GENERATION;
        return slot;
    }

    private boolean tryGrow() {
        if (nextNumber % CHUNK_SLOTS == 0 && !Locks.call(queue.domain.lock, this::tryTakeChunk)) {
            return false;
        }
        if (slotCount == 0) {
            Arrays.setAll(resting, i -> makeSlot());
        }
        if (slotCount >= free.length) {
            free = new int[2 * slotCount];
        }
        free[freeCount++] = makeSlot();
        return true;
    }

    private boolean tryTakeChunk() {
        int chunk = queue.domain.slotChunks.nextClearBit(0);
        if (chunk == MAX_CHUNKS) {
            return false;
        }
        queue.domain.slotChunks.set(chunk);
        int known = chunks.length;
        if (chunk >= known) {
            chunks = Arrays.copyOf(chunks, Math.max(chunk + 1, 2 * known));
            Arrays.fill(chunks, known, chunks.length, FOREIGN);
        }
        chunks[chunk] = new OperationSlot[CHUNK_SLOTS];
        nextNumber = chunk * CHUNK_SLOTS;
        return true;
    }

    private int makeSlot() {
        slotCount++;
        chunks[nextNumber / CHUNK_SLOTS][nextNumber % CHUNK_SLOTS] = new OperationSlot(nextNumber);
        return nextNumber++;
    }

    void giveBack(OperationSlot slot) {
        slot.endpoint = null;
        slot.holdsClaim = false;
        free[freeCount++] = resting[oldestResting];
        resting[oldestResting] = Request.slot(slot.token);
        oldestResting = (oldestResting + 1) & (RESTING_SLOTS - 1);
    }

    /** The slot whose operation an entry ends. If there is none, the stray entry is counted. */
    @Nullable
    OperationSlot find(long token) {
        int number = Request.slot(token);
        int index = number & (CHUNK_SLOTS - 1);
        OperationSlot[] chunk = number >>> CHUNK_BITS < chunks.length ? chunks[number >>> CHUNK_BITS] : FOREIGN;
        OperationSlot slot = index < chunk.length ? chunk[index] : null;
        if (slot != null && slot.token == token && slot.endpoint != null && !slot.holdsClaim) {
            return slot;
        }
        if (slot == null || slot.discardedToken != token) {
            queue.count(Statistic.DUPLICATE_COMPLETIONS);
        } else if (!slot.has(Request.PROBE)) {
            queue.count(Statistic.COMPLETIONS_AFTER_CLOSE);
        }
        return null;
    }

    /** Gives the numbers back. The caller holds the domain's lock. */
    void close() {
        assert slotCount == 0 || freeCount + RESTING_SLOTS == slotCount : "a closed queue has operations";
        for (int chunk = 0; chunk < chunks.length; chunk++) {
            if (chunks[chunk] != FOREIGN) {
                queue.domain.slotChunks.clear(chunk);
            }
        }
    }
}
