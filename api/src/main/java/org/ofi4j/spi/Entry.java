package org.ofi4j.spi;

import org.ofi4j.ErrorCode;

/** What a provider reports to a queue. For a transmit, only the token and the error count. */
public final class Entry {
    /** The token of a peer's write with data that used no receive. */
    public static final long NO_TOKEN = 0;
    /** The {@link #source} of a sender whose address was not inserted. */
    public static final int UNKNOWN_SOURCE = -1;

    /** {@link #data} is valid. */
    public static final int DATA = 1;
    /** A peer's write with data has landed. */
    public static final int REMOTE_WRITE = 1 << 1;
    /** This is the last entry of a multi-receive. */
    public static final int RELEASED = 1 << 2;
    /** With {@link #RELEASED}: it reports no message, only the release or the cancellation. */
    public static final int NO_MESSAGE = 1 << 3;

    /** The request's token, or {@link #NO_TOKEN}. */
    public long token;
    /** The flags above. */
    public int flags;
    /** The length of the whole message or write. */
    public long length;
    /** Where a message starts within a multi-receive's segment. */
    public long offset;
    /** The bytes of a truncated message that did not fit. */
    public long overflow;
    /** The sender's tag. */
    public long tag;
    /** The remote data. */
    public int data;
    /** The sender's index, or {@link #UNKNOWN_SOURCE}. */
    public int source = UNKNOWN_SOURCE;
    /** Why it failed, or SUCCESS. */
    public ErrorCode error = ErrorCode.SUCCESS;
    /** The provider's own number for the failure. */
    public int providerError;

    /** A success with no token. */
    public Entry() {}

    /** Whether it has one of these flags. */
    public boolean has(int flag) {
        return (flags & flag) != 0;
    }

    /** Becomes a plain success of the given operation, and returns itself. */
    public Entry reset(long newToken) {
        token = newToken;
        flags = 0;
        length = 0;
        offset = 0;
        overflow = 0;
        tag = 0;
        data = 0;
        source = UNKNOWN_SOURCE;
        setError(ErrorCode.SUCCESS);
        providerError = 0;
        return this;
    }

    /** It seldom changes, and each store of a reference pays the collector's barrier. */
    private void setError(ErrorCode code) {
        if (error != code) {
            error = code;
        }
    }

    /** Becomes a copy of another entry, and returns itself. */
    public Entry copyFrom(Entry other) {
        token = other.token;
        flags = other.flags;
        length = other.length;
        offset = other.offset;
        overflow = other.overflow;
        tag = other.tag;
        data = other.data;
        source = other.source;
        setError(other.error);
        providerError = other.providerError;
        return this;
    }
}
