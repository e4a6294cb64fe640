package org.ofi4j.conformance.remote;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.stream.Stream;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.ProviderQueue;

/** A provider's queue at the agent, with the entries that a wait has taken and the client has yet to fetch. */
final class ServedQueue implements AgentCalls.QueueCalls {
    private static final int MAX_ENTRIES_PER_REPLY = 4096;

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
    @Override
    public List<Entry> fetch(int limit, boolean drive) {
        int wanted = Math.min(limit, MAX_ENTRIES_PER_REPLY);
        int count = Math.min(wanted, taken.size());
        if (drive) {
            int before = taken.size();
            provider.poll(this::take, wanted - count);
            count += taken.size() - before;
        }
        return Stream.generate(taken::remove).limit(count).toList();
    }

    /** Waits, unless there are entries or a wake has overtaken this call on another connection. */
    @Override
    public boolean await(int limit, long wakesKnownToClient, long nanos) throws InterruptedException {
        return taken.isEmpty()
                && wakesKnownToClient == wakes
                && provider.await(this::take, Math.min(limit, MAX_ENTRIES_PER_REPLY), nanos);
    }

    @Override
    public void wake() {
        wakes++;
        provider.wake();
    }

    @Override
    public void signal() {
        provider.signal();
    }

    @Override
    public boolean hasDescriptor() {
        return provider.hasDescriptor();
    }

    @Override
    public void close() {
        provider.close();
    }
}
