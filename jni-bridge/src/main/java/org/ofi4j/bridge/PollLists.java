package org.ofi4j.bridge;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Keeps a closed queue of EFA's for as long as libfabric may still poll it.
 *
 * <p>An endpoint makes its counters poll its queues, and each of its queues the other. Only a queue's last endpoint
 * undoes that, and only for its own counters and queues ({@code efa_base_ep.c}, {@code efa_rdm_ep_fiops.c}). The others
 * would follow a pointer to the freed queue.
 */
final class PollLists {
    private static final class Polled {
        final Set<Object> pollers = new HashSet<>();
        int endpoints;
    }

    private final Map<NativeQueue, Polled> byQueue = new HashMap<>();
    private final List<NativeQueue> kept = new ArrayList<>();

    /** An endpoint has opened with these queues, which these queues and counters poll from now on. */
    void opened(Set<NativeQueue> queues, Collection<?> pollers) {
        for (NativeQueue queue : queues) {
            Polled polled = byQueue.computeIfAbsent(queue, key -> new Polled());
            polled.pollers.addAll(pollers);
            polled.endpoints++;
        }
    }

    /** That endpoint has closed. */
    void closed(Set<NativeQueue> queues, Collection<?> pollers) {
        for (NativeQueue queue : queues) {
            Polled polled = byQueue.get(queue);
            if (polled != null && --polled.endpoints == 0) {
                polled.pollers.removeAll(pollers);
            }
        }
    }

    /** The program has closed a queue, which is freed once nothing polls it. */
    void retire(NativeQueue queue) {
        kept.add(queue);
        forget(queue);
    }

    /** A queue or a counter will not be read again. */
    void forget(Object poller) {
        byQueue.values().forEach(polled -> polled.pollers.remove(poller));
        for (NativeQueue queue : List.copyOf(kept)) {
            Polled polled = byQueue.get(queue);
            if (polled == null || polled.pollers.isEmpty()) {
                kept.remove(queue);
                byQueue.remove(queue);
                ShimResults.warnIfFailed(Shim.queueClose(queue.handle), "close a queue");
            }
        }
    }
}
