package org.ofi4j.emulation.rdm;

import java.nio.ByteBuffer;
import org.ofi4j.OperationKind;
import org.ofi4j.emulation.device.Device;
import org.ofi4j.emulation.device.MemoryRegion;
import org.ofi4j.emulation.device.WorkRequest;
import org.ofi4j.emulation.fabric.EmulatedRegion;
import org.ofi4j.spi.EfaStatus;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.Request;

/** The side of an operation that has the data: a send, an emulated write, an atomic, or the answer to a peer's read. */
final class TxOperation extends RdmOperation {
    /** The payload of a data packet. */
    static final int DATA_BYTES = Device.MAX_MESSAGE_BYTES - PacketType.DATA.bytes;
    /** The data packets that a receiver allows at a time, and that a sender has with the device at most. */
    static final int WINDOW_PACKETS = 32;

    /* libfabric's defaults for where each protocol takes over. */
    private static final long MAX_MEDIUM_BYTES = 64 * 1024;
    private static final long MIN_LONG_READ_MESSAGE_BYTES = 1024 * 1024;
    private static final long MIN_LONG_READ_WRITE_BYTES = 64 * 1024;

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
    private boolean pinned;

    TxOperation(RdmEndpoint endpoint) {
        super(endpoint);
    }

    void beginSend(Request request, RdmPeer to) {
        PacketType.Family family = request.has(Request.TAGGED) ? PacketType.Family.TAGGED : PacketType.Family.MESSAGE;
        boolean receipt = request.has(Request.DELIVERY_COMPLETE) && !request.has(Request.INJECT);
        prepare(request, to, family, receipt);
        if (length > endpoint.sender.capacity()) {
            TransferProtocol protocol =
                    length <= MAX_MEDIUM_BYTES ? TransferProtocol.MEDIUM : longProtocol(MIN_LONG_READ_MESSAGE_BYTES);
            describe(request, PacketType.request(family, protocol, receipt));
        }
        sendRequests(request);
    }

