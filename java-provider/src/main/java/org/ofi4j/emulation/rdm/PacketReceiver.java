package org.ofi4j.emulation.rdm;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.ofi4j.emulation.device.WorkPool;
import org.ofi4j.emulation.device.WorkRequest;
import org.ofi4j.emulation.link.OutOfLine;
import org.ofi4j.internal.Log;
import org.ofi4j.spi.EfaStatus;
import org.ofi4j.spi.Entry;

/** Takes the packets that arrive, puts each peer's numbered ones in order, and hands each to whom it concerns. */
final class PacketReceiver {
    private final RdmEndpoint endpoint;
    private final WorkPool pool;
    private final RmaResponder rmaResponder;
    private final PacketHeader header = new PacketHeader();
    private final PacketHeader again = new PacketHeader();
    private final List<Abandoned> abandoned = new ArrayList<>();
    private boolean warned;

    private record Abandoned(RdmPeer sender, int messageId) {}

    PacketReceiver(RdmEndpoint endpoint) {
        this.endpoint = endpoint;
        pool = endpoint.device.pool;
        rmaResponder = new RmaResponder(endpoint);
    }

    /** The header of a packet that was kept. */
    PacketHeader decodeAgain(WorkRequest packet, int length) {
        again.decode(packet.buffer, 0, length);
        return again;
    }

    /** Delivers an eager message from where it has arrived and returns true, if no part of it has to be kept. */
    boolean tryDeliver(int sourceDevice, int sourceQp, ByteBuffer bytes, int at, int length) {
        RdmPeer peer = endpoint.eager.tryDeliver(sourceDevice, sourceQp, bytes, at, length);
        if (peer == null) {
            return false;
        }
        endpoint.sender.onContact(peer);
        if (!peer.early.isEmpty()) {
            endpoint.askForProgress();
            OutOfLine.call(PacketReceiver::takeEarly, this, peer);
        }
        return true;
    }

    /** Takes a packet over. */
    void onPacket(WorkRequest packet) {
        if (tryDeliver(packet.sourceDevice, packet.sourceQp, packet.buffer, 0, packet.length)) {
            pool.give(packet);
            return;
        }
        RdmPeer peer = header.decode(packet.buffer, 0, packet.length)
                ? endpoint.senderOf(packet, header.getInt(HeaderField.CONNECTION))
                : null;
        if (peer == null) {
            System.Logger.Level level = warned ? System.Logger.Level.DEBUG : System.Logger.Level.WARNING;
            Log.EMULATION.write(level, "dropping a packet: it is malformed, or of an unknown type", null);
            warned = true;
            pool.give(packet);
            return;
        }
        endpoint.sender.onContact(peer);
        if (!peer.handshakeSent) {
            endpoint.sender.sendHandshake(peer);
        }
        if (header.isInSequence()) {
            inOrder(peer, packet);
        } else if (header.type.family == PacketType.Family.WRITE) {
            rmaResponder.onWrite(peer, header, packet);
        } else {
            if (header.type.family == PacketType.Family.READ) {
                rmaResponder.onRead(peer, header, packet.buffer);
            } else {
                onControl(peer, packet.buffer);
            }
            pool.give(packet);
        }
    }

    private void inOrder(RdmPeer peer, WorkRequest packet) {
        int id = header.messageId();
        if (id - peer.expectedId > 0) {
            keepEarly(peer, id, packet);
            return;
        }
        onDue(peer, packet);
        takeEarly(peer);
    }

    /** Takes the packets that had overtaken an earlier message, as far as it is their turn now. */
    private void takeEarly(RdmPeer peer) {
        while (!peer.early.isEmpty()) {
            WorkRequest packet = peer.early.remove(peer.expectedId);
            if (packet == null) {
                return;
            }
            while (packet != null) {
                WorkRequest rest = packet.next;
                packet.next = null;
                endpoint.admission.countEarly(peer, packet, -1);
                if (endpoint.eager.tryDeliver(packet.sourceDevice, packet.sourceQp, packet.buffer, 0, packet.length)
                        != null) {
                    pool.give(packet);
                } else {
                    header.decode(packet.buffer, 0, packet.length);
                    onDue(peer, packet);
                }
                packet = rest;
            }
        }
    }

    private void keepEarly(RdmPeer peer, int id, WorkRequest packet) {
        endpoint.admission.countEarly(peer, packet, 1);
        WorkRequest last = header.isFiller() ? peer.early.get(id) : null;
        if (last == null) {
            packet.next = peer.early.put(id, packet);
            return;
        }
        // A filler goes behind what did arrive of its message, which may be all of it.
        while (last.next != null) {
            last = last.next;
        }
        last.next = packet;
    }

