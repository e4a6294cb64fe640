package org.ofi4j;

import static java.util.Objects.requireNonNull;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.Request;

/** The completions that one poll or wait has taken: filled under the domain's lock, and delivered outside it. */
final class Batch implements Consumer<Entry> {
    /** The most entries that one poll or wait delivers. */
    static final int LARGEST = 1024;

    private static final VarHandle BUSY;

    static {
        try {
            BUSY = MethodHandles.lookup().findVarHandle(Batch.class, "busy", boolean.class);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("Batch.busy", e);
        }
    }

    int count;
    boolean hasError;

    private final Domain domain;
    private final CompletionQueue queue;
    private final @Nullable Completion[] completions = new Completion[LARGEST];
    private int limit;
    private int delivered;

    @SuppressWarnings("UnusedVariable") // It is read through BUSY.
    private boolean busy;

    Batch(Domain domain, CompletionQueue queue) {
        this.domain = domain;
        this.queue = queue;
    }

    /** Takes it for one call, unless another call has it. What exceeds {@code entries} goes to the queue's backlog. */
    boolean tryBegin(int entries) {
        if ((boolean) BUSY.getAcquire(this)) {
            return false;
        }
        busy = true;
        limit = Math.min(entries, LARGEST);
        count = 0;
        delivered = 0;
        hasError = false;
        return true;
    }

    int room() {
        return limit - count;
    }

    void takeBacklog() {
        while (count < limit && !queue.backlog.isEmpty()) {
            Completion completion = queue.backlog.removeFirst();
            completions[count++] = completion;
            hasError |= completion.error() != ErrorCode.SUCCESS;
        }
    }

    @Override
    public void accept(Entry entry) {
        if (entry.token == Entry.NO_TOKEN) {
            Endpoint sole = queue.receivers.size() == 1 ? queue.receivers.get(0) : null;
            if (sole != null && !sole.isOpen()) {
                domain.count(Statistic.COMPLETIONS_AFTER_CLOSE);
            } else {
                tally(entry);
                add(entry, OperationKind.REMOTE_WRITE, null, sole);
            }
            return;
        }
        Pending operation = domain.operations.find(entry);
        if (operation != null) {
            tally(entry);
            Endpoint endpoint = requireNonNull(operation.endpoint);
            endpoint.outstanding.noteOutcome(operation, entry);
            if (entry.error == ErrorCode.SUCCESS
                    && entry.flags == 0
                    && !operation.silent
                    && !operation.has(Request.MULTI_RECEIVE | Request.CLAIM)) {
                add(entry, operation.kind, operation, endpoint);
                endpoint.outstanding.end(operation, false);
            } else {
                accept(entry, operation, endpoint);
            }
        }
    }

    private void accept(Entry entry, Pending operation, Endpoint endpoint) {
        boolean failed = entry.error != ErrorCode.SUCCESS;
        if (entry.error == ErrorCode.ECANCELED && entry.token == endpoint.cancelling) {
            endpoint.cancelling = Entry.NO_TOKEN;
            if (endpoint.cancelCause != null) {
                endpoint.cancelCause.applyTo(entry);
            }
        }
        boolean multi = operation.has(Request.MULTI_RECEIVE);
        if (!entry.has(Entry.NO_MESSAGE) && (failed || !operation.silent)) {
            boolean written = entry.has(Entry.REMOTE_WRITE) && operation.kind == OperationKind.RECEIVE;
            add(entry, written ? OperationKind.REMOTE_WRITE : operation.kind, operation, endpoint);
        }
        if (multi && entry.has(Entry.RELEASED)) {
            if (!entry.has(Entry.NO_MESSAGE)) {
                entry.error = ErrorCode.SUCCESS;
                entry.providerError = 0;
            }
            add(entry, OperationKind.BUFFER_RELEASED, operation, endpoint);
        }
        if (!multi || entry.has(Entry.RELEASED)) {
            endpoint.outstanding.end(operation, !failed && operation.has(Request.CLAIM));
        }
    }

    private void tally(Entry entry) {
        domain.count(entry.error == ErrorCode.SUCCESS ? Statistic.COMPLETIONS : Statistic.ERRORS);
    }

    private void add(Entry entry, OperationKind kind, @Nullable Pending operation, @Nullable Endpoint endpoint) {
        boolean fits = count < limit && queue.backlog.isEmpty();
        Completion completion = fits ? completions[count] : null;
        if (completion == null) {
            completion = new Completion(domain);
        }
        completion.set(entry, kind, operation, endpoint);
        if (fits) {
            if (completions[count] != completion) {
                completions[count] = completion;
            }
            count++;
            hasError |= entry.error != ErrorCode.SUCCESS;
        } else {
            queue.backlog.addLast(completion);
        }
    }

    /** Calls the listener for each entry whose endpoint is still open, and returns how often. */
    int deliver(CompletionListener listener) {
        int calls = 0;
        while (delivered < count) {
            Completion completion = requireNonNull(completions[delivered++]);
            Endpoint endpoint = completion.endpoint();
            if (endpoint == null || endpoint.isOpen()) {
                calls++;
                if (completion.error() == ErrorCode.SUCCESS) {
                    listener.onCompletion(completion);
                } else {
                    listener.onError(completion);
                }
            }
        }
        return calls;
    }

    /** Ends the call. What an exception kept from being delivered returns to the front of the queue. */
    void end() {
        if (delivered < count) {
            domain.locked(() -> {
                while (count > delivered) {
                    queue.backlog.addFirst(requireNonNull(completions[--count]));
                    completions[count] = null;
                }
                queue.announceBacklog();
            });
        }
        BUSY.setRelease(this, false);
    }
}
