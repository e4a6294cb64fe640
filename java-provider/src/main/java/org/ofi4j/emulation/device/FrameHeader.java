package org.ofi4j.emulation.device;

import java.nio.ByteBuffer;

/** A frame's header, as fields and as 64 little-endian bytes. */
final class FrameHeader {
    static final int BYTES = 64;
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
        into.putLong(at + AT_SOURCE_DESTINATION_QKEY, join(sourceQp | destinationQp << 16, qkey));
        into.putLong(at + AT_DATA_KEY, join(data, key));
        into.putLong(at + AT_ADDRESS, address);
        into.putLong(at + AT_TOTAL, join(total, 0));
        into.putLong(at + AT_RESERVED, 0);
    }

    private static long join(int low, int high) {
        return Integer.toUnsignedLong(low) | (long) high << 32;
    }

    /** Reads a header, and returns whether it is good, whatever came before it. */
    boolean read(ByteBuffer from, int at) {
        long first = from.getLong(at + AT_VERSION_TYPE_FLAGS_STATUS_LENGTH);
        type = (int) first >>> 8 & 0xff;
        flags = (int) first >>> 16 & 0xff;
        status = (int) first >>> 24;
        length = (int) (first >>> 32);
        sequence = from.getLong(at + AT_SEQUENCE);
        ack = from.getLong(at + AT_ACK);
        long ends = from.getLong(at + AT_SOURCE_DESTINATION_QKEY);
        sourceQp = (int) ends & 0xffff;
        destinationQp = (int) ends >>> 16;
        qkey = (int) (ends >>> 32);
        long dataAndKey = from.getLong(at + AT_DATA_KEY);
        data = (int) dataAndKey;
        key = (int) (dataAndKey >>> 32);
        address = from.getLong(at + AT_ADDRESS);
        total = from.getInt(at + AT_TOTAL);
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
