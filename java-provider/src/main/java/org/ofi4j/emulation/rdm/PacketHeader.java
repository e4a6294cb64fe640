package org.ofi4j.emulation.rdm;

import java.nio.ByteBuffer;
import org.ofi4j.emulation.fabric.RawAddress;
import org.ofi4j.spi.Request;

/** A packet's header, as values and as little-endian bytes. */
final class PacketHeader {
    /** A range of memory: address, length and key. */
    static final int RANGE_BYTES = 24;
    /** On a clear-to-send: it belongs to a read. */
    static final int OF_READ = 1 << 7;

    static final int HAS_DATA = 1 << 1;

    private static final int VERSION = 4;
    private static final int HAS_ADDRESS = 1;
    private static final int HAS_CONNECTION = 1 << 15;
    /** The optional raw address: its length, its bytes, and padding to 8. */
    private static final int ADDRESS_PART_BYTES = 40;

    private static final int MIN_HANDSHAKE_WORDS = 4;

    PacketType type = PacketType.HANDSHAKE;
    int data;
    /** Of a decoded packet: where in its buffer its ranges and its payload start, and the payload's length. */
    int targetsAt;

    int sourcesAt;
    int payloadAt;
    int payloadLength;
    private final long[] values = new long[HeaderField.values().length];
    /** A bit for each field that has a value. The others count as 0, so no packet has to clear them. */
    private int present;

    private int flags;

    long get(HeaderField field) {
        return (present & 1 << field.ordinal()) == 0 ? 0 : values[field.ordinal()];
    }

    int getInt(HeaderField field) {
        return (int) get(field);
    }

    PacketHeader set(HeaderField field, long value) {
        values[field.ordinal()] = value;
        present |= 1 << field.ordinal();
        return this;
    }

    boolean has(int flag) {
        return (flags & flag) != 0;
    }

    boolean hasData() {
        return type.family != PacketType.Family.CONTROL && (flags & HAS_DATA) != 0;
    }

    /** Whether it takes its turn among its sender's messages: it is part of one, or tells that one has failed. */
    boolean isInSequence() {
        return type.family.numbered
                || (type == PacketType.PEER_ERROR && get(HeaderField.REFERENCE_KIND) != PacketSender.OF_OPERATION);
    }

    /** Of a decoded request: the bytes of its whole operation. */
    long totalLength() {
        return type.protocol == TransferProtocol.EAGER ? payloadLength : get(HeaderField.LENGTH);
    }

    /** Whether it is an atomic on nothing, which only takes its message id. */
    boolean isFiller() {
        return type == PacketType.WRITE_ATOMIC && get(HeaderField.TARGETS) == 0;
    }

    int messageId() {
        return getInt(type == PacketType.PEER_ERROR ? HeaderField.REFERENCE : HeaderField.MESSAGE_ID);
    }

    /** Starts a header to encode. A request names its sender in full until the peer's handshake has come. */
    PacketHeader begin(PacketType newType, int ownQkey, boolean withAddress) {
        present = 0;
        type = newType;
        boolean inFull = withAddress && type.family != PacketType.Family.CONTROL;
        flags = type.family.flags | (inFull ? HAS_ADDRESS : HAS_CONNECTION);
        return set(HeaderField.CONNECTION, ownQkey);
    }

    /** How a request starts that has no remote data, and goes to a peer whose handshake has come. */
    static int firstWordAfterHandshake(PacketType type) {
        return firstWord(type, type.family.flags | HAS_CONNECTION);
    }

    private static int firstWord(PacketType type, int flags) {
        return type.code | VERSION << 8 | flags << 16;
    }

    PacketHeader flag(int flag) {
        flags |= flag;
        return this;
    }

    PacketHeader data(int value) {
        data = value;
        return flag(HAS_DATA);
    }

    /** The length of what {@link #encode} writes, with room for its ranges. */
    int size() {
        if (type.family == PacketType.Family.CONTROL) {
            return type.bytes;
        }
        return type.bytes
                + RANGE_BYTES * (getInt(HeaderField.TARGETS) + getInt(HeaderField.SOURCES))
                + ((flags & HAS_ADDRESS) != 0 ? ADDRESS_PART_BYTES : Integer.BYTES)
                + (hasData() ? Long.BYTES : 0);
    }

