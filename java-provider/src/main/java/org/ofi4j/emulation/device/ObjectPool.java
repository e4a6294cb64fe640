package org.ofi4j.emulation.device;

import java.util.Arrays;
import java.util.List;
import java.util.function.IntFunction;

/**
 * Reusable objects, each in a slot of its own; the last one given back is taken first. The free list holds slots and
 * not references, because each store of a reference pays the collector's barrier.
 */
public final class ObjectPool<T> {
    private final IntFunction<T> factory;
    private Object[] bySlot = {};
    private int[] freeSlots = {};
    private int size;
    private int freeCount;

    /** An empty pool. The factory is given each new object's slot. */
    public ObjectPool(IntFunction<T> factory) {
        this.factory = factory;
    }

    @SuppressWarnings("unchecked")
    public T take() {
        return freeCount > 0 ? (T) bySlot[freeSlots[--freeCount]] : create();
    }

    private T create() {
        if (size == bySlot.length) {
            bySlot = Arrays.copyOf(bySlot, 2 * size + 2);
            freeSlots = Arrays.copyOf(freeSlots, bySlot.length);
        }
        T created = factory.apply(size);
        bySlot[size++] = created;
        return created;
    }

    public void give(int slot) {
        assert freeCount < size;
        freeSlots[freeCount++] = slot;
    }

    int inUse() {
        return size - freeCount;
    }

    /** All that were ever made, in use or not. */
    @SuppressWarnings("unchecked")
    public List<T> all() {
        return (List<T>) Arrays.asList(bySlot).subList(0, size);
    }
}
