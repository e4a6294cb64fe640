package org.ofi4j.bridge;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.WaitObject;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.ProviderQueue;

/**
 * A completion queue.
 *
 * <p>One waiting thread at a time, the reader, blocks in libfabric without the lock, and the others sleep on a
 * condition. It blocks in slices, because libfabric ignores interrupts and sleeps through its own retry timers. While
 * it is inside, nobody else reads the queue, so entries keep their order. Whoever next holds the lock moves what it
 * brought to the stash.
 */
final class NativeQueue implements ProviderQueue {
    private static final int NO_READER = Integer.MIN_VALUE;
    private static final int INSIDE = Integer.MIN_VALUE + 1;
    private static final long EVICTION_PAUSE = TimeUnit.MICROSECONDS.toNanos(20);

    final long handle;

    /** The multi-receives that run as chains and report here. */
    final List<Receives.Held> chains = new ArrayList<>();

    private final NativeDomain domain;
    private final int size;
    private final boolean awaitable;

    /**
     * It is polled between naps. shm spins or hangs in a blocking read, and the tcp of 1.x crashes in one once an
     * endpoint of the queue has closed.
     */
    private final boolean naps;

    private final Condition news;
    private final Stash stash = new Stash();
    private final Records polled = new Records();
    private final Records awaited = new Records();
    private final Entry current = new Entry();

    /** NO_READER, INSIDE, or the result of a blocking read whose records are still in {@link #awaited}. */
    private volatile int reader = NO_READER;

    private boolean nudged;
    private boolean signalled;
    private long wakes;
    private boolean closed;

    NativeQueue(NativeDomain domain, int size, WaitObject waitObject) {
        this.domain = domain;
        this.size = size;
        awaitable = waitObject != WaitObject.NONE;
        Fabric fabric = domain.settings.fabric();
        naps = domain.settings.neverBlocks()
                || (domain.settings.guarded() && fabric == Fabric.TCP && !domain.library.isAtLeast(2, 0));
        news = domain.lock.newCondition();
        // libfabric signals a wait object for each entry, also if nobody ever sleeps on it.
        boolean unused = domain.settings.neverBlocks() && waitObject == WaitObject.ANY;
        long result = Shim.queueOpen(domain.handle, size, (unused ? WaitObject.NONE : waitObject).ordinal());
        if (result == -ErrorCode.ENOSYS.number() && waitObject == WaitObject.DESCRIPTOR) {
            throw new FabricException(
                    ErrorCode.ENOSYS, "a queue that shared memory feeds has no descriptor: use WaitObject.ANY");
        }
        handle = Results.check(result, "open a queue of " + size + " entries");
    }

    @Override
    public int poll(Consumer<Entry> sink, int limit) {
        domain.beforeRead();
        domain.driveChains(this);
        collect();
        int given = stash.give(sink, limit);
        if (reader == INSIDE || (given == limit && limit > 0)) {
            return given;
        }
        if (!chains.isEmpty()) {
            driveChains();
            return given + stash.give(sink, limit - given);
        }
        int asked;
        int count;
        do {
            asked = Math.min(limit - given, Records.CAPACITY);
            count = Shim.queueRead(handle, polled.address, asked);
            polled.load(count);
            for (int i = 0; i < count; i++) {
                sink.accept(polled.read(i, current));
            }
            if (count < 0 && given == 0) {
                throw Results.failure(count, "read the queue");
            }
            given += Math.max(count, 0);
        } while (count == asked && given < limit);
        return given;
    }

    /** Reads on behalf of the chains. */
    void driveChains() {
        collect();
        if (!chains.isEmpty()) {
            readAhead();
        }
    }

    /** Reads until the stash holds as much as the queue was made for, unless a thread is reading already. */
    void readAhead() {
        collect();
        boolean more = reader == NO_READER;
        while (more && stash.size() < size) {
            more = readToStash() > 0;
        }
    }

    /** Moves a batch to the stash and returns its size. There must be no reader. */
    int readToStash() {
        int count = Shim.queueRead(handle, polled.address, Records.CAPACITY);
        if (count < 0) {
            throw Results.failure(count, "read the queue");
        }
        keep(polled, count);
        return count;
    }

