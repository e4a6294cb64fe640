package org.ofi4j.emulation.rdm;

import static java.util.Objects.requireNonNull;
import static org.ofi4j.emulation.rdm.HeaderField.ATOMIC_OPERATION;
import static org.ofi4j.emulation.rdm.HeaderField.ATOMIC_TYPE;
import static org.ofi4j.emulation.rdm.HeaderField.CONNECTION;
import static org.ofi4j.emulation.rdm.HeaderField.CREDITS;
import static org.ofi4j.emulation.rdm.HeaderField.ERROR;
import static org.ofi4j.emulation.rdm.HeaderField.FEATURES;
import static org.ofi4j.emulation.rdm.HeaderField.LENGTH;
import static org.ofi4j.emulation.rdm.HeaderField.MESSAGE_ID;
import static org.ofi4j.emulation.rdm.HeaderField.OFFSET;
import static org.ofi4j.emulation.rdm.HeaderField.PADDING;
import static org.ofi4j.emulation.rdm.HeaderField.RECEIVE_ID;
import static org.ofi4j.emulation.rdm.HeaderField.REFERENCE;
import static org.ofi4j.emulation.rdm.HeaderField.REFERENCE_KIND;
import static org.ofi4j.emulation.rdm.HeaderField.SEND_ID;
import static org.ofi4j.emulation.rdm.HeaderField.SOURCES;
import static org.ofi4j.emulation.rdm.HeaderField.TAG;
import static org.ofi4j.emulation.rdm.HeaderField.TARGETS;
import static org.ofi4j.emulation.rdm.HeaderField.WINDOW;
import static org.ofi4j.emulation.rdm.HeaderField.WORDS;
import static org.ofi4j.emulation.rdm.TransferProtocol.EAGER;
import static org.ofi4j.emulation.rdm.TransferProtocol.LONG_CTS;
import static org.ofi4j.emulation.rdm.TransferProtocol.LONG_READ;
import static org.ofi4j.emulation.rdm.TransferProtocol.MEDIUM;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The packets of protocol v4 that this side speaks, each with its fields in wire order after the type, version and
 * flags. DC stands for delivery-complete: the receiver answers with a receipt.
 */
@SuppressWarnings("ImmutableEnumChecker") // The arrays are never written; lists would cost each packet time.
enum PacketType {
    CLEAR_TO_SEND(3, CONNECTION, SEND_ID, RECEIVE_ID, LENGTH),
    DATA(4, RECEIVE_ID, LENGTH, OFFSET, CONNECTION, PADDING),
    READ_RESPONSE(5, CONNECTION, RECEIVE_ID, SEND_ID, LENGTH),
    END_OF_READ(7, SEND_ID, RECEIVE_ID, CONNECTION),
    ATOMIC_RESPONSE(8, CONNECTION, PADDING, RECEIVE_ID, LENGTH),
    HANDSHAKE(9, WORDS, FEATURES, CONNECTION, PADDING),
    RECEIPT(10, SEND_ID, MESSAGE_ID, CONNECTION),
    PEER_ERROR(12, REFERENCE, REFERENCE_KIND, ERROR, CONNECTION),

