package org.ofi4j.emulation.device;

import java.nio.ByteBuffer;

/** A frame's header, as fields and as 64 little-endian bytes. */
final class Frame {
    static final int BYTES = 64;
    static final int WINDOW = 256;
    static final int FRAGMENT = 65_536;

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
    private static final int LONGEST_HELLO = 256;
    private static final int AT_TYPE = 1;
    private static final int AT_FLAGS = 2;
    private static final int AT_STATUS = 3;
    private static final int AT_LENGTH = 4;
    private static final int AT_SEQUENCE = 8;
    private static final int AT_ACK = 16;
    private static final int AT_SOURCE_QP = 24;
    private static final int AT_DESTINATION_QP = 26;
    private static final int AT_QKEY = 28;
    private static final int AT_DATA = 32;
    private static final int AT_KEY = 36;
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

    Frame reset(int newType, long newSequence, long newAck) {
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
        into.put(at, VERSION)
                .put(at + AT_TYPE, (byte) type)
                .put(at + AT_FLAGS, (byte) flags)
                .put(at + AT_STATUS, (byte) status)
                .putInt(at + AT_LENGTH, length)
                .putLong(at + AT_SEQUENCE, sequence)
                .putLong(at + AT_ACK, ack)
                .putShort(at + AT_SOURCE_QP, (short) sourceQp)
                .putShort(at + AT_DESTINATION_QP, (short) destinationQp)
                .putInt(at + AT_QKEY, qkey)
                .putInt(at + AT_DATA, data)
                .putInt(at + AT_KEY, key)
                .putLong(at + AT_ADDRESS, address)
                .putLong(at + AT_TOTAL, Integer.toUnsignedLong(total))
                .putLong(at + AT_RESERVED, 0);
    }

    /** Reads a header, and returns whether it is good, whatever came before it. */
    boolean read(ByteBuffer from, int at) {
        type = Byte.toUnsignedInt(from.get(at + AT_TYPE));
        flags = Byte.toUnsignedInt(from.get(at + AT_FLAGS));
        status = Byte.toUnsignedInt(from.get(at + AT_STATUS));
        length = from.getInt(at + AT_LENGTH);
        sequence = from.getLong(at + AT_SEQUENCE);
        ack = from.getLong(at + AT_ACK);
        sourceQp = Short.toUnsignedInt(from.getShort(at + AT_SOURCE_QP));
        destinationQp = Short.toUnsignedInt(from.getShort(at + AT_DESTINATION_QP));
        qkey = from.getInt(at + AT_QKEY);
        data = from.getInt(at + AT_DATA);
        key = from.getInt(at + AT_KEY);
        address = from.getLong(at + AT_ADDRESS);
        total = from.getInt(at + AT_TOTAL);
        return from.get(at) == VERSION && (length | sequence | ack) >= 0 && fitsItsType();
    }

    private boolean fitsItsType() {
        return switch (type) {
            case HELLO -> length >= 2 * Gid.BYTES && length <= LONGEST_HELLO;
            case ACK, VOID -> length == 0;
            case SEND -> length <= Device.LARGEST_MESSAGE;
            case WRITE -> length <= FRAGMENT && (!has(DATA) || (total >= 0 && total <= Device.LARGEST_RDMA));
            case READ -> length == 0 && total >= 0 && total <= FRAGMENT;
            case NAK -> length == 0 && status != 0;
            case READ_DATA -> length <= FRAGMENT;
            default -> false;
        };
    }
}
