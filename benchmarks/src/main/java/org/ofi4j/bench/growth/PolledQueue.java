package org.ofi4j.bench.growth;

import org.ofi4j.Completion;
import org.ofi4j.CompletionListener;
import org.ofi4j.CompletionQueue;
import org.ofi4j.Domain;
import org.ofi4j.Endpoint;
import org.ofi4j.EndpointOptions;
import org.ofi4j.ErrorCode;
import org.ofi4j.OperationKind;
import org.ofi4j.Region;

/** A queue whose entries are counted, with its domain and the bytes of one message. Threads: one. */
public final class PolledQueue implements CompletionListener {
    /** The bytes in each message and write. */
    public static final int MESSAGE_BYTES = 64;

    private static final int POLL_LIMIT = 64;

    public final Domain domain;
    public final CompletionQueue queue;
    public final Region memory;

    final String target;

    private long transmitted;
    private long arrived;

    PolledQueue(String target, Domain domain) {
        this.target = target;
        this.domain = domain;
        queue = domain.completionQueue();
        memory = domain.allocate(MESSAGE_BYTES);
    }

    /** Makes one in a new domain, which the caller closes. */
    static PolledQueue open(String target) {
        Domain domain = Domain.open(target);
        try {
            return new PolledQueue(target, domain);
        } catch (RuntimeException e) {
            domain.close();
            throw e;
        }
    }

    Endpoint endpoint(EndpointOptions options) {
        return domain.endpoint(queue, options);
    }

    /** Polls once, and returns the number of entries. An error entry is thrown, but for a cancelled receive. */
    public int poll() {
        return queue.poll(this, POLL_LIMIT);
    }

    /** How many of its sends and writes have ended. */
    long transmitted() {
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
        } else if (kind == OperationKind.REMOTE_WRITE || completion.length() == MESSAGE_BYTES) {
            arrived++;
        } else {
            throw new IllegalStateException("expected a message of " + MESSAGE_BYTES + " bytes, not " + completion);
        }
    }

    @Override
    public void onError(Completion completion) {
        if (completion.kind() != OperationKind.RECEIVE || completion.error() != ErrorCode.ECANCELED) {
            throw completion.toException();
        }
        arrived++;
    }
}
