package org.ofi4j.emulation.rdm;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;
import org.ofi4j.emulation.device.Device;
import org.ofi4j.emulation.device.QueuePair;
import org.ofi4j.emulation.device.Route;
import org.ofi4j.emulation.device.ShortSend;
import org.ofi4j.emulation.device.WorkRequest;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.Request;

/**
 * Messages of one packet between endpoints that know each other. The device has all the state of such a
 * send, and the receiver keeps none. A message that has to wait for something, or fails, gets an {@link RdmOperation}.
 *
 * <p>It reads and writes its header in place: the first word, the message id, the tag and the remote data if there are
 * any, and the sender's Q key.
 */
final class EagerProtocol {
    private static final int UNTAGGED = PacketHeader.firstWordAfterHandshake(PacketType.EAGER_MESSAGE);
    private static final int TAGGED = PacketHeader.firstWordAfterHandshake(PacketType.EAGER_TAGGED);
    private static final int WITH_DATA = PacketHeader.HAS_DATA << Short.SIZE;

    private static final int AT_ID = Integer.BYTES;
    private static final int AT_TAG = AT_ID + Integer.BYTES;
    /* These count back from the header's end. */
    private static final int QKEY_FROM_END = Integer.BYTES;
    private static final int DATA_FROM_END = QKEY_FROM_END + Long.BYTES;

    private final RdmEndpoint endpoint;
    private final QueuePair queuePair;
    private final long qkey;

    EagerProtocol(RdmEndpoint endpoint) {
        this.endpoint = endpoint;
        queuePair = endpoint.queuePair;
        qkey = queuePair.qkey;
    }

    private static int headerBytes(boolean tagged, boolean hasData) {
        return AT_TAG + (tagged ? Long.BYTES : 0) + (hasData ? DATA_FROM_END : QKEY_FROM_END);
    }

    /** Posts a send and returns true, unless it is too long or needs an operation. */
    boolean trySend(Request request, RdmPeer to) {
        boolean tagged = request.has(Request.TAGGED);
        boolean hasData = request.has(Request.DATA);
        int header = headerBytes(tagged, hasData);
        if (request.length > Device.MAX_MESSAGE_BYTES - header
                || request.has(Request.DELIVERY_COMPLETE)
                || !to.has(RdmPeer.PEER_ERRORS)
                || to.lostIds != null) {
            return false;
        }
        int firstWord = (tagged ? TAGGED : UNTAGGED) | (hasData ? WITH_DATA : 0);
        long start = (long) to.nextId++ << Integer.SIZE | Integer.toUnsignedLong(firstWord);
        long data = Integer.toUnsignedLong(request.data);
        long afterTag = hasData ? data : qkey;
        ShortSend send = to.route.nextSend();
        send.setHeader(request.token, header, start, tagged ? request.tag : afterTag, tagged ? afterTag : qkey, qkey);
        if (endpoint.trySetPayload(request, send, header)) {
            queuePair.send(to.route, send, request.has(Request.MORE));
        } else {
            postLonger(request, send, header, to.route);
        }
        return true;
    }

    private void postLonger(Request request, ShortSend header, int headerBytes, Route to) {
        int length = (int) request.length;
        boolean copies = request.has(Request.INJECT) || headerBytes + length <= Device.MAX_INLINE_BYTES;
        WorkRequest packet = header.toWork(endpoint.device.pool, to, copies ? length : 0);
        endpoint.gather(request, packet.segments);
        if (copies) {
            packet.segments.get(headerBytes, packet.buffer, headerBytes, length);
            packet.segments.clear();
            packet.addOwn(headerBytes + length);
        }
        if (request.has(Request.MORE)) {
            queuePair.post(to, packet);
        } else {
            queuePair.postAndRing(to, packet);
        }
    }

    /** Whether the device's work is one of its sends. */
    static boolean isOwn(WorkRequest work) {
        return work.token != Entry.NO_TOKEN && work.opcode == WorkRequest.Opcode.SEND;
    }

    /** Makes an operation take over one of its sends that has failed, to retry it or to tell the peer. */
    void onFailed(WorkRequest packet) {
        endpoint.operations.tx().adopt(packet, (RdmPeer) requireNonNull(packet.owner), packet.buffer.getInt(AT_ID));
        packet.token = Entry.NO_TOKEN;
    }

    /**
     * Copies a packet's message to the receive that it matches, and returns its sender. It returns null, with no
     * effect, if the packet is of another kind, is not the next of its sender, or does not end a receive in success.
     */
    @Nullable
    RdmPeer tryDeliver(int sourceDevice, int sourceQp, ByteBuffer bytes, int at, int length) {
        long start = length < Long.BYTES ? 0 : bytes.getLong(at);
        int kind = (int) start & ~WITH_DATA;
        boolean tagged = kind == TAGGED;
        boolean hasData = (int) start != kind;
        int header = headerBytes(tagged, hasData);
        if ((!tagged && kind != UNTAGGED) || length < header) {
            return null;
        }
        RdmPeer from = endpoint.knownPeer(sourceDevice, sourceQp, bytes.getInt(at + header - QKEY_FROM_END));
        long tag = tagged ? bytes.getLong(at + AT_TAG) : 0;
        if (from == null
                || !from.handshakeSent
                || (int) (start >>> Integer.SIZE) != from.expectedId
                || NoticeTags.isNotice(tag, length - header)) {
            return null;
        }
        Entry entry = endpoint.receives.tryFill(from, tagged, tag, bytes, at + header, length - header);
        if (entry == null) {
            return null;
        }
        if (hasData) {
            entry.flags = Entry.DATA;
            entry.data = bytes.getInt(at + header - DATA_FROM_END);
        }
        from.expectedId++;
        return from;
    }
}
