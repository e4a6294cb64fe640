package org.ofi4j.emulation.rdm;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;
import org.ofi4j.ErrorCode;
import org.ofi4j.OperationKind;
import org.ofi4j.emulation.device.Device;
import org.ofi4j.emulation.device.WorkRequest;
import org.ofi4j.internal.NodeList;
import org.ofi4j.spi.EfaStatus;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.Request;

/** The side of an operation that gets the data: a message, a peer's emulated write, or an emulated read. */
final class RxOperation extends RdmOperation {
    final NodeList.Node<RxOperation> inArrivalOrder = new NodeList.Node<>(this);
    final NodeList.Node<RxOperation> withItsTag = new NodeList.Node<>(this);
    long tag;
    /** A peek has reserved it, so it stays even if it fails. */
    boolean claimed;
    /** It has failed a receive that was too short and has left it, so further such receives pass it by. */
    boolean announced;

    /** The sender's ranges to read, as in the packet. */
    private final long[] sources = new long[3 * Request.MOST_SEGMENTS];

    private PacketType type = PacketType.EAGER_MESSAGE;
    private int sourceCount;
    private int messageId;
    private boolean hasData;
    private int data;
    private long received;
    private long window;
    private boolean placed;
    /** The packets that came before it had a place. */
    private @Nullable WorkRequest kept;

    private long keptPayload;

    private @Nullable PostedReceive multiReceive;
    private long multiOffset;

    RxOperation(RdmEndpoint endpoint) {
        super(endpoint);
    }

    /** Starts from a peer's request. Its bytes have no place yet. */
    void begin(RdmPeer from, PacketHeader header, ByteBuffer packet) {
        reset(from, header.type, header.totalLength());
        messageId = header.getInt(HeaderField.MESSAGE_ID);
        tag = header.get(HeaderField.TAG);
        hasData = header.hasData();
        data = header.data;
        if (type.wantsReceipt()
                || type.protocol == TransferProtocol.LONG_CTS
                || type.protocol == TransferProtocol.LONG_READ) {
            learnRemoteId(header.getInt(HeaderField.SEND_ID));
        }
        sourceCount = header.getInt(HeaderField.SOURCES);
        for (int i = 0; i < 3 * sourceCount; i++) {
            sources[i] = packet.getLong(header.sourcesAt + i * Long.BYTES);
        }
        if (isListed()) {
            from.arriving.put(messageId, this);
        }
    }

    void beginRead(Request request, RdmPeer from) {
        boolean fits = request.length < Device.MAX_MESSAGE_BYTES - PacketType.READ_RESPONSE.bytes;
        reset(from, fits ? PacketType.SHORT_READ : PacketType.LONG_CTS_READ, request.length);
        token = request.token;
        endpoint.gather(request, bytes);
        placed = true;
        window = nextWindow();
        PacketHeader header = endpoint.sender
                .begin(type, from)
                .set(HeaderField.TARGETS, 1)
                .set(HeaderField.LENGTH, length)
                .set(HeaderField.RECEIVE_ID, endpoint.operations.idOf(this))
                .set(HeaderField.WINDOW, window);
        WorkRequest packet = endpoint.sender.packet(0);
        PacketHeader.putRange(packet.buffer, header.targetsAt, request.remoteAddress, length, request.key);
        endpoint.sender.post(this, packet);
    }

    private void reset(RdmPeer from, PacketType as, long totalLength) {
        start(from, Entry.NO_TOKEN, totalLength);
        type = as;
        received = 0;
        window = 0;
        placed = false;
        claimed = false;
        announced = false;
        multiReceive = null;
        multiOffset = 0;
    }

    boolean isTagged() {
        return type.family == PacketType.Family.TAGGED;
    }

    boolean isRead() {
        return type.family == PacketType.Family.READ;
    }

    boolean isPlaced() {
        return placed;
    }

    /** Whether later packets find it by its message id. */
    private boolean isListed() {
        return type.family.numbered && type.protocol != TransferProtocol.EAGER;
    }

