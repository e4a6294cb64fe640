package org.ofi4j.emulation.device;

import java.util.ArrayDeque;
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
final class SessionTable {
    private static final int MAX_SESSIONS = 65_536;
    /** How long an unused session is kept, so that its peer's duplicates are known as such. */
    private static final long RETENTION_NANOS = TimeUnit.MINUTES.toNanos(10);

    private final Device device;
    private final Map<Gid, DeviceSession> byGid = new LinkedHashMap<>();
    private final Int2ObjectHashMap<DeviceSession> byNumber = new Int2ObjectHashMap<>();
    private final SessionHeap active = new SessionHeap();
    /** Those that the step under way has taken from the heap. So one that is due again at once gets no second turn. */
    private final ArrayDeque<DeviceSession> due = new ArrayDeque<>();

    private final SweepSchedule schedule = new SweepSchedule();
    private long dueNanos = Link.NEVER;
    private int nextNumber;

    SessionTable(Device device) {
        this.device = device;
    }

    Collection<DeviceSession> all() {
        return byGid.values();
    }

    @Nullable
    DeviceSession byNumber(int number) {
        return byNumber.get(number);
    }

    /** The session towards a GID that a program names. */
    DeviceSession reach(Gid gid) {
        if (!device.gid.address().mayDial(gid.address())) {
            throw new FabricException(
                    ErrorCode.EADDRNOTAVAIL,
                    "this device is bound to loopback and cannot reach " + gid.address()
                            + ": add bind=ADDRESS to its target");
        }
        DeviceSession session = find(gid);
        if (session == null) {
            throw new FabricException(ErrorCode.ENOMEM, "a device knows at most " + MAX_SESSIONS + " other devices");
        }
        return session;
    }

    /** The session towards a GID, made if need be, or null if there are too many. */
    @Nullable
    DeviceSession find(Gid gid) {
        DeviceSession session = byGid.get(gid);
        if (session != null) {
            return session;
        }
        long now = device.link.nanoTime();
        if (schedule.isDue(byGid.size()) || byGid.size() == MAX_SESSIONS) {
            sweep(byGid.size() == MAX_SESSIONS ? now : now - RETENTION_NANOS);
        }
        if (byGid.size() == MAX_SESSIONS) {
            return null;
        }
        do {
            nextNumber = (nextNumber + 1) % MAX_SESSIONS;
        } while (byNumber.containsKey(nextNumber));
        session = new DeviceSession(device, gid, nextNumber);
        session.lastUsedNanos = now;
        byGid.put(gid, session);
        byNumber.put(nextNumber, session);
        return session;
    }

    /** Forgets the unused sessions that need no memory of duplicates, or are too old, and probes the other unused. */
    private void sweep(long usedBefore) {
        // A receive names its sender by the session's number until the queue pair's owner has taken it.
        BitSet senders = device.untakenSenders();
        int newlyAsked = 0;
        for (DeviceSession session : List.copyOf(byGid.values())) {
            if (session.handles > 0
                    || session.dueNanos != Link.NEVER
                    || session.framed() != null
                    || senders.get(session.number)) {
                continue;
            }
            if (!session.mayGetDuplicates() || session.lastUsedNanos < usedBefore) {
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
    void activate(DeviceSession session) {
        scheduleStep(session, 0);
    }

    /** Asks for a session's step once a time has come. */
    void scheduleStep(DeviceSession session, long time) {
        if (time < session.dueNanos) {
            session.dueNanos = time;
            dueNanos = Math.min(dueNanos, time);
            active.advance(session);
        }
    }

    /** Something has changed that the sessions' times rest on. */
    void rescheduleAll() {
        active.advanceAll();
        dueNanos = active.firstDueNanos();
    }

    int activeCount() {
        return active.size();
    }

    /** When the next step is due. */
    long dueNanos() {
        return dueNanos;
    }

    /** Steps the sessions that are due, or with {@code ackNow} all that are active, and returns {@link #dueNanos()}. */
    long step(long now, boolean ackNow) {
        while (active.size() > 0 && (ackNow || active.firstDueNanos() <= now)) {
            DeviceSession session = active.removeFirst();
            session.dueNanos = 0; // So nothing puts it back before its step.
            due.addLast(session);
        }
        while (!due.isEmpty()) {
            DeviceSession session = due.removeFirst();
            session.dueNanos = Link.NEVER;
            scheduleStep(session, session.step(now, ackNow));
        }
        dueNanos = active.firstDueNanos();
        return dueNanos;
    }
}
