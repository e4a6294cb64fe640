package org.ofi4j.bench.growth;

import org.ofi4j.Completion;
import org.ofi4j.CompletionListener;
import org.ofi4j.CompletionQueue;
import org.ofi4j.Domain;
import org.ofi4j.ErrorCode;
import org.ofi4j.OperationKind;
import org.ofi4j.Region;

/** A domain with one queue, whose entries it counts, and the bytes of one message. Threads: one. */
public final class Side implements CompletionListener, AutoCloseable {
    /** The bytes in each message and write. */
    public static final int SIZE = 64;

    private static final int POLL_LIMIT = 64;

    /** Its domain. */
    public final Domain domain;
    /** The queue of all its endpoints. */
    public final CompletionQueue queue;
    /** {@link #SIZE} bytes. */
    public final Region memory;

    final String target;

    private long transmitted;
    private long arrived;

    Side(String target) {
        this.target = target;
        domain = Domain.open(target);
        try {
            queue = domain.completionQueue();
            memory = domain.allocate(SIZE);
        } catch (RuntimeException e) {
            domain.close();
            throw e;
        }
    }

    /** Polls once, and returns the number of entries. An error entry is thrown, but for a cancelled receive. */
    public int poll() {
        return queue.poll(this, POLL_LIMIT);
    }

    /** How many of its sends and writes have ended. */
    public long transmitted() {
        return transmitted;
    }

    /** How many messages and writes with data it has got, and receives it has seen cancelled. */
    public long arrived() {
        return arrived;
    }

    @Override
    public void onCompletion(Completion completion) {
        OperationKind kind = completion.kind();
        if (kind == OperationKind.SEND || kind == OperationKind.WRITE) {
            transmitted++;
        } else if (kind == OperationKind.REMOTE_WRITE || completion.length() == SIZE) {
            arrived++;
        } else {
            throw new IllegalStateException("expected a message of " + SIZE + " bytes, not " + completion);
        }
    }

    @Override
    public void onError(Completion completion) {
        if (completion.kind() != OperationKind.RECEIVE || completion.error() != ErrorCode.ECANCELED) {
            throw completion.toException();
        }
        arrived++;
    }

    @Override
    public void close() {
        domain.close();
    }
}
