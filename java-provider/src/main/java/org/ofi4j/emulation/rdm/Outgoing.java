package org.ofi4j.emulation.rdm;

import java.nio.ByteBuffer;
import org.ofi4j.OperationKind;
import org.ofi4j.emulation.device.Device;
import org.ofi4j.emulation.device.MemoryRegion;
import org.ofi4j.emulation.device.WorkRequest;
import org.ofi4j.emulation.fabric.Registration;
import org.ofi4j.spi.EfaStatus;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.Request;

/** The side of a transfer that has the data: a send, an emulated write, an atomic, or the answer to a peer's read. */
final class Outgoing extends Transfer {
    /** The payload of a data packet. */
    static final int DATA_BYTES = Device.LARGEST_MESSAGE - PacketType.DATA.bytes;
    /** The data packets that a receiver allows at a time, and that a sender has with the device at most. */
    static final int WINDOW_PACKETS = 32;

    /* libfabric's defaults for where each protocol takes over. */
    private static final long LONGEST_MEDIUM = 64 * 1024;
    private static final long SHORTEST_READ_MESSAGE = 1024 * 1024;
    private static final long SHORTEST_READ_WRITE = 64 * 1024;

    final Chain.Node<Outgoing> inUnabortable = new Chain.Node<>(this);
    /** The keys by which the peer reads. They end with it: after a failure, the bytes may be the next message's. */
    private final int[] keys = new int[Request.MOST_SEGMENTS];

    private int keyCount;
    private PacketType type = PacketType.READ_RESPONSE;
    private int messageId;
    private long sent;
    private long window;
    private boolean awaitsAnswer;
    private boolean anyArrived;
    private boolean withdrawn;

    Outgoing(RdmEndpoint endpoint) {
        super(endpoint);
    }

    void beginSend(Request request, RdmPeer to) {
        PacketType.Family family = request.has(Request.TAGGED) ? PacketType.Family.TAGGED : PacketType.Family.MESSAGE;
        boolean receipt = request.has(Request.DELIVERY_COMPLETE) && !request.has(Request.INJECT);
        prepare(request, to, family, receipt);
        if (length > endpoint.outbox.capacity()) {
            Protocol protocol = length <= LONGEST_MEDIUM ? Protocol.MEDIUM : longProtocol(SHORTEST_READ_MESSAGE);
            describe(request, PacketType.request(family, protocol, receipt));
        }
        sendRequests(request);
    }

    void beginWrite(Request request, RdmPeer to) {
        // Only the form with a receipt has an id, by which the target can report a bad key.
        boolean receipt = request.has(Request.DELIVERY_COMPLETE) || to.has(RdmPeer.PEER_ERRORS);
        prepare(request, to, PacketType.Family.WRITE, receipt);
        if (length > endpoint.outbox.capacity()) {
            describe(request, PacketType.request(PacketType.Family.WRITE, longProtocol(SHORTEST_READ_WRITE), receipt));
        }
        sendRequests(request);
    }

    void beginAtomic(Request request, RdmPeer to) {
        PacketType.Family family = request.segments == 1
                ? PacketType.Family.ATOMIC
                : request.segments == 2 ? PacketType.Family.FETCH : PacketType.Family.COMPARE;
        prepare(
                request,
                to,
                family,
                request.has(Request.DELIVERY_COMPLETE) || to.has(RdmPeer.PEER_ERRORS) || !to.handshakeReceived);
        int each = (int) length;
        WorkRequest packet = packetFor(request, family == PacketType.Family.COMPARE ? 2 * each : each);
        int at = endpoint.outbox.header.size();
        bytes.get(0, packet.buffer, at, each);
        if (family == PacketType.Family.COMPARE) {
            bytes.get(2L * each, packet.buffer, at + each, each);
        }
        // The operands are copied, so only the place for the results is still needed.
        bytes.clear();
        if (family != PacketType.Family.ATOMIC) {
            bytes.add(Registration.regionOf(request, 1), request.offsets[1], each);
        }
        sent = length;
        submit(packet);
    }

    /** Takes over a whole message whose one packet the device has given back. */
    void adopt(WorkRequest packet, RdmPeer to, int itsId) {
        reset(to, packet.token, 0);
        type = PacketType.EAGER_MESSAGE;
        messageId = itsId;
        outstanding = 1;
        packet.owner = this;
    }

