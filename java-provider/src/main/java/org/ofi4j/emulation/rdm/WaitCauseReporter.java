package org.ofi4j.emulation.rdm;

import java.util.HashSet;
import java.util.Set;
import java.util.function.ObjLongConsumer;
import org.ofi4j.WaitCause;
import org.ofi4j.emulation.device.WorkRequest;
import org.ofi4j.spi.EfaStatus;
import org.ofi4j.spi.Entry;

/** Works out what an endpoint's operations wait for, from where their packets are and from their protocols' state. */
final class WaitCauseReporter {
    private final ObjLongConsumer<WaitCause> causes;
    private final Set<RdmOperation> withDevice = new HashSet<>();

    WaitCauseReporter(RdmEndpoint endpoint, ObjLongConsumer<WaitCause> causes) {
        this.causes = causes;
        endpoint.queuePair.explain(this::ofWork);
        for (RdmOperation operation : endpoint.operations.withRegions()) {
            if (operation.token != Entry.NO_TOKEN && !withDevice.contains(operation)) {
                ofOperation(operation);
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
        } else if (work.owner instanceof RdmOperation operation && operation.token != Entry.NO_TOKEN) {
            withDevice.add(operation);
            ofWork(work, cause, operation.token, operation.peer());
        } else if (work.owner instanceof RdmPeer peer && work.token != Entry.NO_TOKEN) {
            ofWork(work, cause, work.token, peer);
        }
    }

    private void ofWork(WorkRequest work, WaitCause cause, long token, RdmPeer peer) {
        boolean refused = cause == WaitCause.PEER_RECEIVE
                || work.status == EfaStatus.RECEIVER_NOT_READY
                || (cause == WaitCause.TRANSFER && peer.backOffNanos > 0);
        if (refused) {
            forPollOrReceive(token, peer, work.opcode == WorkRequest.Opcode.SEND);
        } else {
            causes.accept(cause, token);
        }
    }

    /** An operation whose packets wait out a back-off, or have all arrived. */
    private void ofOperation(RdmOperation operation) {
        if (operation.peer().route.isUnreachable()) {
            causes.accept(WaitCause.UNREACHABLE_HOST, operation.token);
        } else {
            boolean unmatched = operation instanceof TxOperation sent && sent.isMessage() && !sent.hasRemoteId;
            forPollOrReceive(operation.token, operation.peer(), unmatched);
            if (operation instanceof TxOperation sent && sent.isReadByPeer()) {
                causes.accept(WaitCause.TRANSFER, operation.token);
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
