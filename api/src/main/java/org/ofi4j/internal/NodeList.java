package org.ofi4j.internal;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A list whose items bring their own nodes, so that adding and removing allocate nothing and take constant time. */
public final class NodeList<T> {
    private @Nullable Node<T> first;
    private @Nullable Node<T> last;

    /** An item's place in at most one list at a time. */
    public static final class Node<T> {
        public final T item;
        private @Nullable NodeList<T> list;
        private @Nullable Node<T> previous;
        private @Nullable Node<T> next;

        public Node(T item) {
            this.item = item;
        }

        public @Nullable Node<T> next() {
            return next;
        }

        public boolean isLinked() {
            return list != null;
        }

        /** Leaves its list, if it is in one. */
        public void unlink() {
            if (list == null) {
                return;
            }
            if (previous == null) {
                list.first = next;
            } else {
                previous.next = next;
            }
            if (next == null) {
                list.last = previous;
            } else {
                next.previous = previous;
            }
            list = null;
            previous = null;
            next = null;
        }
    }

    public @Nullable Node<T> first() {
        return first;
    }

    public void add(Node<T> node) {
        assert !node.isLinked();
        node.list = this;
        node.previous = last;
        if (last == null) {
            first = node;
        } else {
            last.next = node;
        }
        last = node;
    }

    /** Adds an item that has no node yet, and returns its node. */
    public Node<T> addNew(T item) {
        Node<T> node = new Node<>(item);
        add(node);
        return node;
    }

    /** A copy, oldest first, for a walk that may change the list. */
    public List<T> toList() {
        List<T> items = new ArrayList<>();
        for (Node<T> node = first; node != null; node = node.next) {
            items.add(node.item);
        }
        return items;
    }
}
