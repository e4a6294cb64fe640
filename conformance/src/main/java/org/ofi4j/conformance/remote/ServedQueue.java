package org.ofi4j.conformance.remote;

import java.util.ArrayDeque;
import java.util.Deque;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.ProviderQueue;

/** A provider's queue at the agent, with the entries that a wait has taken and the driver has yet to fetch. */
final class ServedQueue {
    final ProviderQueue provider;

    private final Deque<Entry> taken = new ArrayDeque<>();
    private long wakes;

    ServedQueue(ProviderQueue provider) {
        this.provider = provider;
    }

    private void take(Entry entry) {
        taken.add(new Entry().copyFrom(entry));
    }

    /** Replies with up to {@code limit} entries. If the provider gives more than it was asked for, so does this. */
    void poll(int limit, boolean drive, Message reply) {
        int wanted = Math.min(limit, Codec.MOST_ENTRIES);
        int count = Math.min(wanted, taken.size());
        if (drive) {
            int before = taken.size();
            provider.poll(this::take, wanted - count);
            count += taken.size() - before;
        }
        reply.putInt(count);
        for (int i = 0; i < count; i++) {
            Codec.put(reply, taken.remove());
        }
    }

    /** Waits, unless there are entries or a wake has overtaken this call on another connection. */
    boolean await(int limit, long wakesKnownToDriver, long nanos) throws InterruptedException {
        return taken.isEmpty()
                && wakesKnownToDriver == wakes
                && provider.await(this::take, Math.min(limit, Codec.MOST_ENTRIES), nanos);
    }

    void wake() {
        wakes++;
        provider.wake();
    }
}
