package org.ofi4j.bridge;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.ofi4j.internal.guard.ForwardingEndpoint;
import org.ofi4j.spi.ProviderEndpoint;
import org.ofi4j.spi.Request;

/**
 * For {@link Quirk#REMOVAL_HITS_NEWER_PEER} on efa-direct. An address stays while a later one has the same host and
 * queue pair, as a restarted peer's may.
 */
final class RemoveNewestFirst extends ForwardingEndpoint {
    private static final int QUEUE_PAIR_END = 18;

    private final Map<Integer, ByteBuffer> queuePairs = new HashMap<>();
    private final Map<ByteBuffer, ArrayDeque<Integer>> indexes = new HashMap<>();
    private final Set<Integer> unwanted = new HashSet<>();

    RemoveNewestFirst(ProviderEndpoint next) {
        super(next);
    }

    @Override
    public boolean post(Request request) {
        return next.post(request);
    }

    @Override
    public int insert(byte[] address) {
        int index = next.insert(address);
        ByteBuffer queuePair = ByteBuffer.wrap(Arrays.copyOf(address, QUEUE_PAIR_END));
        unwanted.remove(index);
        if (queuePairs.put(index, queuePair) == null) {
            indexes.computeIfAbsent(queuePair, key -> new ArrayDeque<>()).addLast(index);
        }
        return index;
    }

    @Override
    public void remove(int index) {
        unwanted.add(index);
        indexes.computeIfPresent(queuePairs.get(index), (queuePair, oldestFirst) -> {
            while (!oldestFirst.isEmpty() && unwanted.remove(oldestFirst.getLast())) {
                queuePairs.remove(oldestFirst.getLast());
                next.remove(oldestFirst.removeLast());
            }
            return oldestFirst.isEmpty() ? null : oldestFirst;
        });
    }
}