    /** Writes all but the ranges, whose places it leaves in {@link #targetsAt} and {@link #sourcesAt}. */
    void encode(ByteBuffer into, byte[] ownAddress) {
        into.putInt(0, firstWord(type, flags));
        int at = Integer.BYTES;
        for (HeaderField field : type.fields) {
            if (field.bytes == Long.BYTES) {
                into.putLong(at, get(field));
            } else {
                into.putInt(at, getInt(field));
            }
            at += field.bytes;
        }
        if (type.family == PacketType.Family.CONTROL) {
            return;
        }
        targetsAt = at;
        at += RANGE_BYTES * getInt(HeaderField.TARGETS);
        if ((flags & HAS_ADDRESS) != 0) {
            into.putInt(at, ADDRESS_PART_BYTES - Integer.BYTES).put(at + Integer.BYTES, ownAddress);
            into.putInt(at + ADDRESS_PART_BYTES - Integer.BYTES, 0);
            at += ADDRESS_PART_BYTES;
        }
        if (hasData()) {
            into.putLong(at, Integer.toUnsignedLong(data));
            at += Long.BYTES;
        }
        if ((flags & HAS_CONNECTION) != 0) {
            into.putInt(at, getInt(HeaderField.CONNECTION));
            at += Integer.BYTES;
        }
        sourcesAt = at;
    }

    static void putRange(ByteBuffer into, int at, long address, long length, long key) {
        into.putLong(at, address).putLong(at + Long.BYTES, length).putLong(at + 2 * Long.BYTES, key);
    }

    /** Reads a packet, and returns whether it is well-formed, of a known type, and names its sender. */
    boolean decode(ByteBuffer from, int start, int length) {
        int first = length < Integer.BYTES ? 0 : from.getInt(start);
        PacketType found = PacketType.of(first & 0xff);
        if (found == null || (first >>> 8 & 0xff) < VERSION || length < found.bytes) {
            return false;
        }
        present = 0;
        type = found;
        flags = first >>> 16;
        int at = start + Integer.BYTES;
        for (HeaderField field : type.fields) {
            set(field, field.bytes == Long.BYTES ? from.getLong(at) : Integer.toUnsignedLong(from.getInt(at)));
            at += field.bytes;
        }
        int end = start + length;
        payloadAt =
                type.family == PacketType.Family.CONTROL ? endOfControl(from, at, end) : endOfRequest(from, at, end);
        payloadLength = end - payloadAt;
        return payloadAt > 0 && payloadLength >= 0 && (get(HeaderField.LENGTH) | get(HeaderField.OFFSET)) >= 0;
    }

    private int endOfControl(ByteBuffer from, int endOfFields, int end) {
        if (type == PacketType.HANDSHAKE) {
            // A later version may have more feature words, which push the connection id back.
            long at = (get(HeaderField.WORDS) - MIN_HANDSHAKE_WORDS) * Long.BYTES + endOfFields - Long.BYTES;
            if (get(HeaderField.WORDS) < MIN_HANDSHAKE_WORDS || at + Integer.BYTES > end) {
                return -1;
            }
            set(HeaderField.CONNECTION, from.getInt((int) at));
        }
        return (flags & HAS_CONNECTION) != 0 ? endOfFields : -1;
    }

    private int endOfRequest(ByteBuffer from, int endOfFields, int end) {
        if (get(HeaderField.TARGETS) > Request.MOST_SEGMENTS || get(HeaderField.SOURCES) > Request.MOST_SEGMENTS) {
            return -1;
        }
        targetsAt = endOfFields;
        int at = targetsAt + RANGE_BYTES * getInt(HeaderField.TARGETS);
        if ((flags & HAS_ADDRESS) != 0) {
            int bytes = at + Integer.BYTES <= end ? from.getInt(at) : 0;
            if (bytes < RawAddress.BYTES || bytes > end - at - Integer.BYTES) {
                return -1;
            }
            set(HeaderField.CONNECTION, from.getInt(at + Integer.BYTES + RawAddress.AT_QKEY));
            at += Integer.BYTES + bytes;
        }
        int dataAt = at;
        at += (hasData() ? Long.BYTES : 0) + ((flags & HAS_CONNECTION) != 0 ? Integer.BYTES : 0);
        if (at > end || (flags & (HAS_ADDRESS | HAS_CONNECTION)) == 0) {
            return -1;
        }
        data = hasData() ? from.getInt(dataAt) : 0;
        if ((flags & HAS_ADDRESS) == 0) {
            set(HeaderField.CONNECTION, from.getInt(at - Integer.BYTES));
        }
        sourcesAt = at;
        return at + RANGE_BYTES * getInt(HeaderField.SOURCES);
    }
}
