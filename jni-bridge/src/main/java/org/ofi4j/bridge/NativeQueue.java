package org.ofi4j.bridge;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.WaitObject;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.QueueLock;

/**
 * One of libfabric's completion queues. See {@link QueueGroup}.
 *
 * <p>One waiting thread at a time, the reader, blocks in libfabric without the lock, and the others sleep on a
 * condition. It blocks in slices, because libfabric ignores interrupts and sleeps through its own retry timers. While
 * it is inside, nobody else reads the queue, so entries keep their order. Whoever next holds the lock moves what it
 * brought to the buffer.
 */
final class NativeQueue {
    private static final int NO_READER = Integer.MIN_VALUE;
    private static final int INSIDE = Integer.MIN_VALUE + 1;
    private static final int MAX_BUFFERED_ENTRIES = 1 << 20;
    private static final long EVICTION_PAUSE_NANOS = TimeUnit.MICROSECONDS.toNanos(20);

    /** The domain's event queue is read once in so many polls. */
    private static final int POLLS_PER_EVENT_CHECK = 1024;

    final long handle;
    final QueueLock lock;
    /** The endpoints that hold back a transmit because of "more". */
    final List<NativeEndpoint> batching = new ArrayList<>();

    /** The multi-receives that run as chains and report here. */
    final List<MultiReceiveEmulator.HeldReceive> chains = new ArrayList<>();

    /** Whether a wait may block in libfabric. */
    final boolean canBlock;

    /** The entries that no endpoint has reserved. */
    int unreservedEntries;

    private final NativeDomain domain;
    private final int size;
    private final Condition changed;
    private final EntryBuffer buffered = new EntryBuffer();
    private final RecordBuffer polled = new RecordBuffer();
    private final RecordBuffer awaited = new RecordBuffer();
    private final Entry current = new Entry();

    /** NO_READER, INSIDE, or the result of a blocking read whose records are still in {@link #awaited}. */
    private volatile int reader = NO_READER;

    /** A read has found no more entries since {@link #wasEmptied()} last asked. */
    private volatile boolean emptied;

    private boolean readerWoken;
    private int polls;
    boolean closed;

    /** Whether it has had to drop the entries of peers' writes. */
    boolean overrun;

    /** @param home the shim's domain: that of {@code domain}, or of one of its {@link Subdomains} */
    NativeQueue(NativeDomain domain, long home, int size, WaitObject waitObject, QueueLock lock, Condition changed) {
        this.domain = domain;
        this.size = size;
        this.lock = lock;
        this.changed = changed;
        if (waitObject == WaitObject.DESCRIPTOR && domain.settings.needsOwnLibrary()) {
            throw new FabricException(
                    ErrorCode.ENOSYS, "a queue that shared memory feeds has no descriptor: use WaitObject.ANY");
        }
        // libfabric signals a wait object for each entry, also if nobody ever sleeps on it.
        boolean polled = domain.has(Quirk.NO_WAIT_OBJECT)
                || (domain.has(Quirk.UNSAFE_BLOCKING_READ) && domain.settings.guarded());
        WaitObject asked = polled ? WaitObject.NONE : waitObject;
        long result = Shim.queueOpen(home, size, asked.ordinal());
        if (result < 0 && asked != WaitObject.NONE) { // An old driver, or a build on an old rdma-core, has none either.
            asked = WaitObject.NONE;
            result = Shim.queueOpen(home, size, asked.ordinal());
        }
        handle = ShimResults.check(result, "open a queue of " + size + " entries");
        canBlock = asked != WaitObject.NONE;
        domain.queues = Stream.concat(Stream.of(domain.queues), Stream.of(this)).toArray(NativeQueue[]::new);
    }

    int poll(Consumer<Entry> sink, int limit) {
        flushBatches();
        if (++polls % POLLS_PER_EVENT_CHECK == 0) {
            domain.logEvents();
        }
        domain.driveChains(this);
        collect();
        int given = buffered.give(sink, limit);
        if (reader == INSIDE || (given == limit && limit > 0)) {
            return given;
        }
        if (!chains.isEmpty()) {
            driveChains();
            return given + buffered.give(sink, limit - given);
        }
        int asked;
        int count;
        do {
            asked = Math.min(limit - given, RecordBuffer.CAPACITY);
            count = Shim.queueRead(handle, polled.address, asked);
            polled.load(count);
            for (int i = 0; i < count; i++) {
                sink.accept(polled.read(i, current));
            }
            if (count < 0 && given == 0) {
                throw ShimResults.failure(count, "read the queue");
            }
            given += Math.max(count, 0);
        } while (count == asked && given < limit);
        if (count < asked && !emptied) {
            emptied = true;
        }
        return given;
    }

    /** rdma-core holds a send queue's spin lock while a batch is open, and takes it again for a completion. */
    private void flushBatches() {
        while (!batching.isEmpty()) {
            batching.get(batching.size() - 1).flush();
        }
    }

    void flushBatchesIfHeld() {
        if (lock.isHeldByCurrentThread()) {
            flushBatches();
        }
    }

