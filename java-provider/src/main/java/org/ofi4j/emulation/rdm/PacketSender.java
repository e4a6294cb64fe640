package org.ofi4j.emulation.rdm;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.ofi4j.emulation.device.Device;
import org.ofi4j.emulation.device.WorkPool;
import org.ofi4j.emulation.device.WorkRequest;
import org.ofi4j.emulation.link.Link;
import org.ofi4j.spi.EfaStatus;

/** An endpoint's way to the device: it builds packets, and retries those that found the peer not ready. */
final class PacketSender {
    /** What a peer error names: an operation's id, a message of which some may have arrived, or one that never will. */
    static final int OF_OPERATION = 0;

    static final int OF_MESSAGE = 1;
    static final int OF_SKIPPED_MESSAGE = 2;

    private static final int MAX_UNASKED_RETRIES = 8;
    private static final long MIN_BACK_OFF_NANOS = 100_000;
    private static final long MAX_BACK_OFF_NANOS = 100_000_000;

    record PeerError(int kind, int reference, int status) {}

    /** The header of the packet that is being built. */
    final PacketHeader header = new PacketHeader();

    private final RdmEndpoint endpoint;
    private final WorkPool pool;
    private final byte[] ownAddress;
    private final List<RdmPeer> backingOff = new ArrayList<>();
    /** The peers whose lost ids are filled further at the end of this progress. */
    private final Set<RdmPeer> toFill = new LinkedHashSet<>();

    private long nextRetryNanos = Link.NEVER;
    private boolean unrung;

    PacketSender(RdmEndpoint endpoint) {
        this.endpoint = endpoint;
        pool = endpoint.device.pool;
        ownAddress = endpoint.address();
    }

    PacketHeader begin(PacketType type, RdmPeer to) {
        return header.begin(type, endpoint.queuePair.qkey, !to.handshakeReceived);
    }

    /** The payload that fits behind the header. */
    int capacity() {
        return Device.MAX_MESSAGE_BYTES - header.size();
    }

    /** A packet with the header, and with room behind it for so many bytes that the caller copies there. */
    WorkRequest packet(int copied) {
        int size = header.size() + copied;
        WorkRequest packet = pool.take(size);
        packet.as(WorkRequest.Opcode.SEND);
        header.encode(packet.buffer, ownAddress);
        return packet.addOwn(size);
    }

    /** Posts work whose end an operation waits for. */
    void post(RdmOperation operation, WorkRequest work) {
        operation.outstanding++;
        work.owner = operation;
        post(operation.peer(), work);
    }

    /** Sends the header alone, or a packet of it, with nobody waiting for its end. */
    void send(RdmPeer to) {
        send(to, packet(0));
    }

    void send(RdmPeer to, WorkRequest packet) {
        packet.owner = to;
        post(to, packet);
    }

    void post(RdmPeer to, WorkRequest work) {
        endpoint.queuePair.post(to.route, work);
        unrung = true;
    }

    /** Leaves what was posted in an open batch. */
    void leaveOpen() {
        unrung = false;
    }

    /** Rings the doorbell, unless all that is posted belongs to an open batch. */
    void ring() {
        if (unrung) {
            unrung = false;
            endpoint.queuePair.ring();
        }
    }

    void sendHandshake(RdmPeer to) {
        to.handshakeSent = true;
        begin(PacketType.HANDSHAKE, to).set(HeaderField.WORDS, 4).set(HeaderField.FEATURES, endpoint.features);
        send(to);
    }

    /** Any request makes a peer send its handshake, and an empty write does nothing else. */
    void askForHandshake(RdmPeer to) {
        if (!to.handshakeAsked) {
            to.handshakeAsked = true;
            endpoint.monitor.update(to);
            begin(PacketType.EAGER_WRITE, to);
            send(to);
        }
    }

    /** Tells a peer that something will not finish. libfabric 2.6 has no packet for that, and is told nothing. */
    void sendError(RdmPeer to, int kind, int reference, int status) {
        if (to.has(RdmPeer.PEER_ERRORS)) {
            begin(PacketType.PEER_ERROR, to)
                    .set(HeaderField.REFERENCE, reference)
                    .set(HeaderField.REFERENCE_KIND, kind)
                    .set(HeaderField.ERROR, status);
            send(to);
        } else if (!to.handshakeReceived) {
            to.unsentErrors.add(new PeerError(kind, reference, status));
        }
    }

    /** Keeps a peer from waiting for the id of a message that has failed, and of which nothing is known to be there. */
    void skip(RdmPeer to, int messageId, int status) {
        if (to.has(RdmPeer.PEER_ERRORS) && !EfaStatus.isLoss(status)) {
            sendError(to, OF_SKIPPED_MESSAGE, messageId, status);
        } else if (status != EfaStatus.BAD_DESTINATION) {
            lostIdsOf(to).add(messageId);
            if (status == EfaStatus.RECEIVER_NOT_READY) {
                toFill.add(to);
            }
        }
    }

    /** The peer's lost ids, which begin empty if it has none. */
    LostMessageIds lostIdsOf(RdmPeer peer) {
        if (peer.lostIds == null) {
            peer.lostIds = new LostMessageIds(endpoint, peer);
        }
        return peer.lostIds;
    }

