package org.ofi4j.emulation.device;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntFunction;

/**
 * Numbered objects that are used again, the last one given back first. It keeps numbers and not references, because
 * each store of a reference pays the collector's barrier.
 */
public final class Spares<T> {
    private final IntFunction<T> maker;
    private final List<T> all = new ArrayList<>();
    private int[] free = new int[0];
    private int count;

    /** None yet. The maker is given each new object's number. */
    public Spares(IntFunction<T> maker) {
        this.maker = maker;
    }

    /** One that is not in use. */
    public T take() {
        return count > 0 ? all.get(free[--count]) : make();
    }

    private T make() {
        T made = maker.apply(all.size());
        all.add(made);
        if (all.size() > free.length) {
            free = Arrays.copyOf(free, 2 * all.size());
        }
        return made;
    }

    /** Takes one back by its number. */
    public void give(int number) {
        free[count++] = number;
    }

    /** All that were ever made, in use or not. */
    public List<T> all() {
        return all;
    }
}
