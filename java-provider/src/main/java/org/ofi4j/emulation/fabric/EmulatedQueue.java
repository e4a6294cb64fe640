package org.ofi4j.emulation.fabric;

import java.util.function.Consumer;
import java.util.function.ObjLongConsumer;
import org.jspecify.annotations.Nullable;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.WaitCause;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.ProviderQueue;
import org.ofi4j.spi.QueueLock;

/** A completion queue. It never loses an entry: when it is full, peers' writes with data are told to retry. */
public class EmulatedQueue implements ProviderQueue {
    final ProgressEngine engine;
    private final int size;
    private final boolean canWait;
    /** One more than it holds, so that the entry that a sink has is not reused meanwhile. */
    private Entry[] ring = {new Entry()};

    private int head;
    private int count;
    private boolean signalled;

    public EmulatedQueue(DeviceSet devices, int size, boolean canWait) {
        engine = new ProgressEngine(devices);
        this.size = size;
        this.canWait = canWait;
    }

    @Override
    public @Nullable QueueLock ownLock() {
        return engine.ownLock(true);
    }

    /** Appends a success, for the caller to fill in. */
    protected Entry add(long token) {
        if (count == ring.length - 1) {
            grow();
        }
        if (count == 0) {
            engine.wake(); // Nobody sleeps on a queue that has entries.
        }
        return ring[(head + count++) & (ring.length - 1)].reset(token);
    }

    private void grow() {
        Entry[] larger = new Entry[2 * ring.length];
        for (int i = 0; i < larger.length; i++) {
            larger[i] = i < count ? ring[(head + i) & (ring.length - 1)] : new Entry();
        }
        ring = larger;
        head = 0;
    }

    void explain(ObjLongConsumer<WaitCause> causes) {
        for (int i = 0; i < count; i++) {
            Entry entry = ring[(head + i) & (ring.length - 1)];
            if (entry.token != Entry.NO_TOKEN) {
                causes.accept(WaitCause.OWN_POLL, entry.token);
            }
        }
    }

    int room() {
        return size - count;
    }

    @Override
    public int poll(Consumer<Entry> sink, int limit) {
        if (limit == 0 || count < limit) {
            engine.poll();
        } else {
            engine.endBurst();
        }
        return give(sink, limit);
    }

    private int give(Consumer<Entry> sink, int limit) {
        int given = 0;
        for (; given < limit && count > 0; given++) {
            Entry entry = ring[head];
            head = (head + 1) & (ring.length - 1);
            count--;
            sink.accept(entry);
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
        engine.endBurst();
        engine.progress();
        if (count == 0) {
            engine.sleep(nanos);
            engine.progress();
        }
        give(sink, limit);
        return false;
    }

    @Override
    public void signal() {
        requireWaitObject(ErrorCode.EINVAL);
        signalled = true;
        engine.wake();
    }

    private void requireWaitObject(ErrorCode code) {
        if (!canWait) {
            throw new FabricException(code, NO_WAIT_OBJECT);
        }
    }

    @Override
    public void wake() {
        engine.wake();
    }

    @Override
    public boolean hasDescriptor() {
        return canWait;
    }

    @Override
    public void close() {
        count = 0;
        engine.close();
    }
}
