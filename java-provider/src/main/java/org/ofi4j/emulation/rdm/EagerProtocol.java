package org.ofi4j.emulation.rdm;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import org.ofi4j.OperationKind;
import org.ofi4j.emulation.device.Device;
import org.ofi4j.emulation.device.WorkRequest;
import org.ofi4j.emulation.fabric.EmulatedRegion;
import org.ofi4j.spi.EfaStatus;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.Request;

/**
 * The commonest case, without a {@link RdmOperation}: a message of one packet between endpoints that know each other, where
 * nothing goes wrong. Its packets and outcomes are those of {@link TxOperation} and {@link RxOperation}, which take all else.
 */
final class EagerProtocol {
    private static final int UNTAGGED = PacketHeader.firstWordOfPlain(PacketType.EAGER_MESSAGE);
    private static final int TAGGED = PacketHeader.firstWordOfPlain(PacketType.EAGER_TAGGED);

    /* A header is the first word, the message id, the tag if there is one, and the sender's Q key. */
    private static final int AT_ID = Integer.BYTES;
    private static final int AT_TAG = AT_ID + Integer.BYTES;
    private static final int UNTAGGED_BYTES = AT_TAG + Integer.BYTES;
    private static final int TAGGED_BYTES = UNTAGGED_BYTES + Long.BYTES;

    private final RdmEndpoint endpoint;

    EagerProtocol(RdmEndpoint endpoint) {
        this.endpoint = endpoint;
    }

    /** Posts a send and returns true, if it is this case. Its work request carries the token. */
    boolean trySend(Request request, RdmPeer to) {
        if ((request.flags & ~(Request.TAGGED | Request.MORE | Request.INJECT)) != 0
                || request.length > Device.MAX_MESSAGE_BYTES - TAGGED_BYTES
                || !to.has(RdmPeer.PEER_ERRORS)
                || to.lostIds != null) {
            return false;
        }
        boolean tagged = request.has(Request.TAGGED);
        int header = tagged ? TAGGED_BYTES : UNTAGGED_BYTES;
        int length = (int) request.length;
        boolean copies = request.has(Request.INJECT) || header + length <= Device.MAX_INLINE_BYTES;
        WorkRequest packet = endpoint.device.pool().take(copies ? header + length : header);
        packet.buffer.putLong(
                0, (long) to.nextId++ << Integer.SIZE | Integer.toUnsignedLong(tagged ? TAGGED : UNTAGGED));
        if (tagged) {
            packet.buffer.putLong(AT_TAG, request.tag);
        }
        packet.buffer.putInt(header - Integer.BYTES, endpoint.queuePair.qkey());
        if (copies) {
            EmulatedRegion.gather(request, packet.segments).get(0, packet.buffer, header, length);
            packet.segments.clear();
            packet.addOwn(header + length);
        } else {
            EmulatedRegion.gather(request, packet.addOwn(header).segments);
        }
        packet.as(WorkRequest.Opcode.SEND).ownedBy(to).token = request.token;
        if (request.has(Request.MORE)) {
            endpoint.queuePair.post(to.route, packet);
        } else {
            endpoint.queuePair.postAndRing(to.route, packet);
        }
        return true;
    }

    /** Whether the device's work is one of its sends. */
    static boolean isOwn(WorkRequest work) {
        return work.token != Entry.NO_TOKEN && work.opcode == WorkRequest.Opcode.SEND;
    }

    /** Reports one of its sends and returns true, if that has succeeded. */
    boolean tryFinish(WorkRequest packet) {
        if (packet.status != EfaStatus.OK || receiverOf(packet).isOwedSomething()) {
            return false;
        }
        receiverOf(packet).backOffNanos = 0;
        endpoint.bindings.transmitted(OperationKind.SEND, packet.token, EfaStatus.OK);
        endpoint.device.pool().give(packet);
        return true;
    }

    /** Makes a transfer for one of its sends that {@link #tryFinish} has left. */
    void handOver(WorkRequest packet) {
        endpoint.operations.tx().adopt(packet, receiverOf(packet), packet.buffer.getInt(AT_ID));
        packet.token = Entry.NO_TOKEN;
    }

    private static RdmPeer receiverOf(WorkRequest packet) {
        return (RdmPeer) requireNonNull(packet.owner);
    }

    /** Puts an arriving packet straight into its receive and returns true, if it is this case. */
    boolean tryReceive(int device, int queuePair, ByteBuffer bytes, int at, int length) {
        long start = length < UNTAGGED_BYTES ? 0 : bytes.getLong(at);
        boolean tagged = (int) start == TAGGED && length >= TAGGED_BYTES;
        if (!tagged && (int) start != UNTAGGED) {
            return false;
        }
        int header = tagged ? TAGGED_BYTES : UNTAGGED_BYTES;
        RdmPeer from = endpoint.knownPeer(device, queuePair, bytes.getInt(at + header - Integer.BYTES));
        if (from == null
                || !from.handshakeSent
                || (int) (start >>> Integer.SIZE) != from.expectedId
                || !from.early.isEmpty()
                || from.isOwedSomething()) {
            return false;
        }
        long tag = tagged ? bytes.getLong(at + AT_TAG) : 0;
        if (NoticeTags.isNotice(tag, length - header)
                || !endpoint.receives.tryFill(from, tagged, tag, bytes, at + header, length - header)) {
            return false;
        }
        from.expectedId++;
        return true;
    }
}
