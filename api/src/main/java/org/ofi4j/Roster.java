package org.ofi4j;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Items in the order of their coming, each of which keeps its own place. Unlike a hash set, it touches only the
 * neighbours to add or remove one, so that costs the same among 100,000 as among 10.
 */
final class Roster<T> {
    private final Place<T> head = new Place<>(null);

    /** Where an item stands. */
    static final class Place<T> {
        private final @Nullable T item;
        private Place<T> previous = this;
        private Place<T> next = this;

        private Place(@Nullable T item) {
            this.item = item;
        }

        /** It may be repeated. */
        void leave() {
            previous.next = next;
            next.previous = previous;
            previous = this;
            next = this;
        }
    }

    Place<T> add(T item) {
        Place<T> place = new Place<>(item);
        place.previous = head.previous;
        place.next = head;
        head.previous.next = place;
        head.previous = place;
        return place;
    }

    /** A copy, oldest first. */
    List<T> toList() {
        List<T> items = new ArrayList<>();
        for (Place<T> place = head.next; place.item != null; place = place.next) {
            items.add(place.item);
        }
        return items;
    }
}
