package org.ofi4j.emulation.device;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.emulation.link.Link;

/** A device's sessions, and among them those that have something to do. */
final class Sessions {
    private static final int MOST = 65_536;
    /** How long an unused session is kept, so that its peer's duplicates are known as such. */
    private static final long MEMORY = TimeUnit.MINUTES.toNanos(10);

    private final Device device;
    private final Map<Gid, Session> byGid = new LinkedHashMap<>();
    private final Int2ObjectHashMap<Session> byNumber = new Int2ObjectHashMap<>();
    private final List<Session> active = new ArrayList<>();
    private final SweepSchedule schedule = new SweepSchedule();
    private long due = Link.NEVER;
    private int nextNumber;

    Sessions(Device device) {
        this.device = device;
    }

    Collection<Session> all() {
        return byGid.values();
    }

    @Nullable
    Session byNumber(int number) {
        return byNumber.get(number);
    }

    /** The session towards a GID that a program names. */
    Session reach(Gid gid) {
        if (!device.gid().address().mayDial(gid.address())) {
            throw new FabricException(
                    ErrorCode.EADDRNOTAVAIL,
                    "this device is bound to loopback and cannot reach " + gid.address()
                            + ": add bind=ADDRESS to its target");
        }
        Session session = find(gid);
        if (session == null) {
            throw new FabricException(ErrorCode.ENOMEM, "a device knows at most " + MOST + " other devices");
        }
        return session;
    }

    /** The session towards a GID, made if need be, or null if there are too many. */
    @Nullable
    Session find(Gid gid) {
        Session session = byGid.get(gid);
        if (session != null) {
            return session;
        }
        long now = device.link.nanoTime();
        if (schedule.isDue(byGid.size()) || byGid.size() == MOST) {
            sweep(byGid.size() == MOST ? now : now - MEMORY);
        }
        if (byGid.size() == MOST) {
            return null;
        }
        do {
            nextNumber = (nextNumber + 1) % MOST;
        } while (byNumber.containsKey(nextNumber));
        session = new Session(device, gid, nextNumber);
        session.lastUsed = now;
        byGid.put(gid, session);
        byNumber.put(nextNumber, session);
        return session;
    }

    /** Forgets the unused sessions that need no memory of duplicates, or are too old, and probes the other unused. */
    private void sweep(long usedBefore) {
        // A receive names its sender by the session's number until the queue pair's owner has taken it.
        BitSet senders = device.untakenSenders();
        int newlyAsked = 0;
        for (Session session : List.copyOf(byGid.values())) {
            if (session.handles > 0 || session.active || session.wire() != null || senders.get(session.number)) {
                continue;
            }
            if (!session.mayGetDuplicates() || session.lastUsed < usedBefore) {
                byGid.remove(session.gid);
                byNumber.remove(session.number);
            } else {
                newlyAsked += session.everProbed ? 0 : 1;
                session.probe();
            }
        }
        schedule.onSwept(byGid.size(), newlyAsked);
    }

    /** Asks for a session's step as soon as can be. */
    void activate(Session session) {
        stepBy(session, 0);
    }

    /** Asks for a session's step once a time has come. */
    void stepBy(Session session, long time) {
        if (time < session.due) {
            session.due = time;
            due = Math.min(due, time);
            if (!session.active) {
                session.active = true;
                active.add(session);
            }
        }
    }

    /** Something has changed that the sessions' times rest on. */
    void hurry() {
        active.forEach(this::activate);
    }

    int activeCount() {
        return active.size();
    }

    /** When the next step is due. */
    long due() {
        return due;
    }

    /** Steps the sessions that are due, or with {@code ackNow} all that are active, and returns {@link #due()}. */
    long step(long now, boolean ackNow) {
        due = Link.NEVER;
        for (int i = active.size() - 1; i >= 0; i--) {
            Session session = active.get(i);
            if (ackNow || session.due <= now) {
                session.due = Link.NEVER;
                stepBy(session, session.step(now, ackNow));
            }
            due = Math.min(due, session.due);
            if (session.due == Link.NEVER) {
                session.active = false;
                active.set(i, active.get(active.size() - 1));
                active.remove(active.size() - 1);
            }
        }
        return due;
    }
}
