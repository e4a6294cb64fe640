package org.ofi4j.emulation.rdm;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.ofi4j.emulation.device.WorkPool;
import org.ofi4j.emulation.device.WorkRequest;
import org.ofi4j.emulation.link.Log;
import org.ofi4j.spi.EfaStatus;
import org.ofi4j.spi.Entry;

/** Takes the packets that arrive, puts each peer's numbered ones in order, and hands each to whom it concerns. */
final class Inbox {
    private final RdmEndpoint endpoint;
    private final WorkPool pool;
    private final RemoteAccess remoteAccess;
    private final Header header = new Header();
    private final Header again = new Header();
    private final List<Abandoned> abandoned = new ArrayList<>();
    private boolean complained;

    private record Abandoned(RdmPeer sender, int messageId) {}

    Inbox(RdmEndpoint endpoint) {
        this.endpoint = endpoint;
        pool = endpoint.device.pool();
        remoteAccess = new RemoteAccess(endpoint);
    }

    /** The header of a packet that was kept. */
    Header decodeAgain(WorkRequest packet, int length) {
        again.decode(packet.buffer, length);
        return again;
    }

    /** Takes a packet over. */
    void onPacket(WorkRequest packet) {
        RdmPeer peer = header.decode(packet.buffer, packet.length)
                ? endpoint.senderOf(packet, header.getInt(Field.CONNECTION))
                : null;
        if (peer == null) {
            drop(packet, "it is malformed, or of an unknown type");
            return;
        }
        endpoint.outbox.onContact(peer);
        if (!peer.handshakeSent) {
            endpoint.outbox.sendHandshake(peer);
        }
        if (header.isInSequence()) {
            inOrder(peer, packet);
        } else if (header.type.family == PacketType.Family.WRITE) {
            remoteAccess.onWrite(peer, header, packet);
        } else {
            if (header.type.family == PacketType.Family.READ) {
                remoteAccess.onRead(peer, header, packet.buffer);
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
        while (!peer.early.isEmpty()) {
            WorkRequest waiting = peer.early.remove(peer.expectedId);
            if (waiting == null) {
                return;
            }
            while (waiting != null) {
                WorkRequest rest = waiting.next;
                waiting.next = null;
                endpoint.backlog.countEarly(peer, waiting, -1);
                header.decode(waiting.buffer, waiting.length);
                onDue(peer, waiting);
                waiting = rest;
            }
        }
    }

    private void keepEarly(RdmPeer peer, int id, WorkRequest packet) {
        endpoint.backlog.countEarly(peer, packet, 1);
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
        Incoming message = first ? null : peer.arriving.get(id);
        if (first && (family == PacketType.Family.MESSAGE || family == PacketType.Family.TAGGED)) {
            message = endpoint.transfers.incoming();
            message.begin(peer, header, packet.buffer);
            if (Signals.isSignal(header)) {
                obey(peer, message.tag);
                message.place(Entry.NO_TOKEN);
            } else {
                endpoint.receives.match(message);
            }
        }
        if (message != null && (first || header.type.protocol == Protocol.MEDIUM)) {
            message.take(packet, header);
            return;
        }
        if (message != null && header.type == PacketType.PEER_ERROR) {
            message.failQuietly(EfaStatus.PEER_ABORTED);
        } else if (message != null && header.isFiller()) {
            abandoned.add(new Abandoned(peer, id));
        } else if (first && family.numbered && !header.isFiller()) {
            remoteAccess.onAtomic(peer, header, packet.buffer);
        }
        pool.give(packet);
    }

    private void obey(RdmPeer peer, long signal) {
        if (signal == Signals.GIVEN_UP) {
            peer.arriving.keySet().forEach(id -> abandoned.add(new Abandoned(peer, id)));
        } else {
            endpoint.pause(peer, signal == Signals.PAUSE);
        }
    }

    /** Fails the messages that their senders have given up, unless the packets taken since have made them whole. */
    void endAbandoned() {
        for (int i = 0; i < abandoned.size(); i++) {
            Incoming message = abandoned.get(i).sender.arriving.get(abandoned.get(i).messageId);
            if (message != null && message.waitsForPeer()) {
                message.failQuietly(EfaStatus.PEER_ABORTED);
            }
        }
        abandoned.clear();
    }

    private void onControl(RdmPeer peer, ByteBuffer packet) {
        int sendId = header.getInt(Field.SEND_ID);
        int receiveId = header.getInt(Field.RECEIVE_ID);
        Transfers transfers = endpoint.transfers;
        switch (header.type) {
            case HANDSHAKE -> endpoint.onHandshake(peer, header.get(Field.FEATURES));
            case CLEAR_TO_SEND -> {
                if (transfers.find(sendId, peer) instanceof Outgoing outgoing) {
                    outgoing.onClearToSend(receiveId, header.get(Field.LENGTH));
                } else {
                    // This may overtake the error with which the transfer ended, so it says the same.
                    int status = header.has(Header.OF_READ) ? EfaStatus.BAD_REMOTE_ADDRESS : EfaStatus.PEER_ABORTED;
                    endpoint.outbox.sendError(peer, Outbox.OF_TRANSFER, receiveId, status);
                }
            }
            case DATA, READ_RESPONSE -> {
                if (transfers.find(receiveId, peer) instanceof Incoming incoming) {
                    incoming.onData(header, packet);
                } else if (header.type == PacketType.READ_RESPONSE) {
                    endpoint.outbox.sendError(peer, Outbox.OF_TRANSFER, sendId, EfaStatus.PEER_ABORTED);
                }
            }
            case ATOMIC_RESPONSE -> {
                if (transfers.find(receiveId, peer) instanceof Outgoing outgoing) {
                    outgoing.onResults(packet, header.payloadAt, header.payloadLength);
                }
            }
            case PEER_ERROR -> onError(transfers.find(header.getInt(Field.REFERENCE), peer));
            default -> {
                if (transfers.find(sendId, peer) instanceof Outgoing outgoing) {
                    outgoing.onAnswer();
                }
            }
        }
    }

    private void onError(@Nullable Transfer transfer) {
        if (transfer != null) {
            boolean hasKey = transfer instanceof Incoming incoming
                    ? incoming.isRead()
                    : transfer instanceof Outgoing outgoing && !outgoing.isMessage();
            boolean badKey = hasKey && header.get(Field.ERROR) == EfaStatus.BAD_REMOTE_ADDRESS;
            transfer.failQuietly(badKey ? EfaStatus.BAD_REMOTE_ADDRESS : EfaStatus.PEER_ABORTED);
        }
    }

    private void drop(WorkRequest packet, String why) {
        Log.write(complained ? System.Logger.Level.DEBUG : System.Logger.Level.WARNING, "dropping a packet: " + why);
        complained = true;
        pool.give(packet);
    }
}