    /** Keeps a packet until it has a place for the bytes. It takes the packet over. */
    void take(WorkRequest packet, PacketHeader header) {
        if (placed) {
            store(header.get(HeaderField.OFFSET), packet.buffer, header);
            endpoint.device.pool.give(packet);
            advance();
        } else {
            packet.next = kept;
            kept = packet;
            keptPayload += header.payloadLength;
            endpoint.admission.countUnexpected(peer(), packet, 1);
        }
    }

    /** Gives it its place, which the caller has put in {@link #bytes}. With no token, nothing is reported. */
    void place(long receiveToken) {
        token = receiveToken;
        placed = true;
        for (WorkRequest packet = kept; packet != null; packet = packet.next) {
            PacketHeader header = endpoint.receiver.decodeAgain(packet, packet.length);
            store(header.get(HeaderField.OFFSET), packet.buffer, header);
        }
        release();
    }

    void placeIn(PostedReceive buffer, long offset) {
        multiReceive = buffer;
        multiOffset = offset;
        place(buffer.token);
    }

    @Override
    void release() {
        for (WorkRequest packet = kept; packet != null; packet = packet.next) {
            endpoint.admission.countUnexpected(peer(), packet, -1);
        }
        endpoint.device.pool.giveAll(kept);
        kept = null;
        keptPayload = 0;
    }

    /** A data packet, or the first answer to a read. */
    void onData(PacketHeader header, ByteBuffer packet) {
        if (header.type == PacketType.READ_RESPONSE) {
            learnRemoteId(header.getInt(HeaderField.SEND_ID));
        }
        window -= header.payloadLength;
        store(header.get(HeaderField.OFFSET), packet, header);
        advance();
    }

    private void store(long offset, ByteBuffer packet, PacketHeader header) {
        if (offset > length - header.payloadLength) {
            noteFailure(EfaStatus.BAD_STATUS);
        } else if (!bytes.isLive()) {
            noteFailure(abortStatus());
        } else if (failure == EfaStatus.OK) {
            bytes.put(offset, packet, header.payloadAt, header.payloadLength);
            received += header.payloadLength;
        }
    }

    @Override
    void onWorkDone(WorkRequest work) {
        if (work.opcode == WorkRequest.Opcode.READ && work.status == EfaStatus.BAD_REMOTE_ADDRESS) {
            noteFailure(EfaStatus.PEER_ABORTED);
        }
        super.onWorkDone(work);
    }

    @Override
    boolean waitsForPeer() {
        return isRead() || received + keptPayload < length;
    }

    /** A message without a receive stays, because a sender that is only cut off may yet finish it, and see success. */
    @Override
    void onPeerSilent(int status) {
        if (placed) {
            super.onPeerSilent(status);
        }
    }

    @Override
    void advance() {
        if (!placed) {
            if (failure != EfaStatus.OK && !claimed) {
                endpoint.receives.forget(this);
                release();
                retire();
            }
            return;
        }
        if (received < length && !bytes.isLive()) {
            noteFailure(abortStatus());
        }
        if (failure == EfaStatus.OK && received < length) {
            if (type.protocol == TransferProtocol.LONG_READ) {
                readSources();
            } else if (type.protocol == TransferProtocol.LONG_CTS && window <= 0 && hasRemoteId) {
                allowMore();
            }
        }
        if (outstanding == 0 && (failure != EfaStatus.OK || (received >= length && (hasRemoteId || !isRead())))) {
            end();
        } else {
            monitorPeer();
        }
    }

    private long nextWindow() {
        int packets = Math.min(TxOperation.WINDOW_PACKETS, Math.max(2, endpoint.receiveDepth));
        return Math.min(length - received, (long) packets * TxOperation.DATA_BYTES);
    }