    /** Drives transfers, and takes no entry. There must be no reader. */
    void drive() {
        Shim.queueRead(handle, polled.address, 0);
    }

    /** Gives all its entries to another queue. No endpoint may report to it any longer. */
    void moveEntriesTo(NativeQueue other) {
        int moved;
        do {
            moved = poll(entry -> other.buffered.add(entry.token).copyFrom(entry), RecordBuffer.CAPACITY);
        } while (moved > 0);
    }

    /** Reads on behalf of the chains. */
    void driveChains() {
        collect();
        if (!chains.isEmpty()) {
            readAhead();
        }
    }

    /** Reads until the buffer holds as much as the queue was made for, unless a thread is reading already. */
    void readAhead() {
        collect();
        boolean more = reader == NO_READER;
        while (more && buffered.size() < size) {
            more = readIntoBuffer() > 0;
        }
    }

    /** For {@link QueueDrainer}, without the lock. A thread that is blocked in a read takes whatever comes. */
    boolean wasEmptied() {
        boolean was = emptied || reader == INSIDE;
        emptied = false;
        return was;
    }

    /** Moves what the device holds to the buffer. It stops after a whole queue, so that a flood cannot hold it here. */
    void drainDevice() {
        flushBatches();
        collect();
        int read = RecordBuffer.CAPACITY;
        for (int taken = 0; reader == NO_READER && read > 0 && taken < size; taken += read) {
            read = readIntoBuffer();
        }
    }

    /** Moves a batch to the buffer and returns its size. There must be no reader. */
    int readIntoBuffer() {
        int count = Shim.queueRead(handle, polled.address, RecordBuffer.CAPACITY);
        if (count < 0) {
            throw ShimResults.failure(count, "read the queue");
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
        // A short batch need not be the last, since libfabric stops before each error.
        int read;
        do {
            read = readIntoBuffer();
        } while (!buffered.removeNewest(token) && read > 0);
    }

    private void keep(RecordBuffer records, int count) {
        records.load(count);
        for (int i = 0; i < count; i++) {
            Entry entry = records.read(i, buffered.add(Entry.NO_TOKEN));
            if (domain.drainer != null && entry.token == Entry.NO_TOKEN && buffered.size() > MAX_BUFFERED_ENTRIES) {
                buffered.removeNewest(Entry.NO_TOKEN);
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
            changed.signalAll();
        }
    }

    /** Reports a failure that libfabric has not seen, and returns its entry. */
    Entry fail(long token, ErrorCode error) {
        Entry entry = buffered.add(token);
        entry.error = error;
        entry.providerError = -error.number();
        changed.signalAll();
        wakeReader();
        return entry;
    }

    /** Sleeps, without the lock, until there may be an entry. */
    @SuppressWarnings("WaitNotInLoop") // The loop is the caller's.
    void sleep(long waitedNanos, long leftNanos) throws InterruptedException {
        if (reader == NO_READER) {
            block(BackoffSchedule.slice(waitedNanos, leftNanos));
        } else {
            changed.awaitNanos(leftNanos);
        }
    }

    /** What libfabric makes of a blocking read on a queue that has no wait object. */
    int waitWithoutObject(long nanos) {
        return Shim.queueWait(handle, awaited.address, 1, BackoffSchedule.slice(nanos, nanos));
    }

    private void block(int milliseconds) {
        reader = INSIDE;
        readerWoken = false;
        int result = 0;
        int holds = lock.unlockFully();
        try {
            result = Shim.queueWait(handle, awaited.address, RecordBuffer.CAPACITY, milliseconds);
        } finally {
            reader = result;
            lock.relock(holds);
        }
        collect();
        if (result < 0) {
            throw ShimResults.failure(result, "wait for the queue");
        }
    }

    /** Takes what a reader has brought, if it has left libfabric, and lets another thread become the reader. */
    private void collect() {
        int count = reader;
        if (count != NO_READER && count != INSIDE) {
            reader = NO_READER;
            keep(awaited, count);
            changed.signalAll();
        }
    }

    /** Makes the reader, if there is one, look again soon. libfabric's signal is ours alone: a user's is a flag. */
    void wakeReader() {
        if (reader == INSIDE && !readerWoken) {
            readerWoken = true;
            Shim.queueSignal(handle);
        }
    }

    /** Returns once the reader has left libfabric, and its entries are in the buffer. */
    void evictReader() {
        wakeReader();
        while (reader == INSIDE) {
            LockSupport.parkNanos(EVICTION_PAUSE_NANOS);
        }
        collect();
    }

    /** The API makes the descriptor from a wait, so a queue that is polled has one too. */
    boolean hasDescriptor() {
        return canBlock ? Shim.queueHasDescriptor(handle) != 0 : !domain.settings.needsOwnLibrary();
    }

    void close() {
        closed = true;
        domain.queues = Stream.of(domain.queues).filter(queue -> !queue.closed).toArray(NativeQueue[]::new);
        domain.pollLists.retire(this);
    }
}
