package org.ofi4j.group;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeSet;
import org.ofi4j.FabricException;
import org.ofi4j.Peer;
import org.ofi4j.group.ControlMessage.Accept;
import org.ofi4j.group.ControlMessage.Connect;
import org.ofi4j.group.ControlMessage.Fence;
import org.ofi4j.group.ControlMessage.Fenced;
import org.ofi4j.group.ControlMessage.Notified;
import org.ofi4j.group.ControlMessage.Notify;
import org.ofi4j.internal.Log;

/** Answers one peer's requests. */
final class Responder {
    private final GroupThread thread;
    private final long session;
    /** The inbound endpoints' handles for the peer's outbound ones: EFA serves only those that it knows. */
    private final Map<Route, Admission> admissions = new LinkedHashMap<>();
    /** The numbers of the notices that it has taken, from the oldest that the peer may repeat. */
    private final TreeSet<Long> taken = new TreeSet<>();

    private long oldest;
    private boolean warned;

    private record Admission(Peer handle, long outboundGeneration) {}

    Responder(GroupThread thread, long session) {
        this.thread = thread;
        this.session = session;
    }

    void onConnect(Route route, Connect request) {
        Admission old = admissions.get(route);
        if (old != null && old.outboundGeneration > request.outboundGeneration()) {
            return;
        }
        Rail rail = route.rail;
        rail.fence(request.minInboundGeneration());
        try {
            Peer handle = rail.inbound().openPeer(request.outbound());
            admissions.put(route, new Admission(handle, request.outboundGeneration()));
            if (old != null) {
                old.handle.close();
            }
            route.send(new Accept(
                    request.outboundGeneration(),
                    rail.inboundGeneration,
                    session,
                    rail.inbound().address()));
        } catch (FabricException e) {
            if (!warned) {
                Log.API.write(System.Logger.Level.WARNING, rail.domain + " cannot serve " + route.session.address, e);
            }
            warned = true;
        }
    }

    void onFence(Route route, Fence request) {
        if (request.adapter() >= 0 && request.adapter() < thread.rails.size()) {
            Rail rail = thread.rails.get((int) request.adapter());
            rail.fence(request.minInboundGeneration());
            route.send(new Fenced(rail.index, rail.inboundGeneration));
        }
    }

    void onNotify(Route route, GroupPeer from, Notify request) {
        long number = request.number();
        if (request.session() != session) {
            route.send(new Notified(number, session, false));
            return;
        }
        oldest = Math.max(oldest, request.oldest());
        taken.headSet(oldest).clear();
        if (number < oldest || number - oldest >= NoticeSender.WINDOW) {
            return;
        }
        if (thread.notices.hasRoom() && taken.add(number)) {
            thread.notices.add(new Notice(from, request.value()));
        }
        route.send(new Notified(number, session, taken.contains(number)));
    }

    void close() {
        admissions.values().forEach(admission -> admission.handle.close());
    }
}
