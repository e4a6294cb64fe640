package org.ofi4j;

import org.jspecify.annotations.Nullable;
import org.ofi4j.spi.EfaStatus;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.Request;

/** How an operation ended. It is reused: it is valid only during the listener's call, on that thread. */
public final class Completion {
    private final Domain domain;
    private final Entry entry = new Entry();
    private OperationKind kind = OperationKind.SEND;
    private long context;
    private boolean tagged;
    private @Nullable Endpoint endpoint;
    private @Nullable Peer peer;

    Completion(Domain domain) {
        this.domain = domain;
    }

    /** What it reports. */
    public OperationKind kind() {
        return kind;
    }

    /** Whether it ends a posted operation. A peer's write with data that used no receive has no context. */
    public boolean hasContext() {
        return entry.token != Entry.NO_TOKEN;
    }

    /** The number that was posted with the operation, or 0 if it has none. */
    public long context() {
        return context;
    }

    /** The bytes sent, received, written or read. For a peek or a truncated message, the whole message's length. */
    public long length() {
        return entry.length;
    }

    /** Where the operation's bytes start in its first region. It tells apart the messages of a multi-receive. */
    public long offset() {
        return entry.offset;
    }

    /** The bytes of a truncated message that did not fit. */
    public long overflow() {
        return entry.overflow;
    }

    /** Whether the message is tagged. */
    public boolean isTagged() {
        return tagged;
    }

    /** The sender's tag, or 0 for an untagged message. */
    public long tag() {
        return entry.tag;
    }

    /** Whether the peer attached remote data. */
    public boolean hasData() {
        return entry.has(Entry.DATA);
    }

    /** The remote data, or 0. */
    public int data() {
        return hasData() ? entry.data : 0;
    }

    /** Its endpoint. It is null for an entry without context, if several endpoints receive into this queue. */
    public @Nullable Endpoint endpoint() {
        return endpoint;
    }

    /**
     * The other side. It is null for a sender that {@link Endpoint#peer} was not called for. A peek, a discard and a
     * failed receive have only the sender that they named.
     */
    public @Nullable Peer peer() {
        return peer;
    }

    /** Why it failed, or {@link ErrorCode#SUCCESS}. */
    public ErrorCode error() {
        return entry.error;
    }

    /** The provider's own number for the failure, or 0. */
    public int providerError() {
        return entry.providerError;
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
        String detail = domain.capabilities().has(Feature.EFA) ? EfaStatus.describe(providerError()) : "";
        if (error() == ErrorCode.ETIMEDOUT && providerError() == 0) {
            detail =
                    "the peer did not take it within the transmit timeout; it is dead or unreachable, does not poll, or"
                            + " has no receive. For a slow peer, raise DomainOptions.transmitTimeout";
        }
        return new FabricException(this, name() + " failed: " + (detail.isEmpty() ? error().description() : detail));
    }

    @Override
    public String toString() {
        return name() + ": " + (error() == ErrorCode.SUCCESS ? length() + " bytes" : error() + "/" + providerError());
    }

    private String name() {
        return kind + (hasContext() ? " with context " + context : "") + (peer == null ? "" : " (peer " + peer + ")");
    }

    /** Describes a provider's entry, which belongs to {@code operation} unless that is null. */
    void set(Entry reported, OperationKind as, @Nullable Pending operation, @Nullable Endpoint on) {
        entry.copyFrom(reported);
        context = operation == null ? 0 : operation.context;
        tagged = operation != null && operation.has(Request.TAGGED);
        Peer other = operation == null ? null : operation.peer;
        if (other == null && on != null && as != OperationKind.BUFFER_RELEASED) {
            other = on.peers.at(reported.source);
        }
        if (kind != as) {
            kind = as;
        }
        if (endpoint != on || peer != other) {
            endpoint = on;
            peer = other;
        }
        if (operation != null) {
            boolean packed = operation.has(Request.MULTI_RECEIVE) && as != OperationKind.BUFFER_RELEASED;
            entry.offset = operation.offset + (packed ? reported.offset : 0);
            if (as.isTransmit()) {
                entry.length = operation.length;
                entry.tag = operation.tag;
                entry.flags = 0;
            }
        }
        if (!tagged) {
            entry.tag = 0;
        }
        if (as == OperationKind.BUFFER_RELEASED) {
            entry.length = 0;
            entry.overflow = 0;
            entry.flags = 0;
        }
        if (entry.error != ErrorCode.SUCCESS) {
            Recorder.failure(domain, this);
        }
    }
}
