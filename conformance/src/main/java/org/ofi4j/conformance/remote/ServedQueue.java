package org.ofi4j.conformance.remote;

import java.util.ArrayDeque;
import java.util.Deque;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.ProviderQueue;

/** A provider's queue at the agent, with the entries that a wait has taken and the client has yet to fetch. */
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
    void poll(int limit, boolean drive, AgentMessage reply) {
        int wanted = Math.min(limit, SpiCodec.MAX_ENTRIES);
        int count = Math.min(wanted, taken.size());
        if (drive) {
            int before = taken.size();
            provider.poll(this::take, wanted - count);
            count += taken.size() - before;
        }
        reply.putInt(count);
        for (int i = 0; i < count; i++) {
            SpiCodec.put(reply, taken.remove());
        }
    }

    /** Waits, unless there are entries or a wake has overtaken this call on another connection. */
    boolean await(int limit, long wakesKnownToClient, long nanos) throws InterruptedException {
        return taken.isEmpty()
                && wakesKnownToClient == wakes
                && provider.await(this::take, Math.min(limit, SpiCodec.MAX_ENTRIES), nanos);
    }

    void wake() {
        wakes++;
        provider.wake();
    }
}
