package org.ofi4j.group;

import org.jspecify.annotations.Nullable;
import org.ofi4j.FabricException;
import org.ofi4j.Peer;

/** The way of control messages from one of this group's adapters to one of a peer's. */
final class Route {
    final PeerSession session;
    final Rail rail;
    final int remoteAdapter;

    /** Its messages that are queued or outstanding. */
    int sends;

    private @Nullable Peer handle;

    Route(PeerSession session, Rail rail, int remoteAdapter) {
        this.session = session;
        this.rail = rail;
        this.remoteAdapter = remoteAdapter;
    }

    /** Sends a message, or loses it. */
    void send(ControlMessage message) {
        long from = session.thread.identity.id();
        long to = session.address.identity.id();
        rail.control.send(this, new ControlMessage.Envelope(from, rail.index, to, message));
    }

    Peer handle() {
        if (handle == null) {
            handle = rail.control.endpoint.openPeer(session.address.adapters.get(remoteAdapter));
        }
        return handle;
    }

    void onError(FabricException cause) {
        session.initiator.paths.onControlError(this, cause);
    }

    void close() {
        if (handle != null) {
            handle.close();
        }
    }
}