    EAGER_MESSAGE(64, Family.MESSAGE, EAGER, MESSAGE_ID),
    EAGER_TAGGED(65, Family.TAGGED, EAGER, MESSAGE_ID, TAG),
    MEDIUM_MESSAGE(66, Family.MESSAGE, MEDIUM, MESSAGE_ID, LENGTH, OFFSET),
    MEDIUM_TAGGED(67, Family.TAGGED, MEDIUM, MESSAGE_ID, LENGTH, OFFSET, TAG),
    LONG_CTS_MESSAGE(68, Family.MESSAGE, LONG_CTS, MESSAGE_ID, LENGTH, SEND_ID, CREDITS),
    LONG_CTS_TAGGED(69, Family.TAGGED, LONG_CTS, MESSAGE_ID, LENGTH, SEND_ID, CREDITS, TAG),
    EAGER_WRITE(70, Family.WRITE, EAGER, TARGETS),
    LONG_CTS_WRITE(71, Family.WRITE, LONG_CTS, TARGETS, LENGTH, SEND_ID, CREDITS),
    SHORT_READ(72, Family.READ, EAGER, TARGETS, LENGTH, RECEIVE_ID, WINDOW),
    LONG_CTS_READ(73, Family.READ, LONG_CTS, TARGETS, LENGTH, RECEIVE_ID, WINDOW),
    WRITE_ATOMIC(74, Family.ATOMIC, EAGER, MESSAGE_ID, TARGETS, ATOMIC_TYPE, ATOMIC_OPERATION, PADDING),
    FETCH_ATOMIC(75, Family.FETCH, EAGER, MESSAGE_ID, TARGETS, ATOMIC_TYPE, ATOMIC_OPERATION, RECEIVE_ID),
    COMPARE_ATOMIC(76, Family.COMPARE, EAGER, MESSAGE_ID, TARGETS, ATOMIC_TYPE, ATOMIC_OPERATION, RECEIVE_ID),
    LONG_READ_MESSAGE(128, Family.MESSAGE, LONG_READ, MESSAGE_ID, LENGTH, SEND_ID, SOURCES),
    LONG_READ_TAGGED(129, Family.TAGGED, LONG_READ, MESSAGE_ID, LENGTH, SEND_ID, SOURCES, TAG),
    LONG_READ_WRITE(130, Family.WRITE, LONG_READ, TARGETS, LENGTH, SEND_ID, SOURCES),
    DC_EAGER_MESSAGE(133, Family.MESSAGE, EAGER, MESSAGE_ID, SEND_ID, PADDING),
    DC_EAGER_TAGGED(134, Family.TAGGED, EAGER, MESSAGE_ID, SEND_ID, PADDING, TAG),
    DC_MEDIUM_MESSAGE(135, Family.MESSAGE, MEDIUM, MESSAGE_ID, SEND_ID, PADDING, LENGTH, OFFSET),
    DC_MEDIUM_TAGGED(136, Family.TAGGED, MEDIUM, MESSAGE_ID, SEND_ID, PADDING, LENGTH, OFFSET, TAG),
    DC_LONG_CTS_MESSAGE(137, Family.MESSAGE, LONG_CTS, MESSAGE_ID, LENGTH, SEND_ID, CREDITS),
    DC_LONG_CTS_TAGGED(138, Family.TAGGED, LONG_CTS, MESSAGE_ID, LENGTH, SEND_ID, CREDITS, TAG),
    DC_EAGER_WRITE(139, Family.WRITE, EAGER, TARGETS, SEND_ID, PADDING),
    DC_LONG_CTS_WRITE(140, Family.WRITE, LONG_CTS, TARGETS, LENGTH, SEND_ID, CREDITS),
    DC_WRITE_ATOMIC(141, Family.ATOMIC, EAGER, MESSAGE_ID, TARGETS, ATOMIC_TYPE, ATOMIC_OPERATION, SEND_ID);

    /** What a packet asks for, with the flags that say so in its header. */
    enum Family {
        /** It is no request, but a step of an operation that one has begun. */
        CONTROL(0, false),
        MESSAGE(1 << 2, true),
        TAGGED(1 << 2 | 1 << 3, true),
        WRITE(1 << 4, false),
        READ(1 << 4, false),
        ATOMIC(1 << 5, true),
        FETCH(1 << 5, true),
        COMPARE(1 << 5, true);

        final int flags;
        final boolean numbered;

        Family(int flags, boolean numbered) {
            this.flags = flags;
            this.numbered = numbered;
        }
    }

    private static final int FIRST_DC = 133;
    private static final @Nullable PacketType[] BY_CODE = new PacketType[256];
    private static final @Nullable PacketType[] REQUESTS = new PacketType[Family.values().length * 8];

    static {
        for (PacketType type : values()) {
            BY_CODE[type.code] = type;
            REQUESTS[index(type.family, type.protocol, type.wantsReceipt())] = type;
        }
    }

    final int code;
    final Family family;
    final TransferProtocol protocol;
    final HeaderField[] fields;
    /** The length of its fixed part. */
    final int bytes;

    PacketType(int code, HeaderField... fields) {
        this(code, Family.CONTROL, EAGER, fields);
    }

    PacketType(int code, Family family, TransferProtocol protocol, HeaderField... fields) {
        this.code = code;
        this.family = family;
        this.protocol = protocol;
        this.fields = fields;
        bytes = Integer.BYTES
                + Arrays.stream(fields).mapToInt(field -> field.bytes).sum();
    }

    static @Nullable PacketType of(int code) {
        return BY_CODE[code];
    }

    /** The request for a purpose. Those that are always answered have no form with a receipt, and need none. */
    static PacketType request(Family family, TransferProtocol protocol, boolean receipt) {
        PacketType type = REQUESTS[index(family, protocol, receipt)];
        return type != null ? type : requireNonNull(REQUESTS[index(family, protocol, false)]);
    }

    boolean wantsReceipt() {
        return code >= FIRST_DC;
    }

    private static int index(Family family, TransferProtocol protocol, boolean receipt) {
        return family.ordinal() * 8 + protocol.ordinal() * 2 + (receipt ? 1 : 0);
    }
}
