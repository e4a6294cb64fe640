package org.ofi4j;

/** What peers may do to a {@link Region}. Its owner can always send from it and, unless it is read-only, receive. */
public enum Access {
    /** Peers may read it. */
    REMOTE_READ,
    /** Peers may write it. */
    REMOTE_WRITE
}
