package org.ofi4j.internal.core;

import static java.util.Objects.requireNonNull;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.ofi4j.ErrorCode;
import org.ofi4j.OperationKind;
import org.ofi4j.Statistic;
import org.ofi4j.internal.Locks;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.Request;

/**
 * The completions that one poll or wait has taken. The provider fills it under the queue's lock, and the caller reads
 * it outside. Batches and their records are reused.
 */
public final class CompletionBatch implements Consumer<Entry>, AutoCloseable {
    static final int MAX_COMPLETIONS = 1024;

    private static final VarHandle BUSY;

    static {
        try {
            BUSY = MethodHandles.lookup().findVarHandle(CompletionBatch.class, "busy", boolean.class);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("CompletionBatch.busy", e);
        }
    }

    /** The public flyweight over {@link #current()}, once one has been made. */
    public @Nullable Object facade;
    /** Whether a timeout, a signal or a close ended the wait for it. */
    public boolean cutShort;

    int count;
    boolean hasError;

    private final QueueCore queue;
    private final @Nullable CompletionRecord[] records = new CompletionRecord[MAX_COMPLETIONS];
    private int limit;
    private int readCount;
    private int cursor;

    @SuppressWarnings("UnusedVariable") // It is read through BUSY.
    private boolean busy;

    CompletionBatch(QueueCore queue) {
        this.queue = queue;
    }

    /** Takes it for one call, unless another call has it. What exceeds {@code entries} goes to the queue's backlog. */
    boolean tryBegin(int entries) {
        if ((boolean) BUSY.getAcquire(this)) {
            return false;
        }
        busy = true;
        limit = Math.min(entries, MAX_COMPLETIONS);
        count = 0;
        readCount = 0;
        hasError = false;
        return true;
    }

    int room() {
        return limit - count;
    }

    void takeBacklog() {
        while (count < limit && !queue.backlog.isEmpty()) {
            CompletionRecord record = queue.backlog.removeFirst();
            records[count++] = record;
            hasError |= record.error != ErrorCode.SUCCESS;
        }
    }

    @Override
    public void accept(Entry entry) {
        if (entry.token == Entry.NO_TOKEN) {
            acceptRemoteWrite(entry);
            return;
        }
        OperationSlot slot = queue.slots.find(entry.token);
        if (slot == null) {
            return;
        }
        EndpointCore endpoint = requireNonNull(slot.endpoint);
        if (slot.abandoned) {
            endpoint.onHiddenEntry(slot, entry);
            return;
        }
        countOutcome(entry);
        endpoint.inFlight.noteOutcome(slot, entry);
        if (entry.error == ErrorCode.SUCCESS
                && entry.flags == 0
                && !slot.silent
                && !slot.has(Request.MULTI_RECEIVE | Request.CLAIM)) {
            add(entry, slot.kind, slot, endpoint);
            endpoint.inFlight.end(slot, false);
        } else {
            acceptUnusual(entry, slot, endpoint);
        }
    }

    private void acceptRemoteWrite(Entry entry) {
        EndpointCore sole = queue.receivers.size() == 1 ? queue.receivers.get(0) : null;
        if (sole != null && !sole.isOpen()) {
            queue.count(Statistic.COMPLETIONS_AFTER_CLOSE);
        } else {
            countOutcome(entry);
            add(entry, OperationKind.REMOTE_WRITE, null, sole);
        }
    }

    private void acceptUnusual(Entry entry, OperationSlot slot, EndpointCore endpoint) {
        boolean failed = entry.error != ErrorCode.SUCCESS;
        if (entry.error == ErrorCode.ECANCELED) {
            endpoint.onCancelled(entry);
        }
        boolean multi = slot.has(Request.MULTI_RECEIVE);
        if (!entry.has(Entry.NO_MESSAGE) && (failed || !slot.silent)) {
            boolean written = entry.has(Entry.REMOTE_WRITE) && slot.kind == OperationKind.RECEIVE;
            add(entry, written ? OperationKind.REMOTE_WRITE : slot.kind, slot, endpoint);
        }
        if (multi && entry.has(Entry.RELEASED)) {
            if (!entry.has(Entry.NO_MESSAGE)) {
                entry.error = ErrorCode.SUCCESS;
                entry.providerError = 0;
            }
            add(entry, OperationKind.BUFFER_RELEASED, slot, endpoint);
        }
        if (!multi || entry.has(Entry.RELEASED)) {
            endpoint.inFlight.end(slot, !failed && slot.has(Request.CLAIM));
        }
    }

    private void countOutcome(Entry entry) {
        queue.count(entry.error == ErrorCode.SUCCESS ? Statistic.COMPLETIONS : Statistic.ERRORS);
    }

    private void add(Entry entry, OperationKind kind, @Nullable OperationSlot slot, @Nullable EndpointCore endpoint) {
        boolean fits = count < limit && queue.backlog.isEmpty();
        CompletionRecord record = fits ? records[count] : null;
        if (record == null) {
            record = new CompletionRecord(queue.domain);
        }
        record.set(entry, kind, slot, endpoint);
        if (fits) {
            if (records[count] != record) {
                records[count] = record;
            }
            count++;
            hasError |= entry.error != ErrorCode.SUCCESS;
        } else {
            queue.backlog.addLast(record);
        }
    }

    /** Moves on to the next completion whose endpoint is still open, and returns whether there is one. */
    public boolean next() {
        while (readCount < count) {
            cursor = readCount++;
            EndpointCore endpoint = current().endpoint;
            if (endpoint == null || endpoint.isOpen()) {
                return true;
            }
        }
        return false;
    }

    public CompletionRecord current() {
        return requireNonNull(records[cursor]);
    }

    /** Ends the call. What an exception kept from being read returns to the front of the queue. */
    @Override
    public void close() {
        if (readCount < count) {
            Locks.run(queue.lock, this::giveBackUnread);
        }
        BUSY.setRelease(this, false);
    }

    private void giveBackUnread() {
        while (count > readCount) {
            queue.backlog.addFirst(requireNonNull(records[--count]));
            records[count] = null;
        }
        queue.announceBacklog();
    }
}
