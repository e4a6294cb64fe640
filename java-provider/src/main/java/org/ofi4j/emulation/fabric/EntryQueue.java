package org.ofi4j.emulation.fabric;

import java.util.ArrayDeque;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.emulation.device.Device;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.ProviderQueue;

/** A completion queue. It never loses an entry: when it is full, peers' writes with data are told to retry. */
public final class EntryQueue implements ProviderQueue {
    final Driver driver;
    private final int size;
    private final boolean canWait;
    private final ArrayDeque<Entry> entries = new ArrayDeque<>();
    private final ArrayDeque<Entry> spare = new ArrayDeque<>();
    private @Nullable LongConsumer observer;
    private boolean signalled;

    /** An empty queue. */
    public EntryQueue(Device device, int size, boolean canWait) {
        driver = new Driver(device);
        this.size = size;
        this.canWait = canWait;
    }

    /** Tells an observer the token of each entry, at the moment when its operation ends. */
    public void observe(LongConsumer tokens) {
        observer = tokens;
    }

    /** Appends a success, for the caller to fill in. */
    Entry add(long token) {
        Entry entry = spare.isEmpty() ? new Entry() : spare.removeLast();
        entries.addLast(entry.reset(token));
        driver.wake();
        if (observer != null) {
            observer.accept(token);
        }
        return entry;
    }

    int room() {
        return size - entries.size();
    }

    @Override
    public int poll(Consumer<Entry> sink, int limit) {
        if (limit == 0 || entries.size() < limit) {
            driver.poll();
        }
        return give(sink, limit);
    }

    private int give(Consumer<Entry> sink, int limit) {
        int given = 0;
        for (; given < limit && !entries.isEmpty(); given++) {
            Entry entry = entries.removeFirst();
            sink.accept(entry);
            spare.addLast(entry);
        }
        return given;
    }

    @Override
    public boolean await(Consumer<Entry> sink, int limit, long nanos) throws InterruptedException {
        requireWaitObject(ErrorCode.ENOSYS);
        if (nanos == 0 || signalled) {
            boolean takesSignal = poll(sink, limit) == 0 && signalled;
            signalled &= !takesSignal;
            return takesSignal;
        }
        driver.progress();
        if (entries.isEmpty()) {
            driver.sleep(nanos);
            driver.progress();
        }
        give(sink, limit);
        return false;
    }

    @Override
    public void signal() {
        requireWaitObject(ErrorCode.EINVAL);
        signalled = true;
        driver.wake();
    }

    private void requireWaitObject(ErrorCode code) {
        if (!canWait) {
            throw new FabricException(code, NO_WAIT_OBJECT);
        }
    }

    @Override
    public void wake() {
        driver.wake();
    }

    @Override
    public boolean hasDescriptor() {
        return canWait;
    }

    @Override
    public void close() {
        entries.clear();
        driver.wake();
    }
}
