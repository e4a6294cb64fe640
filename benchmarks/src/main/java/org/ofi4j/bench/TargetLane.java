package org.ofi4j.bench;

import java.util.Arrays;
import org.ofi4j.Completion;
import org.ofi4j.RemoteRegion;
import org.ofi4j.bench.RmaPlan.Verb;

/** An endpoint that is written to or read from. */
final class TargetLane implements Lane {
    private final RmaPlan plan;
    private final int index;
    private final Signals signals;
    private final Slots slots;
    /** For each slot, the last lap in which it was checked. */
    private final long[] checked;

    private long size;
    private long lap;
    private int arrivals;
    private int answers;
    private int answersDue;

    TargetLane(RmaPlan plan, int index, Signals signals, Slots slots) {
        this.plan = plan;
        this.index = index;
        this.signals = signals;
        this.slots = slots;
        checked = new long[plan.window()];
        Arrays.fill(checked, -1);
    }

    @Override
    public void prepare(long bytes, int laps, RemoteRegion unused) {
        size = bytes;
        answers = 0;
        answersDue = plan.answers(laps);
        signals.reset();
        for (int slot = 0; plan.verify() && plan.verb() == Verb.READ && slot < plan.window(); slot++) {
            slots.fill(index * plan.window() + slot, plan.serial(0, index, slot));
        }
    }

    @Override
    public boolean serve() {
        signals.serve(answers);
        return signals.completed() < answersDue;
    }

    @Override
    public void onCompletion(Completion completion, int slot) {
        switch (completion.kind()) {
            case SEND -> signals.onSent();
            case RECEIVE -> {
                signals.onReceiveUsed();
                for (int each = 0; plan.inLockstep() && each < plan.window(); each++) {
                    check(each);
                }
                endLap();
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
            signals.onReceiveUsed();
        }
        if (plan.verify()) {
            check(slot);
        }
        if (++arrivals == plan.window()) {
            arrivals = 0;
            endLap();
        }
    }

    private void check(int slot) {
        if (checked[slot] == lap) {
            throw new IllegalStateException("--verify: a write of " + size + " bytes was reported twice");
        }
        checked[slot] = lap;
        slots.check(index * plan.window() + slot, plan.serial(lap, index, slot));
    }

    private void endLap() {
        lap++;
        answers++;
    }
}
