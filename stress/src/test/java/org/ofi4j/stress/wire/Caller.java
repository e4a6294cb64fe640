package org.ofi4j.stress.wire;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import org.ofi4j.Address;

/** Another device, played by the test: it makes the frames of docs/wire.md, and reads those that come back. */
final class Caller {
    static final int HEADER = 64;
    static final int FRAGMENT = 65_536;
    static final int QKEY = 0x1234;
    static final int HELLO = 1;
    static final int ACK = 2;
    static final int SEND = 3;
    static final int WRITE = 4;
    static final int READ = 5;
    static final int VOID = 6;
    static final int NAK = 7;
    static final int READ_DATA = 8;
    static final int AT_FLAGS = 2;
    static final int AT_STATUS = 3;
    static final int AT_LENGTH = 4;
    static final int AT_KEY = 36;
    static final int AT_ADDRESS = 40;
    static final int AT_TOTAL = 48;

    private static final int SHORT_SEND = 9;
    private static final int SHORT_HEADER = 32;
    private static final int RAW_ADDRESS = 32;
    private static final int GID = 16;
    private static final int AT_QKEY = 20;

    /** A request of the device's. */
    record Asked(int type, long sequence, int total) {}

    final ArrayDeque<Asked> asked = new ArrayDeque<>();
    PuppetConnection connection;
    long sequence;

    private final byte[] serialised;
    private final ByteBuffer own = bytes(RAW_ADDRESS);
    private final ByteBuffer far;

    /** A caller of that endpoint, who claims to listen on this host and port. */
    Caller(Address endpoint, int host, int port) {
        serialised = endpoint.toBytes();
        far = bytes(RAW_ADDRESS).put(0, serialised, serialised.length - RAW_ADDRESS, RAW_ADDRESS);
        own.order(ByteOrder.BIG_ENDIAN).putShort((short) 0xfe80).putInt(host).putShort((short) port);
        own.putLong(port * 0x9e3779b97f4a7c15L).order(ByteOrder.LITTLE_ENDIAN).putInt(AT_QKEY, QKEY);
    }

    static ByteBuffer bytes(int length) {
        return ByteBuffer.allocate(length).order(ByteOrder.LITTLE_ENDIAN);
    }

    byte[] rawAddress() {
        return own.array();
    }

    Address address() {
        ByteBuffer address = ByteBuffer.wrap(serialised.clone());
        return Address.fromBytes(
                address.put(serialised.length - RAW_ADDRESS, own.array()).array());
    }

    /** A frame with room for its payload, and its position after the header. */
    static ByteBuffer frame(int type, int length, long number, long ack) {
        ByteBuffer frame = bytes(HEADER + length).put((byte) 1).put((byte) type);
        return frame.putShort((short) 0)
                .putInt(length)
                .putLong(number)
                .putLong(ack)
                .position(HEADER);
    }

    ByteBuffer hello() {
        return frame(HELLO, 2 * GID, 0, 0).put(own.slice(0, GID)).put(far.slice(0, GID));
    }

    ByteBuffer request(int type, int length) {
        return frame(type, length, ++sequence, 0)
                .putShort(26, far.getShort(GID))
                .putInt(28, far.getInt(AT_QKEY));
    }

    void use(PuppetConnection next) {
        if (connection != null) {
            connection.hangUp();
        }
        connection = next;
        asked.clear();
    }

    void send(ByteBuffer frame) {
        connection.send(asOnTheWire(frame.clear()));
    }

    /** In shared memory, most sends without flags go with the short header. */
    ByteBuffer asOnTheWire(ByteBuffer frame) {
        int payload = frame.remaining() - HEADER;
        if (!connection.shared || payload < 0 || frame.getShort(1) != SEND || frame.getLong(8) % 4 == 0) {
            return frame;
        }
        return bytes(SHORT_HEADER + payload)
                .put(0, frame, 0, SHORT_HEADER)
                .put(SHORT_HEADER, frame, HEADER, payload)
                .put(1, (byte) SHORT_SEND);
    }

    /** Reads the whole frames that the device has written. */
    void listen() {
        ByteBuffer in = connection.written.flip();
        while (in.remaining() >= SHORT_HEADER) {
            ByteBuffer frame = in.slice().order(ByteOrder.LITTLE_ENDIAN);
            boolean isShort = connection.shared && frame.get(1) == SHORT_SEND;
            int type = isShort ? SEND : frame.get(1);
            int header = isShort ? SHORT_HEADER : HEADER;
            int length = frame.getInt(AT_LENGTH);
            assertThat(frame.get(0) == 1 && type >= HELLO && type <= READ_DATA && length >= 0 && length <= FRAGMENT)
                    .as("the device's own frame is good")
                    .isTrue();
            if (length > frame.remaining() - header) {
                break;
            }
            if (type >= SEND && type <= VOID) {
                asked.add(new Asked(type, frame.getLong(8), isShort ? 0 : frame.getInt(AT_TOTAL)));
            }
            Estate.requireNoSecret(frame.slice(header, length), type == READ_DATA);
            in.position(in.position() + header + length);
        }
        in.compact();
    }
}
