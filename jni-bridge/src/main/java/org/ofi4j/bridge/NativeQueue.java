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

/**
 * One of libfabric's completion queues. See {@link QueueGroup}.
 *
 * <p>One waiting thread at a time, the reader, blocks in libfabric without the lock, and the others sleep on a
 * condition. It blocks in slices, because libfabric ignores interrupts and sleeps through its own retry timers. While
 * it is inside, nobody else reads the queue, so entries keep their order. Whoever next holds the lock moves what it
 * brought to the stash.
 */
final class NativeQueue {
    private static final int NO_READER = Integer.MIN_VALUE;
    private static final int INSIDE = Integer.MIN_VALUE + 1;
    private static final int MAX_STASHED_ENTRIES = 1 << 20;
    private static final long EVICTION_PAUSE = TimeUnit.MICROSECONDS.toNanos(20);

    final long handle;

    /** The multi-receives that run as chains and report here. */
    final List<Receives.Held> chains = new ArrayList<>();

    /** Whether a wait may block in libfabric. */
    final boolean canBlock;

    /** The entries that no endpoint has reserved. */
    int unreservedEntries;

    private final NativeDomain domain;
    private final int size;
    private final Condition news;
    private final Stash stash = new Stash();
    private final Records polled = new Records();
    private final Records awaited = new Records();
    private final Entry current = new Entry();

    /** NO_READER, INSIDE, or the result of a blocking read whose records are still in {@link #awaited}. */
    private volatile int reader = NO_READER;

    /** A read has found no more entries since {@link #wasEmptied()} last asked. */
    private volatile boolean emptied;

    private boolean nudged;

    /** Whether it has had to drop the entries of peers' writes. */
    boolean overrun;

    NativeQueue(NativeDomain domain, int size, WaitObject waitObject, Condition news) {
        this.domain = domain;
        this.size = size;
        this.news = news;
        if (waitObject == WaitObject.DESCRIPTOR && domain.settings.needsOwnLibrary()) {
            throw new FabricException(
                    ErrorCode.ENOSYS, "a queue that shared memory feeds has no descriptor: use WaitObject.ANY");
        }
        // libfabric signals a wait object for each entry, also if nobody ever sleeps on it.
        boolean polled = domain.has(Quirk.NO_WAIT_OBJECT)
                || (domain.has(Quirk.UNSAFE_BLOCKING_READ) && domain.settings.guarded());
        WaitObject asked = polled ? WaitObject.NONE : waitObject;
        long result = Shim.queueOpen(domain.handle, size, asked.ordinal());
        if (result < 0 && asked != WaitObject.NONE) { // An old driver, or a build on an old rdma-core, has none either.
            asked = WaitObject.NONE;
            result = Shim.queueOpen(domain.handle, size, asked.ordinal());
        }
        handle = Results.check(result, "open a queue of " + size + " entries");
        canBlock = asked != WaitObject.NONE;
        domain.queues.add(this);
    }

    int poll(Consumer<Entry> sink, int limit) {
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
        if (count < asked && !emptied) {
            emptied = true;
        }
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

    /** For {@link QueueDrainer}, without the lock. A thread that is blocked in a read takes whatever comes. */
    boolean wasEmptied() {
        boolean was = emptied || reader == INSIDE;
        emptied = false;
        return was;
    }

    /** Moves what the device holds to the stash. It stops after a whole queue, so that a flood cannot hold it here. */
    void drainDevice() {
        domain.flushBatches();
        collect();
        int read = Records.CAPACITY;
        for (int taken = 0; reader == NO_READER && read > 0 && taken < size; taken += read) {
            read = readToStash();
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

    /** Takes an error at which a read has stopped, so that the device's poll is not open. There must be no reader. */
    void endOpenPoll() {
        keep(polled, Shim.queueReadError(handle, polled.address));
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
            if (domain.drainer != null && entry.token == Entry.NO_TOKEN && stash.size() > MAX_STASHED_ENTRIES) {
                stash.removeNewest(Entry.NO_TOKEN);
                overrun = true;
            }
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

    /** Sleeps, without the lock, until there may be an entry. */
    @SuppressWarnings("WaitNotInLoop") // The loop is the caller's.
    void sleep(long waitedNanos, long leftNanos) throws InterruptedException {
        if (reader == NO_READER) {
            block(Naps.slice(waitedNanos, leftNanos));
        } else {
            news.awaitNanos(leftNanos);
        }
    }

    /** What libfabric makes of a blocking read on a queue that has no wait object. */
    int waitWithoutObject(long nanos) {
        return Shim.queueWait(handle, awaited.address, 1, Naps.slice(nanos, nanos));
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

    /** The API makes the descriptor from a wait, so a queue that is polled has one too. */
    boolean hasDescriptor() {
        return canBlock ? Shim.queueHasDescriptor(handle) != 0 : !domain.settings.needsOwnLibrary();
    }

    void close() {
        domain.queues.remove(this);
        domain.pollLists.retire(this);
    }
}
