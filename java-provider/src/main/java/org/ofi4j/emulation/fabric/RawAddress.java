package org.ofi4j.emulation.fabric;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.emulation.device.Gid;
import org.ofi4j.emulation.device.QueuePair;
import org.ofi4j.emulation.device.Route;

/** An endpoint's address as libfabric's EFA provider has it: GID, queue pair, padding, Q key and 8 unused bytes. */
public final class RawAddress {
    public static final int BYTES = 32;
    public static final int AT_QKEY = 20;

    private static final int AT_QUEUE_PAIR = 16;

    private RawAddress() {}

    static byte[] of(Gid gid, QueuePair queuePair) {
        ByteBuffer bytes = ByteBuffer.allocate(BYTES).order(ByteOrder.LITTLE_ENDIAN);
        gid.write(bytes, 0);
        return bytes.putShort(AT_QUEUE_PAIR, (short) queuePair.number)
                .putInt(AT_QKEY, queuePair.qkey)
                .array();
    }

    static Route route(QueuePair from, byte[] address) {
        ByteBuffer bytes = ByteBuffer.wrap(address).order(ByteOrder.LITTLE_ENDIAN);
        Gid gid = address.length == BYTES ? Gid.read(bytes, 0) : null;
        if (gid == null) {
            throw new FabricException(
                    ErrorCode.EADDRNOTAVAIL,
                    "this is no address of an emulated device: java: targets reach only java: and soft: targets");
        }
        return from.route(gid, Short.toUnsignedInt(bytes.getShort(AT_QUEUE_PAIR)), bytes.getInt(AT_QKEY));
    }

    /** Where the device of an address listens, or nothing if the bytes are no emulated device's. */
    public static String hostOf(byte[] address) {
        Gid gid = address.length == BYTES ? Gid.read(ByteBuffer.wrap(address).order(ByteOrder.LITTLE_ENDIAN), 0) : null;
        return gid == null ? "" : gid.address().toString();
    }

    /** One number for all that tells an endpoint from every other that a device knows. */
    public static long identity(int device, int queuePair, int qkey) {
        return (long) device << 48 | (long) queuePair << 32 | Integer.toUnsignedLong(qkey);
    }

    /** The {@link #identity(int, int, int)} of a route's far end. */
    public static long identity(Route route) {
        return identity(route.device(), route.destinationQp, route.qkey);
    }
}
