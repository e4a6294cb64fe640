package org.ofi4j.internal.guard;

import static java.util.Objects.requireNonNull;

import java.lang.ref.WeakReference;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.ofi4j.ErrorCode;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.ProviderQueue;

/** A queue that shows each entry to the guards first, and that takes the failures which a guard reports itself. */
final class GuardedQueue implements ProviderQueue {
    final ProviderQueue next;

    /** The guards that look at each entry. */
    final List<Consumer<Entry>> observers = new ArrayList<>();

    /** One for each sink, since waiting threads use theirs side by side. The API reuses a few sinks. */
    private final List<Relay> relays = new ArrayList<>();

    private final ArrayDeque<Entry> failures = new ArrayDeque<>();

    /** A sink leads to the API's domain, which must stay collectable when a program drops it. */
    private record Relay(List<Consumer<Entry>> observers, WeakReference<Consumer<Entry>> sink)
            implements Consumer<Entry> {
        @Override
        public void accept(Entry entry) {
            for (int i = 0; i < observers.size(); i++) {
                observers.get(i).accept(entry);
            }
            requireNonNull(sink.get()).accept(entry);
        }
    }

    GuardedQueue(ProviderQueue next) {
        this.next = next;
    }

    /** Ends an accepted operation that the provider has not seen. */
    void fail(long token, ErrorCode error, int providerError) {
        Entry entry = new Entry().reset(token);
        entry.error = error;
        entry.providerError = providerError;
        failures.addLast(entry);
        next.wake();
    }

    @Override
    public int poll(Consumer<Entry> sink, int limit) {
        int given = giveFailures(sink, limit);
        return given + next.poll(observed(sink), limit - given);
    }

    @Override
    public int drain(Consumer<Entry> sink, int limit) {
        int given = giveFailures(sink, limit);
        return given + next.drain(observed(sink), limit - given);
    }

    @Override
    public boolean await(Consumer<Entry> sink, int limit, long nanos) throws InterruptedException {
        return giveFailures(sink, limit) == 0 && next.await(observed(sink), limit, nanos);
    }

    private int giveFailures(Consumer<Entry> sink, int limit) {
        int given = 0;
        for (; given < limit && !failures.isEmpty(); given++) {
            sink.accept(failures.removeFirst());
        }
        return given;
    }

    private Consumer<Entry> observed(Consumer<Entry> sink) {
        for (int i = 0; ; i++) {
            if (i == relays.size()) {
                relays.add(new Relay(observers, new WeakReference<>(sink)));
            }
            if (relays.get(i).sink.refersTo(sink)) {
                return relays.get(i);
            }
        }
    }

    @Override
    public void signal() {
        next.signal();
    }

    @Override
    public void wake() {
        next.wake();
    }

    @Override
    public boolean hasDescriptor() {
        return next.hasDescriptor();
    }

    @Override
    public void close() {
        next.close();
    }
}
