package org.ofi4j.emulation.rdm;

import java.util.HashSet;
import java.util.Set;
import java.util.function.ObjLongConsumer;
import org.ofi4j.WaitCause;
import org.ofi4j.emulation.device.WorkRequest;
import org.ofi4j.spi.EfaStatus;
import org.ofi4j.spi.Entry;

/** Works out what an endpoint's operations wait for, from where their packets are and from their protocols' state. */
final class Explanation {
    private final ObjLongConsumer<WaitCause> causes;
    private final Set<Transfer> withDevice = new HashSet<>();

    Explanation(RdmEndpoint endpoint, ObjLongConsumer<WaitCause> causes) {
        this.causes = causes;
        endpoint.queuePair.explain(this::ofWork);
        for (Transfer transfer : endpoint.transfers.withRegions()) {
            if (transfer.token != Entry.NO_TOKEN && !withDevice.contains(transfer)) {
                ofTransfer(transfer);
            }
        }
    }

    /** Adds an operation that cannot start before the peer's handshake. */
    void beforeHandshake(long token, RdmPeer peer) {
        causes.accept(peer.route.isUnreachable() ? WaitCause.UNREACHABLE_HOST : WaitCause.PEER_POLL, token);
    }

    private void ofWork(WorkRequest work, WaitCause cause) {
        if (work.opcode == WorkRequest.Opcode.RECEIVE) {
            causes.accept(WaitCause.OWN_POLL, Entry.NO_TOKEN);
        } else if (work.owner instanceof Transfer transfer && transfer.token != Entry.NO_TOKEN) {
            withDevice.add(transfer);
            ofWork(work, cause, transfer.token, transfer.peer());
        } else if (work.owner instanceof RdmPeer peer && work.token != Entry.NO_TOKEN) {
            ofWork(work, cause, work.token, peer);
        }
    }

    private void ofWork(WorkRequest work, WaitCause cause, long token, RdmPeer peer) {
        boolean refused = cause == WaitCause.PEER_RECEIVE
                || work.status == EfaStatus.RECEIVER_NOT_READY
                || (cause == WaitCause.TRANSFER && peer.backOff > 0);
        if (refused) {
            forPollOrReceive(token, peer, work.opcode == WorkRequest.Opcode.SEND);
        } else {
            causes.accept(cause, token);
        }
    }

    /** A transfer whose packets wait out a back-off, or have all arrived. */
    private void ofTransfer(Transfer transfer) {
        if (transfer.peer().route.isUnreachable()) {
            causes.accept(WaitCause.UNREACHABLE_HOST, transfer.token);
        } else {
            boolean unmatched = transfer instanceof Outgoing sent && sent.isMessage() && !sent.hasRemoteId;
            forPollOrReceive(transfer.token, transfer.peer(), unmatched);
            if (transfer instanceof Outgoing sent && sent.isReadByPeer()) {
                causes.accept(WaitCause.TRANSFER, transfer.token);
            }
        }
    }

    /**
     * A peer answers its first packet with a handshake when it polls. Later, no packet tells that it lacks a receive.
     */
    private void forPollOrReceive(long token, RdmPeer peer, boolean mayLackReceive) {
        causes.accept(WaitCause.PEER_POLL, token);
        if (mayLackReceive && peer.handshakeReceived) {
            causes.accept(WaitCause.PEER_RECEIVE, token);
        }
    }
}
