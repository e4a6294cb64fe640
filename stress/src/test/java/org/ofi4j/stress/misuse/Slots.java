package org.ofi4j.stress.misuse;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;

/** The few objects of one kind that all threads fight over. Threads: any. */
final class Slots<T> {
    private final AtomicReferenceArray<T> current;
    private final List<T> all = new CopyOnWriteArrayList<>();

    Slots(int count, Supplier<T> maker) {
        current = new AtomicReferenceArray<>(count);
        for (int i = 0; i < count; i++) {
            all.add(maker.get());
            current.set(i, all.get(i));
        }
    }

    /** Mostly a current one, and sometimes one that was replaced, and so is closed or forgotten. */
    T pick(RandomGenerator random) {
        return random.nextInt(50) == 0
                ? all.get(random.nextInt(all.size()))
                : current.get(random.nextInt(current.length()));
    }

    /** Puts a new one in some slot, and returns the one that was there. */
    T replace(RandomGenerator random, T fresh) {
        all.add(fresh);
        return current.getAndSet(random.nextInt(current.length()), fresh);
    }

    void renew(Predicate<T> spent, Supplier<T> maker) {
        for (int i = 0; i < current.length(); i++) {
            if (spent.test(current.get(i))) {
                T fresh = maker.get();
                all.add(fresh);
                current.set(i, fresh);
            }
        }
    }

    List<T> current() {
        return IntStream.range(0, current.length()).mapToObj(current::get).toList();
    }

    List<T> all() {
        return all;
    }
}
