package org.ofi4j.emulation.rdm;

/** How an operation's data moves. */
enum TransferProtocol {
    /** In the one request. */
    EAGER,
    /** In several requests, all sent at once. */
    MEDIUM,
    /** In data packets, as the receiver allows them. */
    LONG_CTS,
    /** The receiver's device reads it. */
    LONG_READ
}
