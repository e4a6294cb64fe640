package org.ofi4j.stress.wire;

import java.nio.ByteBuffer;
import java.util.List;
import org.ofi4j.AtomicOperation;
import org.ofi4j.AtomicType;

/** Makes plausible packets of the RDM protocol, and then damages some. Its layouts owe nothing to the provider's. */
final class Packets {
    /** A type's number, and a letter for each of its fields: see {@link #field}. */
    private static final List<String> LAYOUTS = List.of(
            "3 ciil",
            "4 iloc0",
            "5 ciil",
            "7 iic",
            "8 c0il",
            "9 wfc0",
            "10 imc",
            "12 ikec",
            "64 m",
            "65 mt",
            "66 mlo",
            "67 mlot",
            "68 mli0",
            "69 mli0t",
            "70 T",
            "71 Tli0",
            "72 TliW",
            "73 TliW",
            "74 mTap0",
            "75 mTapi",
            "76 mTapi",
            "128 mliS",
            "129 mliSt",
            "130 TliS",
            "133 mi0",
            "134 mi0t",
            "135 mi0lo",
            "136 mi0lot",
            "137 mli0",
            "138 mli0t",
            "139 Ti0",
            "140 Tli0",
            "141 mTapi",
            "4 iloc0",
            "9 wfc0",
            "64 m",
            "65 mt");

    private static final int FIRST_REQUEST = 64;
    private static final int VERSION = 4;
    private static final int HAS_ADDRESS = 1;
    private static final int HAS_DATA = 2;
    private static final int MESSAGE = 4;
    private static final int TAGGED = 8;
    private static final int HAS_CONNECTION = 0x8000;
    private static final int LARGEST = 8928;

    private final Script script;
    private final Estate estate;
    private final byte[] sender;
    private int messageId;
    private long length;
    private int targets;
    private int sources;

    Packets(Script script, Estate estate, byte[] sender) {
        this.script = script;
        this.estate = estate;
        this.sender = sender;
    }

    /** An empty tagged message with {@link Owner#PROOF}, as a sender's first. */
    static ByteBuffer proof(long tag) {
        ByteBuffer packet = Caller.bytes(28).put((byte) 65).put((byte) VERSION);
        packet.putShort((short) (MESSAGE | TAGGED | HAS_DATA | HAS_CONNECTION)).putInt(0);
        return packet.putLong(tag).putLong(Owner.PROOF).putInt(Caller.QKEY).flip();
    }

    ByteBuffer next() {
        String[] layout = LAYOUTS.get(script.below(LAYOUTS.size())).split(" ");
        int type = Integer.parseInt(layout[0]);
        int flags = HAS_CONNECTION;
        if (type >= FIRST_REQUEST) {
            flags = (int) script.pick(HAS_CONNECTION, HAS_CONNECTION, HAS_CONNECTION | HAS_DATA, HAS_ADDRESS);
            flags |= MESSAGE | (layout[1].endsWith("t") ? TAGGED : 0);
        }
        length = script.oneIn(16) ? script.pick(1L << 31, 1L << 40, Long.MAX_VALUE, -1) : Owner.size(script);
        targets = 0;
        sources = 0;
        ByteBuffer packet = Caller.bytes(LARGEST).put((byte) type).put((byte) VERSION);
        packet.putShort((short) flags);
        layout[1].chars().forEach(letter -> field(packet, letter));
        if (type >= FIRST_REQUEST) {
            optionalParts(packet, flags);
        }
        script.damage(packet, 6);
        long payload = script.pick(length, length, length, 0, 2 * length, 8);
        int end = packet.position() + (int) Math.max(0, Math.min(payload, packet.remaining()));
        for (int fill = script.below(2); fill > 0 && packet.position() < end; ) {
            packet.put((byte) fill);
        }
        return packet.position(0).limit(script.oneIn(16) ? Math.min(end, script.below(128)) : end);
    }

    private void field(ByteBuffer packet, int letter) {
        switch (letter) {
            case 'c' -> packet.putInt(Caller.QKEY);
            case 'i' -> packet.putInt(1 + script.below(3)); // a transfer's id
            case 'm' -> packet.putInt(script.oneIn(4) ? messageId + (int) script.pick(-1, -2, 1, 2) : messageId++);
            case 't' -> packet.putLong(script.below(2));
            case 'l' -> packet.putLong(length);
            case 'o' -> packet.putLong(script.pick(0, 0, 1, length / 2, length - 8, length, Long.MAX_VALUE));
            case 'T' -> packet.putInt(targets = ranges());
            case 'S' -> packet.putInt(sources = ranges());
            case 'a' -> packet.putInt(script.below(AtomicType.values().length + 1));
            case 'p' -> packet.putInt(script.below(AtomicOperation.values().length + 1));
            case 'w' -> packet.putInt(4); // a handshake's words
            case 'f' -> packet.putLong(script.pick(-1, -1, 0, 0b1010, 0b10_0000_1010));
            case 'W' -> packet.putInt((int) script.pick(0, 9000, -1)); // a read's window
            case 'k' -> packet.putInt(script.below(3)); // what a peer error refers to
            case 'e' -> packet.putInt(script.below(16));
            default -> packet.putInt(0);
        }
    }

    private int ranges() {
        return (int) script.pick(1, 1, 1, 1, 2, 4, 0, 5);
    }

    private void optionalParts(ByteBuffer packet, int flags) {
        putRanges(packet, targets);
        if ((flags & HAS_ADDRESS) != 0) {
            packet.putInt(sender.length + Integer.BYTES).put(sender).putInt(0);
        }
        if ((flags & HAS_DATA) != 0) {
            packet.putLong(1);
        }
        if ((flags & HAS_CONNECTION) != 0) {
            packet.putInt(Caller.QKEY);
        }
        putRanges(packet, sources);
    }

    private void putRanges(ByteBuffer packet, int count) {
        for (int i = 0; i < count; i++) {
            Estate.Range range = estate.range(script, length / count);
            packet.putLong(range.address()).putLong(length / count).putLong(Integer.toUnsignedLong(range.key()));
        }
    }
}
