package org.ofi4j.bench;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;
import org.ofi4j.Completion;
import org.ofi4j.Operation;
import org.ofi4j.RemoteRegion;
import org.ofi4j.Scheduler;
import org.ofi4j.bench.RmaPlan.Verb;

/** An endpoint that keeps a window of writes or reads in flight. */
final class InitiatorLane implements Lane {
    private final RmaPlan plan;
    private final int index;
    private final Signals signals;
    private final Slots slots;
    private final Scheduler clock;
    private final FreeSlots free;
    private final Operation operation = new Operation();
    private final boolean plain;
    private @Nullable RemoteRegion remote;
    private long size;
    private long firstLap;
    private long total;
    private long operationsForAMark;
    private int answersDue;
    private int answers;
    private int marks;
    private long posted;
    private long completed;
    private long doorbells;
    private long refusals;
    private boolean finished;
    private long finishedAt;

    InitiatorLane(RmaPlan plan, int index, Signals signals, Slots slots, Scheduler clock) {
        this.plan = plan;
        this.index = index;
        this.signals = signals;
        this.slots = slots;
        this.clock = clock;
        free = new FreeSlots(plan.window());
        plain = plan.verb() != Verb.WRITEDATA && !plan.highPps() && !plan.inLockstep();
    }

    @Override
    public void prepare(long bytes, int laps, RemoteRegion region) {
        size = bytes;
        remote = region;
        firstLap += total / plan.window();
        total = (long) laps * plan.window();
        operationsForAMark = (long) plan.lapsForAnAnswer(laps) * plan.window();
        answersDue = plan.answers(laps);
        answers = 0;
        marks = 0;
        posted = 0;
        completed = 0;
        doorbells = 0;
        refusals = 0;
        finished = false;
        signals.reset();
    }

    @Override
    public boolean serve() {
        if (finished) {
            return false;
        }
        if (plan.verb() != Verb.WRITEDATA
                && marks < answersDue
                && marks - answers < RmaPlan.LAPS_AHEAD
                && completed >= Math.min(total, (marks + 1) * operationsForAMark)) {
            marks++;
        }
        signals.serve(marks);
        long allowed = allowed();
        while (posted < allowed) {
            int length = (int) Math.min(plan.postList(), allowed - posted);
            if (free.count() < length || !postList(length)) {
                break;
            }
        }
        if (completed == total && answers == answersDue && signals.completed() == marks) {
            finished = true;
            finishedAt = clock.nanoTime();
        }
        return !finished;
    }

    /** How many operations may have been posted by now. */
    private long allowed() {
        if (plan.inLockstep()) {
            return Math.min(total, (Math.min(answers, completed / plan.window()) + 1) * plan.window());
        }
        return plan.verb() == Verb.WRITEDATA
                ? Math.min(total, (long) (answers + RmaPlan.LAPS_AHEAD) * plan.window())
                : total;
    }

    /** Rings one doorbell for these posts. If the queue is full, it rings for those that fitted. */
    private boolean postList(int length) {
        for (int i = 1; i <= length; i++) {
            if (!post(free.peek(), i < length)) {
                refusals++;
                if (i > 1) {
                    signals.endpoint.flush();
                    doorbells++;
                }
                return false;
            }
            free.take();
            posted++;
        }
        doorbells++;
        return true;
    }

    private boolean post(int slot, boolean more) {
        int own = index * plan.window() + slot;
        long at = slots.offset(own);
        int place = Lane.place(index, slot);
        RemoteRegion region = requireNonNull(remote);
        if (plan.verify()) {
            // A read's slot gets bytes that are wrong, so that a read which moves nothing is caught.
            long serial = plan.verb() == Verb.READ
                    ? ~plan.serial(0, index, slot)
                    : plan.serial(firstLap + posted / plan.window(), index, slot);
            slots.fill(own, serial);
        }
        if (plain && !more) {
            return plan.verb() == Verb.READ
                    ? signals.endpoint.tryRead(signals.peer, slots.region(), at, size, region, at, place)
                    : signals.endpoint.tryWrite(signals.peer, slots.region(), at, size, region, at, place);
        }
        if (plan.verb() == Verb.READ) {
            operation.read(signals.peer, slots.region(), at, size, region, at);
        } else {
            operation.write(signals.peer, slots.region(), at, size, region, at);
        }
        if (plan.verb() == Verb.WRITEDATA) {
            operation.data(place);
        } else if (plan.inLockstep()) {
            operation.deliveryComplete();
        }
        if (plan.highPps()) {
            operation.highPps();
        }
        if (more) {
            operation.more();
        }
        return signals.endpoint.tryPost(operation.context(place));
    }

    @Override
    public void onCompletion(Completion completion, int slot) {
        switch (completion.kind()) {
            case SEND -> signals.onSent();
            case RECEIVE -> {
                signals.onReceiveUsed();
                answers++;
            }
            default -> {
                if (plan.verify() && plan.verb() == Verb.READ) {
                    slots.check(index * plan.window() + slot, plan.serial(0, index, slot));
                }
                free.give(slot);
                completed++;
            }
        }
    }

    Trial.Share share(long start) {
        return new Trial.Share((double) (finishedAt - start) / (double) total, total, doorbells, refusals);
    }
}
