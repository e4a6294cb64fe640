package org.ofi4j;

import org.jspecify.annotations.Nullable;
import org.ofi4j.spi.EfaStatus;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.Request;

/** How an operation ended. It is reused: it is valid only during the listener's call, on that thread. */
public final class Completion {
    private final Domain domain;
    private OperationKind kind = OperationKind.SEND;
    private long context;
    private long length;
    private long offset;
    private long overflow;
    private long tag;
    private int data;
    private int providerError;
    private ErrorCode error = ErrorCode.SUCCESS;
    private boolean hasContext;
    private boolean hasData;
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
        return hasContext;
    }

    /** The number that was posted with the operation, or 0 if it has none. */
    public long context() {
        return context;
    }

    /** The bytes sent, received, written or read. For a peek or a truncated message, the whole message's length. */
    public long length() {
        return length;
    }

    /** Where the operation's bytes start in its first region. It tells apart the messages of a multi-receive. */
    public long offset() {
        return offset;
    }

    /** The bytes of a truncated message that did not fit. */
    public long overflow() {
        return overflow;
    }

    /** Whether the message is tagged. */
    public boolean isTagged() {
        return tagged;
    }

    /** The sender's tag, or 0 for an untagged message. */
    public long tag() {
        return tag;
    }

    /** Whether the peer attached remote data. */
    public boolean hasData() {
        return hasData;
    }

    /** The remote data, or 0. */
    public int data() {
        return data;
    }

    /** Its endpoint. It is null for an entry without context, if several endpoints receive into this queue. */
    public @Nullable Endpoint endpoint() {
        return endpoint;
    }

    /**
     * The other side: the handle that the operation named, if it named one. Otherwise it is the sender's handle from
     * {@link Endpoint#peer}, or else its oldest from {@link Endpoint#openPeer}, or null if none is open. A peek, a
     * discard and a failed receive have only the sender that they named.
     */
    public @Nullable Peer peer() {
        return peer;
    }

    /** Why it failed, or {@link ErrorCode#SUCCESS}. */
    public ErrorCode error() {
        return error;
    }

    /** The provider's own number for the failure, or 0. */
    public int providerError() {
        return providerError;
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
        String message = name() + " failed: " + (detail.isEmpty() ? error().description() : detail);
        return new FabricException(error, providerError, context, peer, message);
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
        hasContext = operation != null;
        context = operation == null ? 0 : operation.context;
        offset = operation == null ? reported.offset : operation.offset;
        tagged = operation != null && operation.has(Request.TAGGED);
        Peer other = operation == null ? null : operation.peer;
        if (operation != null && operation.transmit) {
            measure(operation.length, 0, operation.tag);
            hasData = false;
        } else if (as == OperationKind.BUFFER_RELEASED) {
            measure(0, 0, 0);
            hasData = false;
        } else {
            measure(reported.length, reported.overflow, reported.tag);
            hasData = reported.has(Entry.DATA);
            offset += operation != null && operation.has(Request.MULTI_RECEIVE) ? reported.offset : 0;
            other = other == null && on != null ? on.peers.at(reported.source) : other;
        }
        data = hasData ? reported.data : 0;
        providerError = reported.providerError;
        if (kind != as || error != reported.error) {
            kind = as;
            error = reported.error;
        }
        if (endpoint != on || peer != other) {
            endpoint = on;
            peer = other;
        }
        if (error != ErrorCode.SUCCESS) {
            Recorder.failure(domain, this);
        }
    }

    private void measure(long bytes, long excess, long itsTag) {
        length = bytes;
        overflow = excess;
        tag = tagged ? itsTag : 0;
    }
}