    /** Call it when all that the device has given back is taken. */
    void fillLostIds() {
        if (toFill.isEmpty()) {
            return;
        }
        for (RdmPeer peer : toFill) {
            if (peer.lostIds != null) {
                peer.lostIds.advance();
            }
        }
        toFill.clear();
    }

    /**
     * Takes over a packet that no operation waits for, and that was lost in a break. Its receiver may be waiting for
     * it, unless it asks for something: whatever asked has failed.
     */
    void keepUndelivered(RdmPeer to, WorkRequest packet) {
        PacketHeader lost = endpoint.receiver.decodeAgain(packet, (int) packet.segments.length());
        if (lost.type == PacketType.PEER_ERROR && lost.get(HeaderField.REFERENCE_KIND) == OF_SKIPPED_MESSAGE) {
            lostIdsOf(to).add(lost.messageId());
            pool.give(packet);
            return;
        }
        switch (lost.type) {
            case CLEAR_TO_SEND, EAGER_WRITE -> pool.give(packet);
            case HANDSHAKE, PEER_ERROR -> to.undelivered.add(packet);
            default -> keepAnswer(to, packet);
        }
    }

    /**
     * A lost answer may have arrived all the same. libfabric 2.6 does not check the id in it, so a second one would end
     * whichever operation has that id by then, or free one twice.
     */
    private void keepAnswer(RdmPeer to, WorkRequest answer) {
        if (to.has(RdmPeer.PEER_ERRORS)) {
            to.undelivered.add(answer);
        } else if (!to.handshakeReceived) {
            to.maybeLostAnswers.add(answer);
        } else {
            pool.give(answer);
        }
    }

    /** Settles what depended on a peer's features. */
    void onHandshake(RdmPeer peer) {
        peer.unsentErrors.forEach(error -> sendError(peer, error.kind(), error.reference(), error.status()));
        peer.unsentErrors.clear();
        peer.maybeLostAnswers.forEach(answer -> keepAnswer(peer, answer));
        peer.maybeLostAnswers.clear();
        resendUndelivered(peer);
    }

    /** Drops the notices and answers that are owed to a peer. */
    void forget(RdmPeer peer) {
        peer.unaskedRetries = 0;
        peer.undelivered.forEach(pool::give);
        peer.undelivered.clear();
        peer.maybeLostAnswers.forEach(pool::give);
        peer.maybeLostAnswers.clear();
        peer.unsentErrors.clear();
    }

    /** A peer's device has taken a packet. */
    void onAccepted(RdmPeer peer) {
        peer.backOffNanos = 0;
        onContact(peer);
    }

    /** A peer has sent or taken a packet. */
    void onContact(RdmPeer peer) {
        peer.gone = false;
        peer.heard = true;
        peer.unaskedRetries = MAX_UNASKED_RETRIES;
        if (peer.lostIds != null || !peer.undelivered.isEmpty()) {
            resendUndelivered(peer);
            endpoint.askForProgress();
        }
    }

    /** Messages that it has taken may wait behind a lost one, and the program may never send it another. */
    void onSilence(RdmPeer peer) {
        if (peer.unaskedRetries > 0) {
            peer.unaskedRetries--;
            resendUndelivered(peer);
        }
    }

    private void resendUndelivered(RdmPeer peer) {
        if (peer.lostIds != null) {
            toFill.add(peer);
        }
        if (!peer.undelivered.isEmpty()) {
            peer.undelivered.forEach(packet -> post(peer, packet));
            peer.undelivered.clear();
        }
    }

    void backOff(RdmPeer peer, WorkRequest refused) {
        if (peer.refused.isEmpty()) {
            peer.backOffNanos = Math.min(Math.max(2 * peer.backOffNanos, MIN_BACK_OFF_NANOS), MAX_BACK_OFF_NANOS);
            peer.backOffUntilNanos = endpoint.device.link.nanoTime() + peer.backOffNanos;
            nextRetryNanos = Math.min(nextRetryNanos, peer.backOffUntilNanos);
            backingOff.add(peer);
        }
        peer.refused.add(refused);
    }

    /** Ends a peer's back-off, and returns the packets that waited for it. */
    List<WorkRequest> takeRefused(RdmPeer peer) {
        List<WorkRequest> refused = List.copyOf(peer.refused);
        if (!refused.isEmpty()) {
            peer.refused.clear();
            backingOff.remove(peer);
        }
        return refused;
    }

    long nextRetryNanos() {
        return nextRetryNanos;
    }

    void retryDue() {
        if (nextRetryNanos == Link.NEVER || endpoint.device.link.nanoTime() < nextRetryNanos) {
            return;
        }
        long now = endpoint.device.link.nanoTime();
        nextRetryNanos = Link.NEVER;
        for (int i = backingOff.size() - 1; i >= 0; i--) {
            RdmPeer peer = backingOff.get(i);
            if (peer.backOffUntilNanos <= now) {
                for (int j = 0; j < peer.refused.size(); j++) {
                    post(peer, peer.refused.get(j));
                }
                peer.refused.clear();
                backingOff.remove(i);
            } else {
                nextRetryNanos = Math.min(nextRetryNanos, peer.backOffUntilNanos);
            }
        }
    }
}