    /** Starts to answer a peer's read of {@link #bytes}. */
    void beginResponse(RdmPeer to, int readersId, long firstWindow) {
        reset(to, Entry.NO_TOKEN, bytes.length());
        learnRemoteId(readersId);
        type = PacketType.READ_RESPONSE;
        window = firstWindow;
        Header header = endpoint.outbox.begin(type, to);
        int step = (int) Math.min(length, endpoint.outbox.capacity());
        header.set(Field.RECEIVE_ID, readersId).set(Field.SEND_ID, endpoint.transfers.idOf(this));
        header.set(Field.LENGTH, step);
        window -= step;
        post(endpoint.outbox.packet(0), step);
        advance();
    }

    private void reset(RdmPeer to, long ownToken, long totalLength) {
        start(to, ownToken, totalLength);
        sent = 0;
        window = 0;
        anyArrived = false;
        withdrawn = false;
        awaitsAnswer = false;
    }

    private void prepare(Request request, RdmPeer to, PacketType.Family family, boolean receipt) {
        reset(to, request.token, request.length);
        Registration.gather(request, bytes);
        if (family.numbered) {
            messageId = to.nextId++;
        }
        describe(request, PacketType.request(family, Protocol.EAGER, receipt));
    }

    private Protocol longProtocol(long shortestRead) {
        boolean reads = length >= shortestRead && endpoint.device.generation().reads() && peer().has(RdmPeer.READS);
        return reads ? Protocol.LONG_READ : Protocol.LONG_CTS;
    }

    /** Sets up the outbox's header for this transfer's requests. */
    private void describe(Request request, PacketType as) {
        type = as;
        awaitsAnswer = as.wantsReceipt() || as.protocol == Protocol.LONG_READ || fetches();
        int ownId = awaitsAnswer || as.protocol == Protocol.LONG_CTS ? endpoint.transfers.idOf(this) : 0;
        Header header = endpoint.outbox
                .begin(as, peer())
                .set(Field.MESSAGE_ID, messageId)
                .set(Field.TAG, request.tag)
                .set(Field.LENGTH, length)
                .set(fetches() ? Field.RECEIVE_ID : Field.SEND_ID, ownId)
                .set(Field.CREDITS, WINDOW_PACKETS)
                .set(Field.ATOMIC_TYPE, request.atomicType.ordinal())
                .set(Field.ATOMIC_OPERATION, request.atomicOperation.ordinal())
                .set(Field.TARGETS, request.kind == OperationKind.SEND ? 0 : 1)
                .set(Field.SOURCES, as.protocol == Protocol.LONG_READ ? bytes.count() : 0);
        if (request.has(Request.DATA)) {
            header.data(request.data);
        }
    }

    private WorkRequest packetFor(Request request, int copied) {
        WorkRequest packet = endpoint.outbox.packet(copied);
        if (request.kind != OperationKind.SEND) {
            Header.putRange(
                    packet.buffer, endpoint.outbox.header.targetsAt, request.remoteAddress, length, request.key);
        }
        return packet;
    }

    private void sendRequests(Request request) {
        Outbox outbox = endpoint.outbox;
        if (request.has(Request.INJECT) || outbox.header.size() + length <= Device.INLINE) {
            WorkRequest packet = packetFor(request, (int) length);
            bytes.get(0, packet.buffer, outbox.header.size(), (int) length);
            bytes.clear();
            sent = length;
            submit(packet);
            return;
        }
        if (type.family.numbered && !peer().has(RdmPeer.PEER_ERRORS)) {
            endpoint.unabortable.add(inUnabortable);
        }
        if (type.protocol == Protocol.LONG_READ) {
            WorkRequest packet = packetFor(request, 0);
            for (int i = 0; i < bytes.count(); i++) {
                MemoryRegion region = bytes.region(i);
                keys[keyCount++] = endpoint.device.addKey(region);
                Header.putRange(
                        packet.buffer,
                        outbox.header.sourcesAt + i * Header.RANGE,
                        region.address() + bytes.offset(i),
                        bytes.length(i),
                        Integer.toUnsignedLong(keys[i]));
            }
            sent = length;
            submit(packet);
            return;
        }
        do {
            outbox.header.set(Field.OFFSET, sent);
            post(packetFor(request, 0), (int) Math.min(length - sent, outbox.capacity()));
        } while (type.protocol == Protocol.MEDIUM && sent < length);
    }

