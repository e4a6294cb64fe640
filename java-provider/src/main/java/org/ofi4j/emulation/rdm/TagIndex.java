package org.ofi4j.emulation.rdm;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** One chain for each tag that has items. */
final class TagIndex<T> {
    private final Long2ObjectHashMap<NodeList<T>> chains = new Long2ObjectHashMap<>();
    private final ArrayDeque<NodeList<T>> free = new ArrayDeque<>();

    NodeList.@Nullable Node<T> first(long tag) {
        NodeList<T> chain = chains.get(tag);
        return chain == null ? null : chain.first();
    }

    void add(long tag, NodeList.Node<T> node) {
        NodeList<T> chain = chains.get(tag);
        if (chain == null) {
            chain = free.isEmpty() ? new NodeList<>() : free.removeLast();
            chains.put(tag, chain);
        }
        chain.add(node);
    }

    void remove(long tag, NodeList.Node<T> node) {
        node.unlink();
        if (first(tag) == null) {
            free.addLast(requireNonNull(chains.remove(tag)));
        }
    }
}
