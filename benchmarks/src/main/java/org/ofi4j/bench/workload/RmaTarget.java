package org.ofi4j.bench.workload;

import java.util.Arrays;
import org.ofi4j.Completion;
import org.ofi4j.Endpoint;
import org.ofi4j.Peer;
import org.ofi4j.RemoteRegion;
import org.ofi4j.bench.workload.RmaPlan.Verb;

/** An endpoint that is written to or read from. */
final class RmaTarget extends RmaEndpoint {
    /** For each slot, the last window in which it was checked. */
    private final long[] checked;

    private long windowNumber;
    private int arrivals;

    RmaTarget(RmaPlan plan, int index, Endpoint endpoint, Peer peer, SlotBuffer slots, int receives) {
        super(plan, index, endpoint, peer, slots);
        missingReceives = receives;
        checked = new long[plan.window()];
        Arrays.fill(checked, -1);
    }

    @Override
    void prepare(long sizeBytes, int windows, RemoteRegion remote) {
        super.prepare(sizeBytes, windows, remote);
        for (int slot = 0; plan.verify() && plan.verb() == Verb.READ && slot < plan.window(); slot++) {
            slots.fill(bufferSlot(slot), plan.serial(0, index, slot));
        }
    }

    @Override
    boolean serve() {
        postControlMessages(answers);
        return completedSends < answersDue;
    }

    @Override
    void onCompletion(Completion completion, int slot) {
        switch (completion.kind()) {
            case SEND -> completedSends++;
            case RECEIVE -> {
                missingReceives++;
                for (int each = 0; plan.inLockstep() && each < plan.window(); each++) {
                    check(each);
                }
                endWindow();
            }
            default -> onWrite(completion, slot);
        }
    }

    private void onWrite(Completion completion, int slot) {
        if (completion.hasContext() != plan.solicited()) {
            throw new IllegalStateException("a write with data " + (plan.solicited() ? "used no" : "used a")
                    + " receive, though it is " + (plan.solicited() ? "solicited" : "unsolicited"));
        }
        if (plan.solicited()) {
            missingReceives++;
        }
        if (plan.verify()) {
            check(slot);
        }
        if (++arrivals == plan.window()) {
            arrivals = 0;
            endWindow();
        }
    }

    private void check(int slot) {
        if (checked[slot] == windowNumber) {
            throw new IllegalStateException("--verify: a write was reported twice");
        }
        checked[slot] = windowNumber;
        slots.check(bufferSlot(slot), plan.serial(windowNumber, index, slot));
    }

    private void endWindow() {
        windowNumber++;
        answers++;
    }
}
