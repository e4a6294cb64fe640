package org.ofi4j.emulation.device;

import java.nio.ByteBuffer;

/** A frame's header, as fields and as little-endian bytes. */
final class FrameHeader {
    static final int BYTES = 64;
    /** In shared memory, a send without remote data has only the fields that it uses. */
    static final int SHORT_BYTES = 32;

    static final int WINDOW = 256;
    static final int FRAGMENT_BYTES = 65_536;

    static final int HELLO = 1;
    static final int ACK = 2;
    static final int SEND = 3;
    static final int WRITE = 4;
    static final int READ = 5;
    static final int VOID = 6;
    static final int NAK = 7;
    static final int READ_DATA = 8;

    static final int DATA = 1;
    static final int UNSOLICITED = 2;

    private static final int SHORT_SEND = 9;
    private static final byte VERSION = 1;
    private static final int MAX_HELLO_BYTES = 256;
    /* The words that hold several fields, lowest bits first, and those that hold one. */
    private static final int AT_VERSION_TYPE_FLAGS_STATUS_LENGTH = 0;
    private static final int AT_SEQUENCE = 8;
    private static final int AT_ACK = 16;
    private static final int AT_SOURCE_DESTINATION_QKEY = 24;
    private static final int AT_DATA_KEY = 32;
    private static final int AT_ADDRESS = 40;
    private static final int AT_TOTAL = 48;
    private static final int AT_RESERVED = 56;

    int type;
    int flags;
    int status;
    int length;
    long sequence;
    long ack;
    int sourceQp;
    int destinationQp;
    int qkey;
    int data;
    int key;
    long address;
    int total;

    FrameHeader reset(int newType, long newSequence, long newAck) {
        type = newType;
        sequence = newSequence;
        ack = newAck;
        flags = 0;
        status = 0;
        length = 0;
        sourceQp = 0;
        destinationQp = 0;
        qkey = 0;
        data = 0;
        key = 0;
        address = 0;
        total = 0;
        return this;
    }

    boolean has(int flag) {
        return (flags & flag) != 0;
    }

    boolean isRequest() {
        return type >= SEND && type <= VOID;
    }

    void write(ByteBuffer into, int at) {
        into.putLong(
                at + AT_VERSION_TYPE_FLAGS_STATUS_LENGTH,
                join(VERSION | type << 8 | flags << 16 | status << 24, length));
        into.putLong(at + AT_SEQUENCE, sequence);
        into.putLong(at + AT_ACK, ack);
        into.putLong(at + AT_SOURCE_DESTINATION_QKEY, ends(sourceQp, destinationQp, qkey));
        into.putLong(at + AT_DATA_KEY, join(data, key));
        into.putLong(at + AT_ADDRESS, address);
        into.putLong(at + AT_TOTAL, join(total, 0));
        into.putLong(at + AT_RESERVED, 0);
    }

    private static long join(int low, int high) {
        return Integer.toUnsignedLong(low) | (long) high << 32;
    }

    static long ends(int sourceQp, int destinationQp, int qkey) {
        return join(sourceQp | destinationQp << 16, qkey);
    }

    static int sourceQp(long ends) {
        return (int) ends & 0xffff;
    }

    static int destinationQp(long ends) {
        return (int) ends >>> 16;
    }

    static int qkey(long ends) {
        return (int) (ends >>> 32);
    }

    /** The size of the header of a send without remote data. */
    static int sendBytes(boolean shared) {
        return shared ? SHORT_BYTES : BYTES;
    }

    private static int sendStart(boolean shared) {
        return VERSION | (shared ? SHORT_SEND : SEND) << 8;
    }

    /** Writes the header of a send without remote data. */
    static void writeSend(ByteBuffer into, int at, boolean shared, int length, long sequence, long ack, long ends) {
        into.putLong(at + AT_VERSION_TYPE_FLAGS_STATUS_LENGTH, join(sendStart(shared), length));
        into.putLong(at + AT_SEQUENCE, sequence);
        into.putLong(at + AT_ACK, ack);
        into.putLong(at + AT_SOURCE_DESTINATION_QKEY, ends);
        if (!shared) {
            into.putLong(at + AT_DATA_KEY, 0).putLong(at + AT_ADDRESS, 0);
            into.putLong(at + AT_TOTAL, 0).putLong(at + AT_RESERVED, 0);
        }
    }

    /** The length of the send without remote data that begins at an index, or a negative number if none does. */
    static int sendLengthAt(ByteBuffer from, int at, boolean shared) {
        long first = from.getLong(at + AT_VERSION_TYPE_FLAGS_STATUS_LENGTH);
        return (int) first == sendStart(shared) && first >>> 32 <= Device.MAX_MESSAGE_BYTES ? (int) (first >>> 32) : -1;
    }

    static long sequenceAt(ByteBuffer from, int at) {
        return from.getLong(at + AT_SEQUENCE);
    }

    static long ackAt(ByteBuffer from, int at) {
        return from.getLong(at + AT_ACK);
    }

    static long endsAt(ByteBuffer from, int at) {
        return from.getLong(at + AT_SOURCE_DESTINATION_QKEY);
    }

    /** The size of the header that begins at an index, where at least {@link #SHORT_BYTES} lie. */
    static int bytesAt(ByteBuffer from, int at, boolean shared) {
        return shared && sendLengthAt(from, at, true) >= 0 ? SHORT_BYTES : BYTES;
    }

    /** Reads a header of a size, and returns whether it is good, whatever came before it. */
    boolean read(ByteBuffer from, int at, int headerBytes) {
        long first = from.getLong(at + AT_VERSION_TYPE_FLAGS_STATUS_LENGTH);
        reset(SEND, sequenceAt(from, at), ackAt(from, at));
        length = (int) (first >>> 32);
        long ends = endsAt(from, at);
        sourceQp = sourceQp(ends);
        destinationQp = destinationQp(ends);
        qkey = qkey(ends);
        if (headerBytes == BYTES) {
            type = (int) first >>> 8 & 0xff;
            flags = (int) first >>> 16 & 0xff;
            status = (int) first >>> 24;
            long dataAndKey = from.getLong(at + AT_DATA_KEY);
            data = (int) dataAndKey;
            key = (int) (dataAndKey >>> 32);
            address = from.getLong(at + AT_ADDRESS);
            total = from.getInt(at + AT_TOTAL);
        }
        return (byte) first == VERSION && (length | sequence | ack) >= 0 && fitsItsType();
    }

    private boolean fitsItsType() {
        return switch (type) {
            case HELLO -> length >= 2 * Gid.BYTES && length <= MAX_HELLO_BYTES;
            case ACK, VOID -> length == 0;
            case SEND -> length <= Device.MAX_MESSAGE_BYTES;
            case WRITE -> length <= FRAGMENT_BYTES && (!has(DATA) || (total >= 0 && total <= Device.MAX_RDMA_BYTES));
            case READ -> length == 0 && total >= 0 && total <= FRAGMENT_BYTES;
            case NAK -> length == 0 && status != 0;
            case READ_DATA -> length <= FRAGMENT_BYTES;
            default -> false;
        };
    }
}
