package org.ofi4j.emulation.device;

import static java.util.Objects.requireNonNull;

import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A growing queue of work requests, which a device can shuffle near either end. */
final class WorkQueue {
    private @Nullable WorkRequest[] items = new WorkRequest[2];
    private int head;
    private int size;

    int size() {
        return size;
    }

    WorkRequest get(int index) {
        return requireNonNull(items[slot(index)]);
    }

    void forEach(Consumer<WorkRequest> action) {
        for (int i = 0; i < size; i++) {
            action.accept(get(i));
        }
    }

    void addLast(WorkRequest work) {
        if (size == items.length) {
            @Nullable WorkRequest[] larger = new WorkRequest[2 * size];
            for (int i = 0; i < size; i++) {
                larger[i] = get(i);
            }
            items = larger;
            head = 0;
        }
        items[slot(size++)] = work;
    }

    void addFirst(WorkRequest work) {
        addLast(work);
        items[slot(size - 1)] = null;
        head = slot(-1);
        items[head] = work;
    }

    WorkRequest removeFirst() {
        WorkRequest work = get(0);
        items[head] = null;
        head = slot(1);
        size--;
        return work;
    }

    void swap(int one, int other) {
        WorkRequest moved = get(one);
        items[slot(one)] = get(other);
        items[slot(other)] = moved;
    }

    private int slot(int index) {
        return (head + index) & (items.length - 1);
    }
}
