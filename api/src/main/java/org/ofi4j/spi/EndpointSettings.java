package org.ofi4j.spi;

import org.ofi4j.EndpointOptions;

/** What an endpoint is opened with: {@link EndpointOptions}, checked and with defaults filled in. */
public final class EndpointSettings {
    /** The API lets no more transmits be outstanding than this. */
    public int transmitDepth;
    /** The API lets no more receives be outstanding than this. */
    public int receiveDepth;
    /** From 0 to 7, or -1 for the fabric's default. */
    public int rnrRetry;
    /** A multi-receive buffer is released when fewer bytes are free. */
    public int multiReceiveMinimum;
    /** Whether a write with data arrives without using a receive. */
    public boolean unsolicitedWriteReceive;
    /** Whether peers may be taken to have this endpoint's features. */
    public boolean homogeneousPeers;

    /** Settings that are all zero. */
    public EndpointSettings() {}
}
