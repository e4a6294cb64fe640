package org.ofi4j.emulation.device;

import java.util.Arrays;
import java.util.List;
import java.util.function.IntFunction;

/**
 * Numbered objects that are used again, the last one given back first. It keeps numbers and not references, because
 * each store of a reference pays the collector's barrier.
 */
public final class ObjectPool<T> {
    private final IntFunction<T> maker;
    private Object[] all = {};
    private int[] free = new int[0];
    private int made;
    private int count;

    /** None yet. The maker is given each new object's number. */
    public ObjectPool(IntFunction<T> maker) {
        this.maker = maker;
    }

    /** One that is not in use. */
    @SuppressWarnings("unchecked")
    public T take() {
        return count > 0 ? (T) all[free[--count]] : make();
    }

    private T make() {
        if (made == all.length) {
            all = Arrays.copyOf(all, 2 * made + 2);
            free = Arrays.copyOf(free, all.length);
        }
        T free = maker.apply(made);
        all[made++] = free;
        return free;
    }

    /** Takes one back by its number. */
    public void give(int number) {
        free[count++] = number;
    }

    /** All that were ever made, in use or not. */
    @SuppressWarnings("unchecked")
    public List<T> all() {
        return (List<T>) Arrays.asList(all).subList(0, made);
    }
}
