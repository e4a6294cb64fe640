package org.ofi4j.group;

import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.ofi4j.group.ControlMessage.Accept;
import org.ofi4j.group.ControlMessage.Connect;
import org.ofi4j.group.ControlMessage.Fence;
import org.ofi4j.group.ControlMessage.Fenced;
import org.ofi4j.group.ControlMessage.Notified;
import org.ofi4j.group.ControlMessage.Notify;

/** All that a group knows of one other, in both directions. It outlives the handle while work with that peer does. */
final class PeerSession {
    final GroupThread thread;
    final GroupAddress address;
    final Initiator initiator;

    boolean closed;

    private final Responder responder;
    private final Map<Integer, Route> routes = new LinkedHashMap<>();

    PeerSession(GroupThread thread, GroupAddress address, long number) {
        this.thread = thread;
        this.address = address;
        initiator = new Initiator(this);
        responder = new Responder(thread, number);
    }

    Route route(int localAdapter, int remoteAdapter) {
        return routes.computeIfAbsent(
                localAdapter * DomainGroup.MAX_ADAPTERS + remoteAdapter,
                key -> new Route(this, thread.rails.get(localAdapter), remoteAdapter));
    }

    /** Takes an answer, or a request if the program has a handle for its sender. */
    void onMessage(Route route, @Nullable GroupPeer handle, ControlMessage message) {
        if (message instanceof Accept accept) {
            initiator.notices.session = Math.max(initiator.notices.session, accept.session());
            initiator.onGeneration(route.remoteAdapter, accept.inboundGeneration());
            initiator.paths.onAccept(route, accept);
        } else if (message instanceof Fenced fenced) {
            if (fenced.adapter() >= 0 && fenced.adapter() < address.adapters.size()) {
                initiator.onGeneration((int) fenced.adapter(), fenced.inboundGeneration());
            }
        } else if (message instanceof Notified notified) {
            initiator.notices.onAnswer(notified);
        } else if (message instanceof Fence fence) {
            responder.onFence(route, fence);
        } else if (handle != null && message instanceof Connect connect) {
            responder.onConnect(route, connect);
        } else if (handle != null && message instanceof Notify notify) {
            responder.onNotify(route, handle, notify);
        }
    }

    void close() {
        closed = true;
        initiator.paths.close();
        responder.close();
        routes.values().forEach(Route::close);
    }
}
