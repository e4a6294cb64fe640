package org.ofi4j.emulation;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.ofi4j.OperationKind;
import org.ofi4j.emulation.link.memory.MemoryNetwork;

/** Plays libfabric's side of efa's protocol towards one endpoint, packet by packet, on an endpoint of efa-direct. */
final class Forger {
    static final long GIVEN_UP = 0x6f6669346a2f6775L;

    private static final int EAGER = 64;
    private static final int EAGER_TAGGED = 65;
    private static final int MEDIUM = 66;
    private static final int WRITE_ATOMIC = 74;
    private static final int HANDSHAKE = 9;
    private static final int VERSION_AND_CONNECTION = 4 << 8 | 1 << 31;
    private static final int AT_QKEY = 20;
    private static final int RECEIVES = 64;

    final Bare bare;
    private final Bare other;
    private final int qkey;
    private final List<ByteBuffer> inbox = new ArrayList<>();

    /** It has sent its handshake, which offers no peer errors. */
    Forger(MemoryNetwork network, Bare other) {
        this.other = other;
        bare = new Bare(network, "java:efa-direct,reorder=off");
        qkey = ByteBuffer.wrap(bare.endpoint.address())
                .order(ByteOrder.LITTLE_ENDIAN)
                .getInt(AT_QKEY);
        IntStream.range(0, RECEIVES)
                .forEach(i -> inbox.add(bare.receive(0, i + 1, 8928).order(ByteOrder.LITTLE_ENDIAN)));
        send(HANDSHAKE, 4, 0, 0, qkey, 0);
        Bare.settle(network, bare, other);
    }

    /** A whole message of these four bytes. */
    void message(int id, int content) {
        send(EAGER, id, qkey, content);
    }

    /** Four bytes of a message of eight. */
    void half(int id, int offset) {
        send(MEDIUM, id, 8, 0, offset, 0, qkey, 0);
    }

    void emptyTagged(int id, long tag) {
        send(EAGER_TAGGED, id, (int) tag, (int) (tag >>> 32), qkey);
    }

    void filler(int id) {
        send(WRITE_ATOMIC, id, 0, 0, 0, 0, qkey);
    }

    private void send(int type, int... words) {
        int flags = type == HANDSHAKE ? 0 : type == WRITE_ATOMIC ? 0x20 : type == EAGER_TAGGED ? 0xc : 4;
        ByteBuffer packet = ByteBuffer.allocateDirect(4 + 4 * words.length).order(ByteOrder.LITTLE_ENDIAN);
        packet.asIntBuffer().put(type | VERSION_AND_CONNECTION | flags << 16).put(words);
        bare.post(bare.request(OperationKind.SEND, 0, RECEIVES + 1, packet), other);
    }

    /** The tags of the tagged messages that have come. */
    List<Long> tags() {
        return inbox.stream()
                .filter(packet -> packet.get(0) == EAGER_TAGGED)
                .map(packet -> packet.getLong(8))
                .toList();
    }

    /** The numbered packets that have come, each as its type and its message id. */
    List<String> numbered() {
        return inbox.stream()
                .filter(packet -> packet.get(0) >= EAGER)
                .map(packet -> packet.get(0) + "#" + packet.getInt(4))
                .toList();
    }
}