    /** Drops the entry that a call of the bridge's own has just caused. There must be no reader. */
    void dropNewest(long token) {
        // A batch that is not full was the last, so peers that keep sending do not prolong this.
        for (int read = Records.CAPACITY; read == Records.CAPACITY; ) {
            read = readToStash();
        }
        stash.removeNewest(token);
    }

    private void keep(Records records, int count) {
        records.load(count);
        for (int i = 0; i < count; i++) {
            Entry entry = records.read(i, stash.add(Entry.NO_TOKEN));
            for (int j = 0; j < chains.size(); j++) {
                if (chains.get(j).request.token == entry.token) {
                    chains.get(j).linkEnded(entry);
                    break;
                }
            }
        }
        if (count > 0) {
            news.signalAll();
        }
    }

    /** Reports a failure that libfabric has not seen, and returns its entry. */
    Entry fail(long token, ErrorCode error) {
        Entry entry = stash.add(token);
        entry.error = error;
        entry.providerError = -error.number();
        news.signalAll();
        nudge();
        return entry;
    }

    @Override
    public boolean await(Consumer<Entry> sink, int limit, long nanos) throws InterruptedException {
        if (!awaitable) {
            // tcp and shm crash here, which only guards=off lets them do.
            int result = domain.settings.guarded()
                    ? -ErrorCode.ENOSYS.number()
                    : Shim.queueWait(handle, awaited.address, 1, (int) Math.min(nanos / 1_000_000, 16));
            throw new FabricException(ErrorCode.of(-result), NO_WAIT_OBJECT);
        }
        long start = System.nanoTime();
        long wakesBefore = wakes;
        while (!closed && poll(sink, limit) == 0) {
            if (signalled) {
                signalled = false;
                return true;
            }
            long waited = System.nanoTime() - start;
            long left = nanos - waited;
            if (left <= 0 || wakes != wakesBefore) {
                break;
            }
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
            if (naps || reader != NO_READER) {
                news.awaitNanos(naps ? Naps.between(waited, left) : left);
            } else {
                block(Naps.slice(waited, left));
            }
        }
        return false;
    }

    private void block(int milliseconds) {
        reader = INSIDE;
        nudged = false;
        int result = 0;
        int holds = domain.unlockFully();
        try {
            result = Shim.queueWait(handle, awaited.address, Records.CAPACITY, milliseconds);
        } finally {
            reader = result;
            domain.relock(holds);
        }
        collect();
        if (result < 0) {
            throw Results.failure(result, "wait for the queue");
        }
    }

    /** Takes what a reader has brought, if it has left libfabric, and lets another thread become the reader. */
    private void collect() {
        int count = reader;
        if (count != NO_READER && count != INSIDE) {
            reader = NO_READER;
            keep(awaited, count);
            news.signalAll();
        }
    }

    /** Makes the reader, if there is one, look again soon. libfabric's signal is ours alone: a user's is a flag. */
    void nudge() {
        if (reader == INSIDE && !nudged) {
            nudged = true;
            Shim.queueSignal(handle);
        }
    }

    /** Returns once the reader has left libfabric, and its entries are in the stash. */
    void evictReader() {
        nudge();
        while (reader == INSIDE) {
            LockSupport.parkNanos(EVICTION_PAUSE);
        }
        collect();
    }

    @Override
    public void signal() {
        if (!awaitable) {
            int result = domain.settings.guarded() ? -ErrorCode.EINVAL.number() : Shim.queueSignal(handle);
            throw new FabricException(ErrorCode.of(-result), NO_WAIT_OBJECT);
        }
        signalled = true;
        news.signalAll();
        nudge();
    }

    @Override
    public void wake() {
        wakes++;
        news.signalAll();
        nudge();
    }

    @Override
    public boolean hasDescriptor() {
        return awaitable && Shim.queueHasDescriptor(handle) != 0;
    }

    @Override
    public void close() {
        domain.quiesce();
        closed = true;
        news.signalAll();
        domain.queues.remove(this);
        domain.pollLists.retire(this);
    }
}
