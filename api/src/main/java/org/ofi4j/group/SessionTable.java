package org.ofi4j.group;

import java.util.ArrayDeque;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.ofi4j.FabricException;
import org.ofi4j.group.ControlMessage.Envelope;

/** A group's peers, by their ids. */
final class SessionTable {
    /** The open handles. Any thread may use this map, and nothing else here. */
    final Map<Long, GroupPeer> handles = new ConcurrentHashMap<>();

    private final GroupThread thread;
    private final Map<Long, PeerSession> sessions = new LinkedHashMap<>();
    private final ArrayDeque<PeerSession> busy = new ArrayDeque<>();
    /** Sessions without a handle whose peers owe a fence, oldest first. A new handle must still wait for that. */
    private final Set<PeerSession> unfenced = new LinkedHashSet<>();

    private long sessionsOpened;

    SessionTable(GroupThread thread) {
        this.thread = thread;
    }

    private PeerSession sessionOf(GroupPeer peer) {
        return sessions.computeIfAbsent(peer.id(), id -> new PeerSession(thread, peer.address(), ++sessionsOpened));
    }

    void submit(BatchRun run) {
        if (thread.hasStopped() || !run.peer.isOpen()) {
            run.failure = BatchRun.cancelled(thread.hasStopped() ? "the group was closed" : "the peer was closed");
            run.end();
            return;
        }
        PeerSession session = sessionOf(run.peer);
        unfenced.remove(session);
        session.initiator.submit(run);
        if (!session.initiator.listed) {
            session.initiator.listed = true;
            busy.addLast(session);
        }
    }

    void abort(BatchRun run) {
        if (!run.hasEnded() && !run.noticeSent) {
            sessionOf(run.peer).initiator.stop(run, BatchRun.cancelled("the batch was aborted"));
        }
    }

    void onClosed(GroupPeer peer) {
        PeerSession session = thread.hasStopped() ? null : sessions.get(peer.id());
        if (session != null) {
            session.initiator.runs().stream()
                    .filter(run -> run.peer.equals(peer))
                    .forEach(this::abort);
            closeIfUnused(session);
        }
    }

    private void closeIfUnused(PeerSession session) {
        if (session.initiator.listed || handles.containsKey(session.address.identity.id())) {
            return;
        }
        if (!session.initiator.fences.arePending()) {
            close(session);
        } else if (unfenced.add(session) && unfenced.size() > DomainGroup.MAX_PEERS) {
            close(unfenced.iterator().next());
        }
    }

    private void close(PeerSession session) {
        unfenced.remove(session);
        sessions.remove(session.address.identity.id());
        session.close();
    }

    void onMessage(Rail rail, Envelope envelope) {
        GroupPeer handle = handles.get(envelope.from());
        PeerSession session = handle != null ? sessionOf(handle) : sessions.get(envelope.from());
        if (session != null
                && envelope.to() == thread.identity.id()
                && envelope.fromAdapter() < session.address.adapters.size()) {
            session.onMessage(session.route(rail.index, envelope.fromAdapter()), handle, envelope.body());
        }
    }

    boolean isBusy() {
        return !busy.isEmpty();
    }

    /** Steps the peers that have batches, a different one first each time, and returns when more will be due. */
    long step(long nowNanos) {
        long dueNanos = GroupClock.NEVER;
        for (int left = busy.size(); left > 0; left--) {
            PeerSession session = busy.removeFirst();
            if (session.initiator.isBusy()) {
                dueNanos = Math.min(dueNanos, session.initiator.step(nowNanos));
                busy.addLast(session);
            } else {
                session.initiator.listed = false;
                closeIfUnused(session);
            }
        }
        if (busy.size() > 1) {
            busy.addLast(busy.removeFirst());
        }
        return dueNanos;
    }

    void onGroupClosed(FabricException cause) {
        List.copyOf(sessions.values()).forEach(session -> session.initiator.onGroupClosed(cause));
        sessions.clear();
    }
}
