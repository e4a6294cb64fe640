package org.ofi4j;

/** A bound that a target sets. {@link Long#MAX_VALUE} means that there is none. */
public enum Limit {
    /** Bytes in one message. */
    MESSAGE_SIZE,
    /** Bytes in one write or read. A write with data takes at most 1 GiB on any target. */
    RMA_SIZE,
    /** Bytes in one injected message. */
    INJECT_SIZE,
    /** Bytes in one injected write. */
    INJECT_RMA_SIZE,
    /** Segments that one send gathers. */
    SEND_SEGMENTS,
    /** Segments that one receive scatters to. */
    RECEIVE_SEGMENTS,
    /** The largest {@link EndpointOptions#transmitDepth(int)}. */
    TRANSMIT_DEPTH,
    /** The largest {@link EndpointOptions#receiveDepth(int)}. */
    RECEIVE_DEPTH
}
