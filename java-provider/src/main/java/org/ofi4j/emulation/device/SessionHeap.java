package org.ofi4j.emulation.device;

import java.util.Arrays;
import org.ofi4j.emulation.link.Link;

/** Sessions by the time of their next step, as a binary heap. Each knows its place, so none is searched for. */
final class SessionHeap {
    static final int ABSENT = -1;

    private DeviceSession[] sessions = new DeviceSession[4];
    private int size;

    int size() {
        return size;
    }

    long firstDueNanos() {
        return size == 0 ? Link.NEVER : sessions[0].dueNanos;
    }

    /** Adds a session, or moves up one whose time has become earlier. */
    void advance(DeviceSession session) {
        int at = session.heapIndex;
        if (at == ABSENT) {
            if (size == sessions.length) {
                sessions = Arrays.copyOf(sessions, 2 * size);
            }
            at = size++;
        }
        for (; at > 0 && sessions[(at - 1) / 2].dueNanos > session.dueNanos; at = (at - 1) / 2) {
            place(sessions[(at - 1) / 2], at);
        }
        place(session, at);
    }

    /** Makes all due at once, which keeps their order valid. */
    void advanceAll() {
        for (int i = 0; i < size; i++) {
            sessions[i].dueNanos = 0;
        }
    }

    @SuppressWarnings("NullAway") // The places beyond the size are empty.
    DeviceSession removeFirst() {
        DeviceSession first = sessions[0];
        DeviceSession last = sessions[--size];
        sessions[size] = null;
        if (size > 0) {
            int at = 0;
            for (int child = 1; child < size; child = 2 * at + 1) {
                if (child + 1 < size && sessions[child + 1].dueNanos < sessions[child].dueNanos) {
                    child++;
                }
                if (sessions[child].dueNanos >= last.dueNanos) {
                    break;
                }
                place(sessions[child], at);
                at = child;
            }
            place(last, at);
        }
        first.heapIndex = ABSENT;
        return first;
    }

    private void place(DeviceSession session, int at) {
        if (sessions[at] != session) { // A store would pay the collector's barrier.
            sessions[at] = session;
        }
        session.heapIndex = at;
    }
}
