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

    private static final int UNUSUAL =
            OperationSlot.HIDDEN | OperationSlot.SILENT | Request.MULTI_RECEIVE | Request.CLAIM;

    private static final VarHandle BUSY;

    static {
        try {
            BUSY = MethodHandles.lookup().findVarHandle(CompletionBatch.class, "busy", boolean.class);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("CompletionBatch.busy", e);
        }
    }

    /** Whether a timeout, a signal or a close ended the wait for it. */
    public boolean cutShort;

    int count;
    boolean hasError;

    private final QueueCore queue;
    private final SlotTable slots;
    private final @Nullable CompletionRecord[] records = new CompletionRecord[MAX_COMPLETIONS];
    private @Nullable CompletionBatch other;
    private int limit;
    private int readCount;

    @SuppressWarnings("UnusedVariable") // It is read through BUSY.
    private boolean busy;

    CompletionBatch(QueueCore queue) {
        this.queue = queue;
        slots = queue.slots;
    }

    /** The batch for a call that finds this one busy. */
    CompletionBatch other() {
        other = other != null ? other : new CompletionBatch(queue);
        return other;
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
        OperationSlot slot = slots.find(entry.token);
        CompletionRecord record = count < limit && queue.backlog.isEmpty() ? records[count] : null;
        if (slot == null
                || record == null
                || slot.has(UNUSUAL)
                || entry.error != ErrorCode.SUCCESS
                || entry.flags != 0) {
            acceptAny(entry, slot);
            return;
        }
        count++;
        queue.completions++;
        EndpointCore endpoint = requireNonNull(slot.endpoint);
        if (slot.transmit) {
            record.setSuccess(slot, slot.lengthBytes, slot.tag, slot.peer);
            endpoint.inFlight.noteAdvance(slot, true);
            endpoint.inFlight.endTransmit(slot);
        } else {
            PeerHandle sender = slot.peer != null ? slot.peer : endpoint.peers.at(entry.source);
            record.setSuccess(slot, entry.length, entry.tag, sender);
            endpoint.inFlight.noteMessage(sender);
            endpoint.inFlight.endReceive(slot, false);
        }
    }

    private void acceptAny(Entry entry, @Nullable OperationSlot slot) {
        if (entry.token == Entry.NO_TOKEN) {
            acceptRemoteWrite(entry);
        } else if (slot == null) {
            slots.countStray(entry.token);
        } else if (slot.has(OperationSlot.HIDDEN)) {
            requireNonNull(slot.endpoint).onHiddenEntry(slot, entry);
        } else {
            acceptRunning(entry, slot, requireNonNull(slot.endpoint));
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

    private void acceptRunning(Entry entry, OperationSlot slot, EndpointCore endpoint) {
        countOutcome(entry);
        endpoint.inFlight.noteOutcome(slot, entry);
        boolean failed = entry.error != ErrorCode.SUCCESS;
        if (entry.error == ErrorCode.ECANCELED) {
            endpoint.onCancelled(entry);
        }
        boolean multi = slot.has(Request.MULTI_RECEIVE);
        if (!entry.has(Entry.NO_MESSAGE) && (failed || !slot.has(OperationSlot.SILENT))) {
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
        if (entry.error == ErrorCode.SUCCESS) {
            queue.completions++;
        } else {
            queue.count(Statistic.ERRORS);
        }
    }

    private void add(Entry entry, OperationKind kind, @Nullable OperationSlot slot, @Nullable EndpointCore endpoint) {
        boolean fits = count < limit && queue.backlog.isEmpty();
        CompletionRecord record = fits ? records[count] : null;
        if (record == null) {
            record = new CompletionRecord(queue.domain);
        }
        record.set(entry, kind, slot, endpoint);
        if (fits) {
            records[count++] = record;
            hasError |= entry.error != ErrorCode.SUCCESS;
        } else {
            queue.backlog.addLast(record);
        }
    }

    /** The next completion whose endpoint is still open, or null after the last. */
    public @Nullable CompletionRecord next() {
        while (readCount < count) {
            CompletionRecord record = requireNonNull(records[readCount++]);
            if (record.endpoint == null || record.endpoint.isOpen()) {
                return record;
            }
        }
        return null;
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
