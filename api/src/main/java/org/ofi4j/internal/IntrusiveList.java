package org.ofi4j.internal;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Items in the order in which they were added, each of which keeps its own node. Unlike a hash set, it touches only the
 * neighbours to add or remove one, so that costs the same among 100,000 as among 10.
 */
public final class IntrusiveList<T> {
    private final Node<T> head = new Node<>(null);

    /** An item and its neighbours. */
    public static final class Node<T> {
        private final @Nullable T item;
        private Node<T> previous = this;
        private Node<T> next = this;

        private Node(@Nullable T item) {
            this.item = item;
        }

        /** It may be repeated. */
        public void remove() {
            previous.next = next;
            next.previous = previous;
            previous = this;
            next = this;
        }
    }

    public Node<T> add(T item) {
        Node<T> node = new Node<>(item);
        node.previous = head.previous;
        node.next = head;
        head.previous.next = node;
        head.previous = node;
        return node;
    }

    /** A copy, oldest first. */
    public List<T> toList() {
        List<T> items = new ArrayList<>();
        for (Node<T> node = head.next; node.item != null; node = node.next) {
            items.add(node.item);
        }
        return items;
    }
}
