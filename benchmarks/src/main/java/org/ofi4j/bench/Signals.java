package org.ofi4j.bench;

import org.ofi4j.Endpoint;
import org.ofi4j.Peer;

/** A lane's endpoint, with the empty messages that pace it and the empty receives that it keeps posted. */
final class Signals {
    final Endpoint endpoint;
    final Peer peer;
    private final long context;
    private int missingReceives;
    private int posted;
    private int completed;

    Signals(Endpoint endpoint, Peer peer, int lane, int receives) {
        this.endpoint = endpoint;
        this.peer = peer;
        context = Lane.place(lane, 0);
        missingReceives = receives;
    }

    void reset() {
        posted = 0;
        completed = 0;
        serve(0);
    }

    /** Replaces used receives, and sends until this many signals have gone. What is refused waits for the next pass. */
    void serve(int due) {
        while (missingReceives > 0 && endpoint.tryReceive(null, 0, 0, context)) {
            missingReceives--;
        }
        while (posted < due && endpoint.trySend(peer, null, 0, 0, context)) {
            posted++;
        }
    }

    void onReceiveUsed() {
        missingReceives++;
    }

    void onSent() {
        completed++;
    }

    int completed() {
        return completed;
    }
}
