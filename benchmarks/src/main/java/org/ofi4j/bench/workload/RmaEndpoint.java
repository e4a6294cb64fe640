package org.ofi4j.bench.workload;

import org.ofi4j.Completion;
import org.ofi4j.Endpoint;
import org.ofi4j.Peer;
import org.ofi4j.RemoteRegion;

/**
 * One endpoint of {@link Rma}, with its own window and contexts. Empty control messages pace it, for which it keeps
 * empty receives posted.
 */
abstract class RmaEndpoint {
    /** A context, and a write's remote data, is the endpoint's index above this many bits of a slot in its window. */
    static final int SLOT_BITS = 16;

    final RmaPlan plan;
    final int index;
    final Endpoint endpoint;
    final Peer peer;
    final SlotBuffer slots;
    int missingReceives;
    int completedSends;
    int answers;
    int answersDue;

    private int postedSends;

    RmaEndpoint(RmaPlan plan, int index, Endpoint endpoint, Peer peer, SlotBuffer slots) {
        this.plan = plan;
        this.index = index;
        this.endpoint = endpoint;
        this.peer = peer;
        this.slots = slots;
    }

    void prepare(long sizeBytes, int windows, RemoteRegion remote) {
        answers = 0;
        answersDue = plan.answers(windows);
        postedSends = 0;
        completedSends = 0;
        postControlMessages(0);
    }

    /** Posts what it can without waiting, and returns whether the trial still has work for it. */
    abstract boolean serve();

    abstract void onCompletion(Completion completion, int slot);

    /** Replaces used receives, and sends until so many messages have gone. What is refused waits for the next pass. */
    final void postControlMessages(int due) {
        while (missingReceives > 0 && endpoint.tryReceive(null, 0, 0, context(0))) {
            missingReceives--;
        }
        while (postedSends < due && endpoint.trySend(peer, null, 0, 0, context(0))) {
            postedSends++;
        }
    }

    final int context(int slot) {
        return index << SLOT_BITS | slot;
    }

    /** Where a slot of this endpoint's window lies in the buffer that all endpoints share. */
    final int bufferSlot(int slot) {
        return index * plan.window() + slot;
    }
}
