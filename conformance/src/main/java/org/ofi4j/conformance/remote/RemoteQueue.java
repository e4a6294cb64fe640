package org.ofi4j.conformance.remote;

import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.ProviderQueue;

/**
 * A completion queue that lives at the agent. Entries travel only under the lock, so that none can overtake a close:
 * a wait leaves them at the agent, and they are fetched afterwards.
 */
final class RemoteQueue implements ProviderQueue {
    final long handle;

    private final AgentClient client;
    private final ReentrantLock lock;
    private final boolean hasDescriptor;
    private long wakes;
    private int drains;
    private boolean closed;

    RemoteQueue(AgentClient client, ReentrantLock lock, long handle, boolean hasDescriptor) {
        this.client = client;
        this.lock = lock;
        this.handle = handle;
        this.hasDescriptor = hasDescriptor;
    }

    /** The API empties the queue as part of an endpoint's close, which must not fail if the agent is gone. */
    void expectDrain() {
        drains++;
    }

    @Override
    public int poll(Consumer<Entry> sink, int limit) {
        int count = fetch(sink, limit, true);
        if (count == 0 && drains > 0) {
            drains--;
        }
        return count;
    }

    private int fetch(Consumer<Entry> sink, int limit, boolean drive) {
        AgentMessage request = AgentCall.POLL.on(handle).putInt(limit).putFlag(drive);
        AgentMessage reply = drains > 0 ? client.callIfAlive(request) : client.call(request);
        if (reply == null) {
            return 0;
        }
        int count = reply.getInt();
        for (int i = 0; i < count; i++) {
            sink.accept(SpiCodec.entry(reply));
        }
        return count;
    }

    @Override
    public boolean await(Consumer<Entry> sink, int limit, long nanos) throws InterruptedException {
        boolean signalled = client.await(
                        lock, AgentCall.AWAIT_QUEUE.on(handle).putInt(limit).putLong(wakes), nanos)
                .getFlag();
        if (!signalled && !closed) {
            fetch(sink, limit, false);
        }
        return signalled;
    }

    @Override
    public void signal() {
        client.call(AgentCall.SIGNAL.on(handle));
    }

    @Override
    public void wake() {
        wakes++;
        client.callIfAlive(AgentCall.WAKE.on(handle));
    }

    @Override
    public boolean hasDescriptor() {
        return hasDescriptor;
    }

    @Override
    public void close() {
        closed = true;
        client.callIfAlive(AgentCall.CLOSE.on(handle));
    }
}
