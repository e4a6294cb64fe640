package org.ofi4j.conformance.diff;

/** A situation that an operation gets into. Traits decide what is free, and describe where a known difference lies. */
enum Trait {
    /** It has no bytes. */
    EMPTY,
    /** Its message needs more than one packet. */
    SEGMENTED,
    /** Its message waits at the sender for a receive. */
    LONG,
    /** Its message may be read by the receiver's device. */
    HUGE,
    /** It completes only on delivery, by its own option or its endpoint's. */
    CONFIRMED,
    /** Its endpoint has counters. */
    COUNTED,
    /** Its message came before the receive. */
    UNEXPECTED,
    /** It could take the waiting messages of more than one sender. */
    CONTESTED,
    /** It is posted while both directed and wildcard receives are. */
    MIXED,
    TRUNCATED,
    DISCARDED,
    CANCELLED,
    /** It is a peek that finds nothing. */
    MISSED,
    /** Its message is in a multi-receive buffer. */
    PACKED,
    /** The other side has no handle for the sender. */
    UNKNOWN,
    /** A handle between the two endpoints was closed before it ended. */
    FORGOTTEN,
    /** No write or read has yet shown that the handshake with its peer is done. */
    UNGREETED,
    /** Its peer has closed. */
    UNREACHABLE,
    /** An endpoint was opened in its peer's domain after its peer closed. */
    REPLACED,
    /** Its peer closed while it waited for a receive. */
    STRANDED,
    /** Its endpoint closed before it ended. */
    DROPPED,
    /** The sender of its message has closed. */
    ORPHANED,
    /** Its remote region was closed before the post. */
    STALE,
    /** It is stale, and its peer opened after that close, so no guard need keep the key valid. */
    EXPIRED,
    HELD,
    /** Its own buffer, or that of its message's send, was closed under a hold. */
    ABORTED,
    /** Its remote region was closed under a hold. */
    REVOKED;

    final String word = Keywords.of(this);
}
