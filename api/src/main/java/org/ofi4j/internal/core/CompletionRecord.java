package org.ofi4j.internal.core;

import org.jspecify.annotations.Nullable;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.Feature;
import org.ofi4j.OperationKind;
import org.ofi4j.spi.EfaStatus;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.Request;

/** How an operation ended: a provider's entry, joined with what its slot knew. The public completion reads it. */
public final class CompletionRecord {
    public OperationKind kind = OperationKind.SEND;
    public long context;
    public long lengthBytes;
    public long offsetBytes;
    public long overflowBytes;
    public long tag;
    public int data;
    public int providerError;
    public ErrorCode error = ErrorCode.SUCCESS;
    public boolean hasContext;
    public boolean hasData;
    public boolean tagged;
    public @Nullable EndpointCore endpoint;
    public @Nullable PeerHandle peer;
    /** The public flyweight over it, once one has been made. */
    public @Nullable Object facade;

    private final DomainCore domain;

    CompletionRecord(DomainCore domain) {
        this.domain = domain;
    }

    /** Describes the plain success of an operation. */
    void setSuccess(OperationSlot slot, long bytes, long itsTag, @Nullable PeerHandle other) {
        if (kind != slot.kind || error != ErrorCode.SUCCESS || endpoint != slot.endpoint || peer != other) {
            kind = slot.kind;
            error = ErrorCode.SUCCESS;
            endpoint = slot.endpoint;
            peer = other;
        }
        hasContext = true;
        hasData = false;
        data = 0;
        providerError = 0;
        context = slot.context;
        offsetBytes = slot.offsetBytes;
        tagged = slot.has(Request.TAGGED);
        measure(bytes, 0, itsTag);
    }

    /** Describes a provider's entry, which belongs to {@code slot} unless that is null. */
    void set(Entry entry, OperationKind as, @Nullable OperationSlot slot, @Nullable EndpointCore on) {
        hasContext = slot != null;
        context = slot == null ? 0 : slot.context;
        offsetBytes = slot == null ? entry.offset : slot.offsetBytes;
        tagged = slot != null && slot.has(Request.TAGGED);
        PeerHandle other = slot == null ? null : slot.peer;
        if (slot != null && slot.transmit) {
            measure(slot.lengthBytes, 0, slot.tag);
            hasData = false;
        } else if (as == OperationKind.BUFFER_RELEASED) {
            measure(0, 0, 0);
            hasData = false;
        } else {
            measure(entry.length, entry.overflow, entry.tag);
            hasData = entry.has(Entry.DATA);
            offsetBytes += slot != null && slot.has(Request.MULTI_RECEIVE) ? entry.offset : 0;
            other = other == null && on != null ? on.peers.at(entry.source) : other;
        }
        data = hasData ? entry.data : 0;
        providerError = entry.providerError;
        kind = as;
        error = entry.error;
        endpoint = on;
        peer = other;
        if (error != ErrorCode.SUCCESS) {
            domain.observer.onFailure(this);
        }
    }

    private void measure(long bytes, long excessBytes, long itsTag) {
        lengthBytes = bytes;
        overflowBytes = excessBytes;
        tag = tagged ? itsTag : 0;
    }

    /** Its failure, with the likely cause. */
    public FabricException toException() {
        String detail = domain.capabilities.has(Feature.EFA) ? EfaStatus.describe(providerError) : "";
        if (error == ErrorCode.ETIMEDOUT && providerError == 0) {
            detail = "the peer did not take it within the transmit timeout; it is dead or unreachable, does not poll,"
                    + " or has no receive. For a slow peer, raise DomainOptions.transmitTimeout";
        }
        String message = name() + " failed: " + (detail.isEmpty() ? error.description() : detail);
        return domain.exceptions.create(error, providerError, context, peer, message);
    }

    @Override
    public String toString() {
        return name() + ": " + (error == ErrorCode.SUCCESS ? lengthBytes + " bytes" : error + "/" + providerError);
    }

    private String name() {
        return kind + (hasContext ? " with context " + context : "") + (peer == null ? "" : " (peer " + peer + ")");
    }
}
