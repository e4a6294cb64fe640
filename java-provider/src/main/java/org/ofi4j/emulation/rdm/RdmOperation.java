package org.ofi4j.emulation.rdm;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;
import org.ofi4j.emulation.device.Segments;
import org.ofi4j.emulation.device.WorkRequest;
import org.ofi4j.internal.NodeList;
import org.ofi4j.spi.EfaStatus;
import org.ofi4j.spi.Entry;

/**
 * One side of something that is under way between two endpoints. It ends only when the device has given back all its
 * work, so that nothing touches its memory after its completion. Operations are reused.
 */
abstract class RdmOperation {
    final RdmEndpoint endpoint;
    /** The local bytes. */
    final Segments bytes = new Segments();

    final NodeList.Node<RdmOperation> inEndpoint = new NodeList.Node<>(this);
    /** The token of the program's operation, or {@link Entry#NO_TOKEN} if it only serves a peer's. */
    long token;

    long length;
    int outstanding;
    int failure;
    /** Its id in packets, or 0 while it has needed none. */
    int id;

    int remoteId;
    boolean hasRemoteId;
    /** The peer knows of the failure, or is gone. */
    boolean peerKnows;

    private @Nullable RdmPeer peer;
    private boolean monitored;

    RdmOperation(RdmEndpoint endpoint) {
        this.endpoint = endpoint;
    }

    /** Does all that it can do now, and ends if it is done. It may be called at any time. */
    abstract void advance();

    /** Whether it cannot end without the peer's program, once the device has given back its work. */
    abstract boolean waitsForPeer();

    /** Gives back the packets, keys and pins that it holds. */
    void release() {}

    /** The device has given back one of its work requests. */
    void onWorkDone(WorkRequest work) {
        assert outstanding > 0;
        outstanding--;
        if (work.status != EfaStatus.OK) {
            noteFailure(work.status == EfaStatus.BAD_LOCAL_KEY ? abortStatus() : work.status);
        }
        advance();
    }

    /** The failure that the close of its local region gives: to a peer's operation, the key has become a bad one. */
    int abortStatus() {
        return token == Entry.NO_TOKEN ? EfaStatus.BAD_REMOTE_ADDRESS : EfaStatus.PEER_ABORTED;
    }

    /** The device has given up on the peer, which may still be there and has to hear of the failure. */
    void onPeerSilent(int status) {
        noteFailure(status);
        advance();
    }

    /** Fails it for a reason that the peer need not be told. */
    final void failQuietly(int status) {
        peerKnows = true;
        noteFailure(status);
        advance();
    }

    final void noteFailure(int status) {
        if (failure == EfaStatus.OK) {
            failure = peer().reported(status);
        }
    }

    /** It has not ended. If it waits for its peer, that peer is monitored until it does. */
    final void monitorPeer() {
        if (!monitored && waitsForPeer()) {
            monitored = true;
            peer().waitingOperations++;
            endpoint.monitor.update(peer());
        }
    }

    final void stopMonitoring() {
        if (monitored) {
            monitored = false;
            peer().waitingOperations--;
            endpoint.monitor.update(peer());
        }
    }

    final RdmPeer peer() {
        return requireNonNull(peer);
    }

    final void learnRemoteId(int value) {
        remoteId = value;
        hasRemoteId = true;
    }

    /** Tells the peer of the failure, if it knows this operation by an id. */
    final void tellPeer() {
        if (!peerKnows && hasRemoteId) {
            endpoint.sender.sendError(peer(), PacketSender.OF_OPERATION, remoteId, failure);
        }
    }

    final void start(RdmPeer with, long ownToken, long totalLength) {
        peer = with;
        with.operations++;
        token = ownToken;
        length = totalLength;
        outstanding = 0;
        failure = EfaStatus.OK;
        hasRemoteId = false;
        peerKnows = false;
    }
}
