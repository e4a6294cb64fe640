package org.ofi4j.emulation.rdm;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;
import org.ofi4j.internal.NodeList;

/** One list for each tag that has items. A program often repeats a tag, so the last one added needs no lookup. */
final class TagIndex<T> {
    private final Long2ObjectHashMap<NodeList<T>> others = new Long2ObjectHashMap<>();
    private final ArrayDeque<NodeList<T>> free = new ArrayDeque<>();
    private NodeList<T> last = new NodeList<>();
    private long lastTag;

    NodeList.@Nullable Node<T> first(long tag) {
        NodeList<T> list = tag == lastTag ? last : others.isEmpty() ? null : others.get(tag);
        return list == null ? null : list.first();
    }

    void add(long tag, NodeList.Node<T> node) {
        if (tag != lastTag) {
            if (last.first() == null) {
                free.addLast(last);
            } else {
                others.put(lastTag, last);
            }
            NodeList<T> list = others.remove(tag);
            last = list != null ? list : free.isEmpty() ? new NodeList<>() : free.removeLast();
            lastTag = tag;
        }
        last.add(node);
    }

    void remove(long tag, NodeList.Node<T> node) {
        boolean wasAlone = node.isAlone();
        node.unlink();
        if (wasAlone && tag != lastTag) {
            free.addLast(requireNonNull(others.remove(tag)));
        }
    }
}