    /** A packet of the message whose turn it is, or of an earlier one. */
    private void onDue(RdmPeer peer, WorkRequest packet) {
        int id = header.messageId();
        boolean first = id == peer.expectedId;
        if (first) {
            peer.expectedId++;
        }
        PacketType.Family family = header.type.family;
        RxOperation message = first ? null : peer.arriving.get(id);
        if (first && (family == PacketType.Family.MESSAGE || family == PacketType.Family.TAGGED)) {
            message = endpoint.operations.rx();
            message.begin(peer, header, packet.buffer);
            if (NoticeTags.isNotice(header)) {
                onNotice(peer, message.tag);
                message.place(Entry.NO_TOKEN);
            } else {
                endpoint.receives.match(message);
            }
        }
        if (message != null && (first || header.type.protocol == TransferProtocol.MEDIUM)) {
            message.take(packet, header);
            return;
        }
        if (message != null && header.type == PacketType.PEER_ERROR) {
            message.failQuietly(EfaStatus.PEER_ABORTED);
        } else if (message != null && header.isFiller()) {
            abandoned.add(new Abandoned(peer, id));
        } else if (first && family.numbered && !header.isFiller()) {
            rmaResponder.onAtomic(peer, header, packet.buffer);
        }
        pool.give(packet);
    }

    private void onNotice(RdmPeer peer, long tag) {
        if (tag == NoticeTags.GIVEN_UP) {
            peer.arriving.keySet().forEach(id -> abandoned.add(new Abandoned(peer, id)));
        } else {
            endpoint.pause(peer, tag == NoticeTags.PAUSE);
        }
    }

    /** Fails the messages that their senders have given up, unless the packets taken since have made them whole. */
    void endAbandoned() {
        for (int i = 0; i < abandoned.size(); i++) {
            RxOperation message = abandoned.get(i).sender.arriving.get(abandoned.get(i).messageId);
            if (message != null && message.waitsForPeer()) {
                message.failQuietly(EfaStatus.PEER_ABORTED);
            }
        }
        abandoned.clear();
    }

    private void onControl(RdmPeer peer, ByteBuffer packet) {
        int sendId = header.getInt(HeaderField.SEND_ID);
        int receiveId = header.getInt(HeaderField.RECEIVE_ID);
        RdmOperationTable operations = endpoint.operations;
        switch (header.type) {
            case HANDSHAKE -> endpoint.onHandshake(peer, header.get(HeaderField.FEATURES));
            case CLEAR_TO_SEND -> {
                if (operations.find(sendId, peer) instanceof TxOperation tx) {
                    tx.onClearToSend(receiveId, header.get(HeaderField.LENGTH));
                } else {
                    // This may overtake the error with which the operation ended, so it says the same.
                    int status =
                            header.has(PacketHeader.OF_READ) ? EfaStatus.BAD_REMOTE_ADDRESS : EfaStatus.PEER_ABORTED;
                    endpoint.sender.sendError(peer, PacketSender.OF_OPERATION, receiveId, status);
                }
            }
            case DATA, READ_RESPONSE -> {
                if (operations.find(receiveId, peer) instanceof RxOperation rx) {
                    rx.onData(header, packet);
                } else if (header.type == PacketType.READ_RESPONSE) {
                    endpoint.sender.sendError(peer, PacketSender.OF_OPERATION, sendId, EfaStatus.PEER_ABORTED);
                }
            }
            case ATOMIC_RESPONSE -> {
                if (operations.find(receiveId, peer) instanceof TxOperation tx) {
                    tx.onResults(packet, header.payloadAt, header.payloadLength);
                }
            }
            case PEER_ERROR -> onError(operations.find(header.getInt(HeaderField.REFERENCE), peer));
            default -> {
                if (operations.find(sendId, peer) instanceof TxOperation tx) {
                    tx.onAnswer();
                }
            }
        }
    }

    private void onError(@Nullable RdmOperation operation) {
        if (operation != null) {
            boolean hasKey = operation instanceof RxOperation rx
                    ? rx.isRead()
                    : operation instanceof TxOperation tx && !tx.isMessage();
            boolean badKey = hasKey && header.get(HeaderField.ERROR) == EfaStatus.BAD_REMOTE_ADDRESS;
            operation.failQuietly(badKey ? EfaStatus.BAD_REMOTE_ADDRESS : EfaStatus.PEER_ABORTED);
        }
    }
}
