package org.ofi4j.bench;

import org.ofi4j.Completion;
import org.ofi4j.RemoteRegion;

/** One endpoint of {@link Rma}, with its own window and contexts. */
interface Lane {
    int SLOT_BITS = 16;

    /** The context, and the remote data, of one place in one lane's window. */
    static int place(int lane, int slot) {
        return lane << SLOT_BITS | slot;
    }

    static int laneOf(int place) {
        return place >>> SLOT_BITS;
    }

    static int slotOf(int place) {
        return place & ((1 << SLOT_BITS) - 1);
    }

    void prepare(long size, int laps, RemoteRegion remote);

    /** Posts what it can without waiting, and returns whether the trial still has work for it. */
    boolean serve();

    void onCompletion(Completion completion, int slot);
}
