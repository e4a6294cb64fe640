package org.ofi4j.emulation.rdm;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** One chain for each tag that has items. */
final class TagIndex<T> {
    private final Long2ObjectHashMap<Chain<T>> chains = new Long2ObjectHashMap<>();
    private final ArrayDeque<Chain<T>> spare = new ArrayDeque<>();

    Chain.@Nullable Node<T> first(long tag) {
        Chain<T> chain = chains.get(tag);
        return chain == null ? null : chain.first();
    }

    void add(long tag, Chain.Node<T> node) {
        Chain<T> chain = chains.get(tag);
        if (chain == null) {
            chain = spare.isEmpty() ? new Chain<>() : spare.removeLast();
            chains.put(tag, chain);
        }
        chain.add(node);
    }

    void remove(long tag, Chain.Node<T> node) {
        node.unlink();
        if (first(tag) == null) {
            spare.addLast(requireNonNull(chains.remove(tag)));
        }
    }
}