    private void allowMore() {
        window = nextWindow();
        endpoint.sender
                .begin(PacketType.CLEAR_TO_SEND, peer())
                .flag(isRead() ? PacketHeader.OF_READ : 0)
                .set(HeaderField.SEND_ID, remoteId)
                .set(HeaderField.RECEIVE_ID, endpoint.operations.idOf(this))
                .set(HeaderField.LENGTH, window);
        endpoint.sender.send(peer());
    }

    /** Reads as much as fits, cut wherever a range ends on either side. */
    private void readSources() {
        long wanted = Math.min(length, bytes.length());
        long at = 0;
        long segmentEnd = 0;
        int segment = 0;
        for (int source = 0; source < sourceCount; source++) {
            for (long done = 0; done < sources[3 * source + 1] && at < wanted; ) {
                if (at == segmentEnd) {
                    segmentEnd += bytes.length(segment++);
                }
                long step = Math.min(Math.min(segmentEnd, wanted) - at, sources[3 * source + 1] - done);
                step = Math.min(step, Device.MAX_RDMA_BYTES);
                WorkRequest read = endpoint.device.pool.take(0);
                read.opcode = WorkRequest.Opcode.READ;
                read.address = sources[3 * source] + done;
                read.key = (int) sources[3 * source + 2];
                read.segments.add(bytes, at, step);
                endpoint.sender.post(this, read);
                done += step;
                at += step;
            }
        }
        if (at < wanted) {
            noteFailure(EfaStatus.BAD_STATUS);
        }
        received = length;
    }

    private void end() {
        if (failure != EfaStatus.OK) {
            tellPeer();
        } else if (type.wantsReceipt() || type.protocol == TransferProtocol.LONG_READ) {
            endpoint.sender
                    .begin(type.wantsReceipt() ? PacketType.RECEIPT : PacketType.END_OF_READ, peer())
                    .set(HeaderField.SEND_ID, remoteId)
                    .set(HeaderField.MESSAGE_ID, messageId);
            endpoint.sender.send(peer());
        }
        if (isRead()) {
            endpoint.bindings.transmitted(OperationKind.READ, token, failure);
        } else if (type.family == PacketType.Family.WRITE) {
            if (hasData && failure == EfaStatus.OK) {
                Entry entry = describe(Entry.NO_TOKEN, EfaStatus.OK);
                entry.flags |= Entry.REMOTE_WRITE;
                entry.source = peer().index;
            }
        } else if (token != Entry.NO_TOKEN) {
            reportMessage();
        }
        retire();
    }

    private void reportMessage() {
        Entry entry = describe(token, failure);
        entry.offset = multiOffset;
        if (failure == EfaStatus.OK && length > bytes.length()) {
            truncate(entry, bytes.length());
        }
        // libfabric names the sender only of a receive that succeeds.
        entry.source = entry.error == ErrorCode.SUCCESS ? peer().index : Entry.UNKNOWN_SOURCE;
        endpoint.bindings.count(OperationKind.RECEIVE, entry.error != ErrorCode.SUCCESS);
        if (multiReceive != null) {
            endpoint.receives.onMessageReported(multiReceive);
        }
    }

    /** Fails a receive that is too short for it, and stays. */
    void announceTo(PostedReceive receive) {
        announced = true;
        truncate(describe(receive.token, EfaStatus.OK), receive.bytes.length());
        endpoint.bindings.count(OperationKind.RECEIVE, true);
    }

    private void truncate(Entry entry, long roomBytes) {
        entry.overflow = length - roomBytes;
        entry.error = ErrorCode.ETRUNC;
        entry.providerError = -ErrorCode.ETRUNC.number();
    }

    /** Appends an entry that tells of it. */
    Entry describe(long entryToken, int status) {
        Entry entry = endpoint.bindings.received(entryToken, status);
        entry.length = length;
        entry.tag = tag;
        entry.flags = hasData ? Entry.DATA : 0;
        entry.data = data;
        return entry;
    }

    private void retire() {
        if (isListed()) {
            peer().arriving.remove(messageId);
        }
        endpoint.operations.retire(this);
    }
}