    void beginWrite(Request request, RdmPeer to) {
        // Only the form with a receipt has an id, by which the target can report a bad key.
        boolean receipt = request.has(Request.DELIVERY_COMPLETE) || to.has(RdmPeer.PEER_ERRORS);
        prepare(request, to, PacketType.Family.WRITE, receipt);
        if (length > endpoint.sender.capacity()) {
            describe(
                    request,
                    PacketType.request(PacketType.Family.WRITE, longProtocol(MIN_LONG_READ_WRITE_BYTES), receipt));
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
        int at = endpoint.sender.header.size();
        bytes.get(0, packet.buffer, at, each);
        if (family == PacketType.Family.COMPARE) {
            bytes.get(2L * each, packet.buffer, at + each, each);
        }
        // The operands are copied, so only the place for the results is still needed.
        bytes.clear();
        if (family != PacketType.Family.ATOMIC) {
            bytes.add(EmulatedRegion.regionOf(request, 1), request.offsets[1], each);
        }
        sent = length;
        submit(packet);
    }

    /** Takes over a send of the {@link EagerProtocol}, whose one packet the device has given back. */
    void adopt(WorkRequest packet, RdmPeer to, int itsId) {
        reset(to, packet.token, 0);
        type = PacketType.EAGER_MESSAGE;
        messageId = itsId;
        outstanding = 1;
        packet.owner = this;
    }

    /** Lets its regions close. */
    void unpin() {
        if (pinned) {
            pinned = false;
            bytes.pin(-1);
        }
    }

    /** Starts to answer a peer's read of {@link #bytes}. */
    void beginResponse(RdmPeer to, int readersId, long firstWindow) {
        reset(to, Entry.NO_TOKEN, bytes.length());
        learnRemoteId(readersId);
        type = PacketType.READ_RESPONSE;
        window = firstWindow;
        PacketHeader header = endpoint.sender.begin(type, to);
        int step = (int) Math.min(length, endpoint.sender.capacity());
        header.set(HeaderField.RECEIVE_ID, readersId).set(HeaderField.SEND_ID, endpoint.operations.idOf(this));
        header.set(HeaderField.LENGTH, step);
        window -= step;
        post(endpoint.sender.packet(0), step);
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
        endpoint.gather(request, bytes);
        if (family.numbered) {
            messageId = to.nextId++;
        }
        describe(request, PacketType.request(family, TransferProtocol.EAGER, receipt));
    }

    private TransferProtocol longProtocol(long minLongReadBytes) {
        boolean reads = length >= minLongReadBytes && endpoint.device.generation.reads() && peer().has(RdmPeer.READS);
        return reads ? TransferProtocol.LONG_READ : TransferProtocol.LONG_CTS;
    }

    /** Sets up the sender's header for this operation's requests. */
    private void describe(Request request, PacketType as) {
        type = as;
        awaitsAnswer = as.wantsReceipt() || as.protocol == TransferProtocol.LONG_READ || fetches();
        int ownId = awaitsAnswer || as.protocol == TransferProtocol.LONG_CTS ? endpoint.operations.idOf(this) : 0;
        PacketHeader header = endpoint.sender
                .begin(as, peer())
                .set(HeaderField.MESSAGE_ID, messageId)
                .set(HeaderField.TAG, request.tag)
                .set(HeaderField.LENGTH, length)
                .set(fetches() ? HeaderField.RECEIVE_ID : HeaderField.SEND_ID, ownId)
                .set(HeaderField.CREDITS, WINDOW_PACKETS)
                .set(HeaderField.ATOMIC_TYPE, request.atomicType.ordinal())
                .set(HeaderField.ATOMIC_OPERATION, request.atomicOperation.ordinal())
                .set(HeaderField.TARGETS, request.kind == OperationKind.SEND ? 0 : 1)
                .set(HeaderField.SOURCES, as.protocol == TransferProtocol.LONG_READ ? bytes.count() : 0);
        if (request.has(Request.DATA)) {
            header.data(request.data);
        }
    }

    private WorkRequest packetFor(Request request, int copied) {
        WorkRequest packet = endpoint.sender.packet(copied);
        if (request.kind != OperationKind.SEND) {
            PacketHeader.putRange(
                    packet.buffer, endpoint.sender.header.targetsAt, request.remoteAddress, length, request.key);
        }
        return packet;
    }

    private void sendRequests(Request request) {
        PacketSender sender = endpoint.sender;
        if (request.has(Request.INJECT) || sender.header.size() + length <= Device.MAX_INLINE_BYTES) {
            WorkRequest packet = packetFor(request, (int) length);
            bytes.get(0, packet.buffer, sender.header.size(), (int) length);
            bytes.clear();
            sent = length;
            submit(packet);
            return;
        }
        if (type.family.numbered && !peer().has(RdmPeer.PEER_ERRORS)) {
            pinned = true; // A peer that cannot be told of an abort would wait for the message's id for ever.
            bytes.pin(1);
        }
        if (type.protocol == TransferProtocol.LONG_READ) {
            WorkRequest packet = packetFor(request, 0);
            for (int i = 0; i < bytes.count(); i++) {
                MemoryRegion region = bytes.region(i);
                keys[keyCount++] = endpoint.device.domain.addKey(region);
                PacketHeader.putRange(
                        packet.buffer,
                        sender.header.sourcesAt + i * PacketHeader.RANGE_BYTES,
                        region.address + bytes.offset(i),
                        bytes.length(i),
                        Integer.toUnsignedLong(keys[i]));
            }
            sent = length;
            submit(packet);
            return;
        }
        do {
            sender.header.set(HeaderField.OFFSET, sent);
            post(packetFor(request, 0), (int) Math.min(length - sent, sender.capacity()));
        } while (type.protocol == TransferProtocol.MEDIUM && sent < length);
    }

    /** Posts a packet with the next bytes, which the device takes from their region when it sends them. */
    private void post(WorkRequest packet, int step) {
        packet.segments.add(bytes, sent, step);
        sent += step;
        submit(packet);
    }

    private void submit(WorkRequest packet) {
        LostMessageIds lostIds = peer().lostIds;
        if (lostIds != null && type.family.numbered && !hasRemoteId) {
            lostIds.hold(this, messageId, packet);
        } else {
            endpoint.sender.post(this, packet);
        }
    }

    /** One of its packets that a {@link LostMessageIds} held will never be sent. */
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
        return type.protocol == TransferProtocol.LONG_READ;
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
        return isMessage() && type.protocol != TransferProtocol.EAGER;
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
        boolean needsRegion =
                sent < length || (awaitsAnswer && (type.protocol == TransferProtocol.LONG_READ || fetches()));
        if (needsRegion && !bytes.isLive()) {
            noteFailure(abortStatus());
        }
        while (failure == EfaStatus.OK && window > 0 && sent < length && outstanding < WINDOW_PACKETS) {
            int step = (int) Math.min(Math.min(window, length - sent), DATA_BYTES);
            endpoint.sender
                    .begin(PacketType.DATA, peer())
                    .set(HeaderField.RECEIVE_ID, remoteId)
                    .set(HeaderField.LENGTH, step)
                    .set(HeaderField.OFFSET, sent);
            window -= step;
            post(endpoint.sender.packet(0), step);
        }
        if (outstanding == 0 && (failure != EfaStatus.OK || (sent == length && !awaitsAnswer))) {
            end();
        } else {
            monitorPeer();
        }
    }

    private void end() {
        if (failure != EfaStatus.OK && !withdrawn) {
            if (!type.family.numbered || hasRemoteId) {
                tellPeer();
            } else if (anyArrived) {
                endpoint.sender.sendError(peer(), PacketSender.OF_MESSAGE, messageId, failure);
            } else {
                endpoint.sender.skip(peer(), messageId, failure);
            }
        }
        if (token != Entry.NO_TOKEN) {
            OperationKind kind =
                    isMessage() ? OperationKind.SEND : fetches() ? OperationKind.READ : OperationKind.WRITE;
            endpoint.bindings.transmitted(kind, token, failure);
        }
        release();
        endpoint.operations.retire(this);
    }

    @Override
    void release() {
        unpin();
        while (keyCount > 0) {
            endpoint.device.domain.revokeKey(keys[--keyCount]);
        }
    }
}
