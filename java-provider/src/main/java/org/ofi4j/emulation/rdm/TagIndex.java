package org.ofi4j.emulation.rdm;

import java.util.Arrays;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;
import org.ofi4j.internal.NodeList;

/** Items by their tags. A bucket is a list through the items themselves, oldest first, which several tags may share. */
final class TagIndex<T> {
    private static final int MIN_BUCKETS = 2;
    private static final long GOLDEN_RATIO = 0x9E3779B97F4A7C15L;

    private final ToLongFunction<T> tagOf;
    private NodeList<T>[] buckets = newBuckets(MIN_BUCKETS);
    private int count;

    TagIndex(ToLongFunction<T> tagOf) {
        this.tagOf = tagOf;
    }

    /** The start of a list that has all items with this tag, and may have others. */
    NodeList.@Nullable Node<T> first(long tag) {
        return count == 0 ? null : bucketOf(tag).first();
    }

    void add(long tag, NodeList.Node<T> node) {
        if (++count > buckets.length) {
            grow();
        }
        bucketOf(tag).add(node);
    }

    void remove(NodeList.Node<T> node) {
        assert node.isLinked();
        count--;
        node.unlink();
    }

    private NodeList<T> bucketOf(long tag) {
        NodeList<T>[] all = buckets;
        return all[
                (int) (((tag ^ (tag >>> Integer.SIZE)) * GOLDEN_RATIO) >>> Long.numberOfLeadingZeros(all.length - 1))];
    }

    private void grow() {
        NodeList<T>[] old = buckets;
        buckets = newBuckets(2 * old.length);
        for (NodeList<T> bucket : old) {
            for (NodeList.Node<T> node = bucket.first(); node != null; node = bucket.first()) {
                node.unlink();
                bucketOf(tagOf.applyAsLong(node.item)).add(node);
            }
        }
    }

    @SuppressWarnings("unchecked")
    private static <T> NodeList<T>[] newBuckets(int count) {
        NodeList<T>[] made = (NodeList<T>[]) new NodeList<?>[count];
        Arrays.setAll(made, index -> new NodeList<>());
        return made;
    }
}