    /** Posts a packet with the next bytes, which the device takes from their region when it sends them. */
    private void post(WorkRequest packet, int step) {
        packet.segments.add(bytes, sent, step);
        sent += step;
        submit(packet);
    }

    private void submit(WorkRequest packet) {
        Gap gap = peer().gap;
        if (gap != null && type.family.numbered && !hasRemoteId) {
            gap.hold(this, messageId, packet);
        } else {
            endpoint.outbox.post(this, packet);
        }
    }

    /** One of its packets that a {@link Gap} held will never be sent. */
    void onWithdrawn(int status) {
        withdrawn = true;
        outstanding--;
        noteFailure(status);
        advance();
    }

    private boolean fetches() {
        return type.family == PacketType.Family.FETCH || type.family == PacketType.Family.COMPARE;
    }

    /** Whether the peer fetches the bytes, which this side does not see. */
    boolean isReadByPeer() {
        return type.protocol == Protocol.LONG_READ;
    }

    boolean isMessage() {
        return type.family == PacketType.Family.MESSAGE || type.family == PacketType.Family.TAGGED;
    }

    void onClearToSend(int receiversId, long allowed) {
        learnRemoteId(receiversId);
        // A receiver allows more only when it has all that it allowed before.
        window = allowed;
        advance();
    }

    /** A receipt or an end of read has come. */
    void onAnswer() {
        if (!fetches() && sent == length) {
            awaitsAnswer = false;
            advance();
        }
    }

    void onResults(ByteBuffer packet, int at, int count) {
        if (fetches() && count == length) {
            if (bytes.isLive()) {
                bytes.put(0, packet, at, count);
                awaitsAnswer = false;
            }
            advance();
        }
    }

    @Override
    void onWorkDone(WorkRequest work) {
        anyArrived |= work.status == EfaStatus.OK;
        noteBreak(work.status);
        super.onWorkDone(work);
    }

    @Override
    void onPeerSilent(int status) {
        noteBreak(status);
        super.onPeerSilent(status);
    }

    private void noteBreak(int status) {
        if (status != EfaStatus.UNREACHABLE && RdmPeer.isBreak(status) && isInParts()) {
            peer().lostPartOfMessage = true;
        }
    }

    private boolean isInParts() {
        return isMessage() && type.protocol != Protocol.EAGER;
    }

    /** Whether its receiver has a part of it, and could not be told that the rest will not come. */
    boolean mustFinish() {
        return anyArrived && isInParts() && failure == EfaStatus.OK && !peer().has(RdmPeer.PEER_ERRORS);
    }

    @Override
    boolean waitsForPeer() {
        return awaitsAnswer || sent < length;
    }

    @Override
    void advance() {
        boolean needsRegion = sent < length || (awaitsAnswer && (type.protocol == Protocol.LONG_READ || fetches()));
        if (needsRegion && !bytes.isLive()) {
            noteFailure(abortStatus());
        }
        while (failure == EfaStatus.OK && window > 0 && sent < length && outstanding < WINDOW_PACKETS) {
            int step = (int) Math.min(Math.min(window, length - sent), DATA_BYTES);
            endpoint.outbox
                    .begin(PacketType.DATA, peer())
                    .set(Field.RECEIVE_ID, remoteId)
                    .set(Field.LENGTH, step)
                    .set(Field.OFFSET, sent);
            window -= step;
            post(endpoint.outbox.packet(0), step);
        }
        if (outstanding == 0 && (failure != EfaStatus.OK || (sent == length && !awaitsAnswer))) {
            end();
        } else {
            watchPeer();
        }
    }

    private void end() {
        if (failure != EfaStatus.OK && !withdrawn) {
            if (!type.family.numbered || hasRemoteId) {
                tellPeer();
            } else if (anyArrived) {
                endpoint.outbox.sendError(peer(), Outbox.OF_MESSAGE, messageId, failure);
            } else {
                endpoint.outbox.skip(peer(), messageId, failure);
            }
        }
        if (token != Entry.NO_TOKEN) {
            OperationKind kind =
                    isMessage() ? OperationKind.SEND : fetches() ? OperationKind.READ : OperationKind.WRITE;
            endpoint.bindings.transmitted(kind, token, failure);
        }
        inUnabortable.unlink();
        revokeKeys();
        endpoint.transfers.retire(this);
    }

    void revokeKeys() {
        while (keyCount > 0) {
            endpoint.device.revokeKey(keys[--keyCount]);
        }
    }
}
