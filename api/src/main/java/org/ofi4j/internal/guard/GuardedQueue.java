package org.ofi4j.internal.guard;

import static java.util.Objects.requireNonNull;

import java.lang.ref.WeakReference;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.ofi4j.ErrorCode;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.ProviderQueue;

/** A queue that shows each entry to the guards first, and that takes the failures which a guard reports itself. */
final class GuardedQueue implements ProviderQueue {
    final ProviderQueue next;

    private final InFlightTable operations;
    /** One for each sink, since waiting threads use theirs side by side. The API reuses a few sinks. */
    private final List<Observer> observers = new ArrayList<>();

    private final ArrayDeque<Entry> failures = new ArrayDeque<>();
    private @Nullable Observer lastUsed;
    private @Nullable Entry ownEntry;

    /** A sink leads to the API's domain, which must stay collectable when a program drops it. */
    private record Observer(InFlightTable operations, WeakReference<Consumer<Entry>> sink) implements Consumer<Entry> {
        @Override
        public void accept(Entry entry) {
            operations.observe(entry);
            requireNonNull(sink.get()).accept(entry);
        }
    }

    GuardedQueue(ProviderQueue next, InFlightTable operations) {
        this.next = next;
        this.operations = operations;
    }

    /** Ends an accepted operation that the provider has not seen. */
    void fail(long token, ErrorCode error, int providerError) {
        Entry entry = new Entry().reset(token);
        entry.error = error;
        entry.providerError = providerError;
        failures.addLast(entry);
        next.wake();
    }

    /** Whether the entry that is being observed came from {@link #fail}. */
    boolean isOwn(Entry entry) {
        return entry.equals(ownEntry);
    }

    @Override
    public int poll(Consumer<Entry> sink, int limit) {
        Observer observer = observerOf(sink);
        int given = giveFailures(observer, limit);
        return given + next.poll(observer, limit - given);
    }

    @Override
    public int drain(Consumer<Entry> sink, int limit) {
        Observer observer = observerOf(sink);
        int given = giveFailures(observer, limit);
        return given + next.drain(observer, limit - given);
    }

    @Override
    public boolean await(Consumer<Entry> sink, int limit, long nanos) throws InterruptedException {
        Observer observer = observerOf(sink);
        return giveFailures(observer, limit) == 0 && next.await(observer, limit, nanos);
    }

    private int giveFailures(Observer observer, int limit) {
        return failures.isEmpty() ? 0 : giveEach(observer, limit);
    }

    private int giveEach(Observer observer, int limit) {
        int given = 0;
        for (; given < limit && !failures.isEmpty(); given++) {
            ownEntry = failures.removeFirst();
            observer.accept(ownEntry);
        }
        return given;
    }

    @SuppressWarnings("ReferenceEquality")
    private Observer observerOf(Consumer<Entry> sink) {
        Observer last = lastUsed;
        if (last == null || last.sink.get() != sink) {
            last = find(sink);
            lastUsed = last;
        }
        return last;
    }

    private Observer find(Consumer<Entry> sink) {
        for (int i = 0; ; i++) {
            if (i == observers.size()) {
                observers.add(new Observer(operations, new WeakReference<>(sink)));
            }
            if (observers.get(i).sink.refersTo(sink)) {
                return observers.get(i);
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
