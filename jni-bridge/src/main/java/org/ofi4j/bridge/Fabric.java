package org.ofi4j.bridge;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;

/** The fabrics that the bridge knows, in the shim's order, and the form of their addresses. */
enum Fabric {
    EFA("efa"),
    EFA_DIRECT("efa-direct"),
    TCP("tcp"),
    SHM("shm");

    private static final int EFA_LENGTH = 32;
    private static final int GID_LENGTH = 16;
    private static final int EFA_PADDING = 18;
    private static final int EFA_QKEY = 20;
    private static final int EFA_END = 24;
    private static final int SOFT_HOST = 2;
    private static final int SOFT_PORT = 6;

    private static final int SOCKET_LENGTH = 16;
    private static final short AF_INET = 2;
    private static final int SOCKET_PORT = 2;
    private static final int SOCKET_HOST = 4;
    private static final int SOCKET_END = 8;
    private static final byte LOOPBACK = 127;

    private static final Pattern SHM_NAME = Pattern.compile("fi_shm://\\d{1,10}:\\d{1,10}:\\d{1,10}\0");

    final String label;

    Fabric(String label) {
        this.label = label;
    }

    boolean isEfa() {
        return this == EFA || this == EFA_DIRECT;
    }

    /**
     * A peer's address with its padding cleared. libfabric reads an address without knowing its length, and shm maps
     * the file that it names, so anything else is refused here.
     *
     * @param own the address of the endpoint that wants to reach it
     */
    byte[] checkAddress(byte[] address, byte[] own) {
        byte[] copy = address.clone();
        if (isEfa()) {
            require(copy.length == EFA_LENGTH, "it has " + copy.length + " bytes, not " + EFA_LENGTH);
            if (Arrays.equals(copy, 0, GID_LENGTH, new byte[GID_LENGTH], 0, GID_LENGTH)) {
                throw new FabricException(ErrorCode.EADDRNOTAVAIL, "an address whose GID is all zeros names no device");
            }
            Arrays.fill(copy, EFA_PADDING, EFA_QKEY, (byte) 0);
            Arrays.fill(copy, EFA_END, EFA_LENGTH, (byte) 0);
        } else if (this == TCP) {
            require(copy.length == SOCKET_LENGTH, "it has " + copy.length + " bytes, not " + SOCKET_LENGTH);
            ByteBuffer socket = ByteBuffer.wrap(copy).order(ByteOrder.nativeOrder());
            require(
                    socket.getShort(0) == AF_INET && socket.getShort(SOCKET_PORT) != 0 && copy[SOCKET_HOST] != 0,
                    "it is not an IPv4 address with a port");
            if (own[SOCKET_HOST] == LOOPBACK && copy[SOCKET_HOST] != LOOPBACK) {
                throw new FabricException(
                        ErrorCode.EADDRNOTAVAIL,
                        "an endpoint on loopback reaches only loopback: add bind=ADDRESS to the target");
            }
            Arrays.fill(copy, SOCKET_END, SOCKET_LENGTH, (byte) 0);
        } else {
            String name = new String(copy, StandardCharsets.ISO_8859_1);
            require(SHM_NAME.matcher(name).matches(), "it is not the name of an endpoint");
        }
        return copy;
    }

    /** The IPv4 address and port in an address of tcp or of the soft device, or nothing. */
    String hostOf(byte[] address, boolean soft) {
        if (this == TCP && address.length == SOCKET_LENGTH) {
            return hostAt(address, SOCKET_HOST, SOCKET_PORT);
        }
        return soft && address.length == EFA_LENGTH ? hostAt(address, SOFT_HOST, SOFT_PORT) : "";
    }

    private static String hostAt(byte[] address, int host, int port) {
        return IntStream.range(host, host + Integer.BYTES)
                        .mapToObj(i -> Integer.toString(Byte.toUnsignedInt(address[i])))
                        .collect(Collectors.joining("."))
                + ":" + Short.toUnsignedInt(ByteBuffer.wrap(address).getShort(port));
    }

    private void require(boolean valid, String otherwise) {
        if (!valid) {
            throw new FabricException(ErrorCode.EINVAL, "that is no address on " + label + ": " + otherwise);
        }
    }
}
