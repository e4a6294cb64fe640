package org.ofi4j.conformance.faulty;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Consumer;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.ProviderQueue;
import org.ofi4j.spi.Request;

/** A queue whose entries pass through a fault, which may also add its own. */
final class FaultyQueue implements ProviderQueue {
    final ProviderQueue real;
    final Deque<Entry> added = new ArrayDeque<>();

    private final Fault fault;

    FaultyQueue(ProviderQueue real, Fault fault) {
        this.real = real;
        this.fault = fault;
    }

    private Consumer<Entry> through(Consumer<Entry> sink) {
        return entry -> {
            Fault.Posted posted = fault.outstanding.get(entry.token);
            if (posted != null && (!posted.request().has(Request.MULTI_RECEIVE) || entry.has(Entry.RELEASED))) {
                fault.outstanding.remove(entry.token);
            }
            fault.deliver(entry, posted == null ? null : posted.request(), sink);
        };
    }

    @Override
    public int poll(Consumer<Entry> sink, int limit) {
        fault.beforePoll();
        int given = 0;
        for (; given < limit && !added.isEmpty(); given++) {
            sink.accept(added.remove());
        }
        return given + real.poll(through(sink), limit - given);
    }

    @Override
    public boolean await(Consumer<Entry> sink, int limit, long nanos) throws InterruptedException {
        if (!added.isEmpty()) {
            poll(sink, limit);
            return false;
        }
        return fault.await(this, through(sink), limit, nanos);
    }

    @Override
    public void signal() {
        fault.signal(this);
    }

    @Override
    public void wake() {
        real.wake();
    }

    @Override
    public boolean hasDescriptor() {
        return real.hasDescriptor();
    }

    @Override
    public void close() {
        real.close();
    }
}
