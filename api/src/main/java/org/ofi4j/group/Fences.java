package org.ofi4j.group;

import java.util.Arrays;
import org.ofi4j.group.ControlMessage.Fence;

/**
 * The inbound endpoints that a peer must close, because a failed path may still deliver pieces to them. No new piece
 * starts until the peer has confirmed that, or a late piece could overwrite it.
 */
final class Fences {
    /* For each of the peer's adapters: the oldest generation that may stay, and the newest that it has reported. */
    private final long[] wanted;
    private final long[] reported;

    private final RequestTimer[] timers;
    private int pending;

    Fences(int adapters) {
        wanted = new long[adapters];
        reported = new long[adapters];
        timers = new RequestTimer[adapters];
        Arrays.setAll(timers, adapter -> new RequestTimer());
    }

    boolean arePending() {
        return pending > 0;
    }

    long wanted(int adapter) {
        return Math.max(wanted[adapter], reported[adapter]);
    }

    void add(int adapter, long generation) {
        wanted[adapter] = Math.max(wanted[adapter], generation + 1);
        count();
    }

    void onReport(int adapter, long generation) {
        if (generation > reported[adapter]) {
            reported[adapter] = generation;
            timers[adapter].onAnswer(0);
            count();
        }
    }

    private void count() {
        pending = 0;
        for (int adapter = 0; adapter < wanted.length; adapter++) {
            pending += wanted[adapter] > reported[adapter] ? 1 : 0;
        }
    }

    void sendDue(PathTable paths, long nowNanos, long patienceNanos) {
        for (int adapter = 0; pending > 0 && adapter < wanted.length; adapter++) {
            Path path =
                    wanted[adapter] > reported[adapter] ? timers[adapter].due(paths, nowNanos, patienceNanos) : null;
            if (path != null) {
                path.route.send(new Fence(adapter, wanted[adapter]));
            }
        }
    }
}
