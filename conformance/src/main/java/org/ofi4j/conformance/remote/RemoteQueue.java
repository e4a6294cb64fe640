package org.ofi4j.conformance.remote;

import java.util.List;
import java.util.function.Consumer;
import org.ofi4j.FabricException;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.ProviderQueue;

/**
 * A completion queue that lives at the agent. Entries travel only under the lock, so that none can overtake a close:
 * a wait leaves them at the agent, and they are fetched afterwards.
 */
final class RemoteQueue implements ProviderQueue {
    final AgentCalls.QueueCalls calls;

    private final AgentClient client;
    private final boolean hasDescriptor;
    private long wakes;
    private boolean closed;

    RemoteQueue(AgentClient client, AgentCalls.QueueCalls calls) {
        this.client = client;
        this.calls = calls;
        hasDescriptor = calls.hasDescriptor();
    }

    @Override
    public int poll(Consumer<Entry> sink, int limit) {
        List<Entry> entries = calls.fetch(limit, true);
        entries.forEach(sink);
        return entries.size();
    }

    @Override
    public int drain(Consumer<Entry> sink, int limit) {
        try {
            return poll(sink, limit);
        } catch (FabricException e) {
            if (!client.hasEnded()) {
                throw e;
            }
            return 0;
        }
    }

    @Override
    public boolean await(Consumer<Entry> sink, int limit, long nanos) throws InterruptedException {
        boolean signalled = calls.await(limit, wakes, nanos);
        if (!signalled && !closed) {
            calls.fetch(limit, false).forEach(sink);
        }
        return signalled;
    }

    @Override
    public void signal() {
        calls.signal();
    }

    @Override
    public void wake() {
        wakes++;
        calls.wake();
    }

    @Override
    public boolean hasDescriptor() {
        return hasDescriptor;
    }

    @Override
    public void close() {
        closed = true;
        calls.close();
    }
}
