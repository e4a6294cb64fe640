package org.ofi4j.emulation.rdm;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import org.ofi4j.emulation.device.WorkRequest;
import org.ofi4j.spi.EfaStatus;

/**
 * The message ids that were lost on their way to one peer, which delivers nothing later until it has had them. Each is
 * filled with an empty atomic. Later messages wait here meanwhile, so they neither succeed undelivered nor widen the
 * gap, and the transmit depth bounds both.
 *
 * <p>A lost message may have arrived all the same. libfabric drops a filler whose turn has passed, but would join one
 * that comes early to that message (efa_rdm_peer_recvwin_queue_or_append_pke). So they go one by one, oldest first.
 */
final class LostMessageIds {
    private final RdmEndpoint endpoint;
    private final RdmPeer peer;
    /** Ids wrap around. */
    private final TreeSet<Integer> lost = new TreeSet<>((one, other) -> Integer.signum(one - other));

    private final List<WorkRequest> held = new ArrayList<>();
    private int firstHeldId;
    private @Nullable WorkRequest filler;
    private int fillerId;
    /** The id, if any, whose filler is {@link NoticeTags#GIVEN_UP}. */
    private @Nullable Integer noticeId;

    LostMessageIds(RdmEndpoint endpoint, RdmPeer peer) {
        this.endpoint = endpoint;
        this.peer = peer;
    }

    void add(int messageId) {
        lost.add(messageId);
    }

    /** Adds the next id, to tell by it that the earlier messages will not become whole. None may be held. */
    void addGivenUp() {
        if (noticeId == null || !lost.contains(noticeId)) {
            noticeId = peer.nextId++;
            lost.add(noticeId);
        }
    }

    /** Keeps a packet of a later message until the gap is filled. */
    void hold(TxOperation message, int messageId, WorkRequest packet) {
        if (held.isEmpty()) {
            firstHeldId = messageId;
        }
        message.outstanding++;
        held.add(packet.ownedBy(message));
    }

    /** Sends the next filler, or after the last what was held. Call it only when all the device's losses are added. */
    void advance() {
        if (lost.isEmpty()) {
            peer.lostIds = null;
            held.forEach(packet -> endpoint.sender.post(peer, packet));
            held.clear();
        } else if (filler == null) {
            fillerId = lost.first();
            boolean isNotice = noticeId != null && noticeId == fillerId;
            endpoint.sender
                    .begin(isNotice ? PacketType.EAGER_TAGGED : PacketType.WRITE_ATOMIC, peer)
                    .set(HeaderField.MESSAGE_ID, fillerId)
                    .set(HeaderField.TAG, NoticeTags.GIVEN_UP);
            filler = endpoint.sender.packet(0);
            endpoint.sender.send(peer, filler);
        }
    }

    @SuppressWarnings("ReferenceEquality")
    boolean isFiller(WorkRequest work) {
        return work == filler;
    }

    void onFillerDone(int status) {
        filler = null;
        if (status == EfaStatus.OK) {
            lost.remove(fillerId);
        } else {
            failHeld(status);
        }
    }

    /** Fails the later messages. The peer has seen none of them, so their ids are used again. */
    void failHeld(int status) {
        if (held.isEmpty()) {
            return;
        }
        peer.nextId = firstHeldId;
        for (WorkRequest packet : held) {
            ((TxOperation) requireNonNull(packet.owner)).onWithdrawn(status);
        }
        dropHeld();
    }

    void dropHeld() {
        held.forEach(endpoint.device.pool::give);
        held.clear();
    }
}
