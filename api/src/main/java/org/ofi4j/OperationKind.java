package org.ofi4j;

/** What a {@link Completion} reports. */
public enum OperationKind {
    /** A send, tagged or not. */
    SEND,
    /** A receive, or one message in a multi-receive buffer. */
    RECEIVE,
    /** A write to a peer's region. */
    WRITE,
    /** A read from a peer's region. */
    READ,
    /** An atomic operation on a peer's region. */
    ATOMIC,
    /** A look at a waiting message. */
    PEEK,
    /** The dropping of a claimed message. */
    DISCARD,
    /** A peer's write with data has landed here. */
    REMOTE_WRITE,
    /** A multi-receive buffer takes no more messages. This is its last entry, also when it is cancelled. */
    BUFFER_RELEASED;

    /** A bit for each of SEND, WRITE, READ and ATOMIC. */
    private static final int TRANSMITS = 0b11101;

    /** Whether it is a send, write, read or atomic: an operation that this side starts towards a peer. */
    public boolean isTransmit() {
        return (TRANSMITS >>> ordinal() & 1) != 0;
    }
}
