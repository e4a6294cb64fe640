package org.ofi4j;

import org.jspecify.annotations.Nullable;
import org.ofi4j.internal.core.CompletionRecord;
import org.ofi4j.internal.core.EndpointCore;

/** How an operation ended. It is reused: it is valid only during the listener's call, on that thread. */
public final class Completion {
    private final CompletionRecord record;

    private Completion(CompletionRecord record) {
        this.record = record;
    }

    /** The one flyweight of a record. */
    static Completion of(CompletionRecord record) {
        if (record.facade == null) {
            record.facade = new Completion(record);
        }
        return (Completion) record.facade;
    }

    /** What it reports. */
    public OperationKind kind() {
        return record.kind;
    }

    /** Whether it ends a posted operation. A peer's write with data that used no receive has no context. */
    public boolean hasContext() {
        return record.hasContext;
    }

    /** The number that was posted with the operation, or 0 if it has none. */
    public long context() {
        return record.context;
    }

    /** The bytes sent, received, written or read. For a peek or a truncated message, the whole message's length. */
    public long length() {
        return record.lengthBytes;
    }

    /** Where the operation's bytes start in its first region. It tells apart the messages of a multi-receive. */
    public long offset() {
        return record.offsetBytes;
    }

    /** The bytes of a truncated message that did not fit. */
    public long overflow() {
        return record.overflowBytes;
    }

    /** Whether the message is tagged. */
    public boolean isTagged() {
        return record.tagged;
    }

    /** The sender's tag, or 0 for an untagged message. */
    public long tag() {
        return record.tag;
    }

    /** Whether the peer attached remote data. */
    public boolean hasData() {
        return record.hasData;
    }

    /** The remote data, or 0. */
    public int data() {
        return record.data;
    }

    /** Its endpoint. It is null for an entry without context, if several endpoints receive into this queue. */
    public @Nullable Endpoint endpoint() {
        EndpointCore endpoint = record.endpoint;
        return endpoint == null ? null : (Endpoint) endpoint.facade;
    }

    /**
     * The other side: the handle that the operation named, if it named one. Otherwise it is the sender's handle from
     * {@link Endpoint#peer}, or else its oldest from {@link Endpoint#openPeer}, or null if none is open. A peek, a
     * discard and a failed receive have only the sender that they named.
     */
    public @Nullable Peer peer() {
        return Peer.of(record.peer);
    }

    /** Why it failed, or {@link ErrorCode#SUCCESS}. */
    public ErrorCode error() {
        return record.error;
    }

    /** The provider's own number for the failure, or 0. */
    public int providerError() {
        return record.providerError;
    }

    /**
     * The failure as an exception, which outlives the listener's call.
     *
     * @throws IllegalStateException if the operation succeeded
     */
    public FabricException toException() {
        if (error() == ErrorCode.SUCCESS) {
            throw new IllegalStateException("the operation succeeded: " + this);
        }
        return record.toException();
    }

    @Override
    public String toString() {
        return record.toString();
    }
}
