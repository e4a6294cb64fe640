package org.ofi4j.emulation.link;

/**
 * Where a link listens.
 *
 * @param ipv4 the IPv4 address, with its first number in the highest byte
 * @param port the port, from 0 to 65535
 */
public record LinkAddress(int ipv4, int port) {
    public static final int LOOPBACK = 0x7f000001;

    public LinkAddress {
        if (port < 0 || port > 0xffff) {
            throw new IllegalArgumentException("port " + port + " is outside 0 to 65535");
        }
    }

    /** Whether it lies in 127.0.0.0/8. */
    public boolean isLoopback() {
        return ipv4 >>> 24 == 127;
    }

    /** Whether what listens here may dial that: loopback reaches only loopback. */
    public boolean mayDial(LinkAddress remote) {
        return !isLoopback() || remote.isLoopback();
    }

    /** The IPv4 address in dotted form. */
    public String host() {
        return (ipv4 >>> 24) + "." + (ipv4 >>> 16 & 0xff) + "." + (ipv4 >>> 8 & 0xff) + "." + (ipv4 & 0xff);
    }

    @Override
    public String toString() {
        return host() + ":" + port;
    }
}
