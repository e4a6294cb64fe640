package org.ofi4j.bench.workload;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;
import org.ofi4j.Completion;
import org.ofi4j.Endpoint;
import org.ofi4j.Operation;
import org.ofi4j.Peer;
import org.ofi4j.RemoteRegion;
import org.ofi4j.Scheduler;
import org.ofi4j.bench.report.Trial.EndpointShare;
import org.ofi4j.bench.workload.RmaPlan.Verb;

/** An endpoint that keeps a window of writes or reads in flight. */
final class RmaInitiator extends RmaEndpoint {
    private final Scheduler clock;
    private final FreeSlots free;
    private final Operation operation = new Operation();
    private final boolean needsNoFlags;
    private @Nullable RemoteRegion remote;
    private long sizeBytes;
    private long firstWindow;
    private long total;
    private long operationsPerMark;
    private int marks;
    private long posted;
    private long completed;
    private long doorbells;
    private long refusals;
    private boolean finished;
    private long finishedAtNanos;

    RmaInitiator(RmaPlan plan, int index, Endpoint endpoint, Peer peer, SlotBuffer slots, Scheduler clock) {
        super(plan, index, endpoint, peer, slots);
        missingReceives = RmaPlan.WINDOWS_AHEAD;
        this.clock = clock;
        free = new FreeSlots(plan.window());
        needsNoFlags = plan.verb() != Verb.WRITEDATA && !plan.highPps() && !plan.inLockstep();
    }

    @Override
    void prepare(long bytes, int windows, RemoteRegion region) {
        sizeBytes = bytes;
        remote = region;
        firstWindow += total / plan.window();
        total = (long) windows * plan.window();
        operationsPerMark = (long) plan.windowsPerAnswer(windows) * plan.window();
        marks = 0;
        posted = 0;
        completed = 0;
        doorbells = 0;
        refusals = 0;
        finished = false;
        super.prepare(bytes, windows, region);
    }

    @Override
    boolean serve() {
        if (finished) {
            return false;
        }
        if (plan.verb() != Verb.WRITEDATA
                && marks < answersDue
                && marks - answers < RmaPlan.WINDOWS_AHEAD
                && completed >= Math.min(total, (marks + 1) * operationsPerMark)) {
            marks++;
        }
        postControlMessages(marks);
        long allowed = allowed();
        while (posted < allowed) {
            int length = (int) Math.min(plan.postList(), allowed - posted);
            if (free.count() < length || !postList(length)) {
                break;
            }
        }
        if (completed == total && answers == answersDue && completedSends == marks) {
            finished = true;
            finishedAtNanos = clock.nanoTime();
        }
        return !finished;
    }

    /** How many operations may have been posted by now. */
    private long allowed() {
        if (plan.inLockstep()) {
            return Math.min(total, (Math.min(answers, completed / plan.window()) + 1) * plan.window());
        }
        return plan.verb() == Verb.WRITEDATA
                ? Math.min(total, (long) (answers + RmaPlan.WINDOWS_AHEAD) * plan.window())
                : total;
    }

    /** Rings one doorbell for these posts. If the queue is full, it rings for those that fitted. */
    private boolean postList(int length) {
        for (int i = 1; i <= length; i++) {
            if (!post(free.peek(), i < length)) {
                refusals++;
                if (i > 1) {
                    endpoint.flush();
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
        long at = slots.offset(bufferSlot(slot));
        int context = context(slot);
        RemoteRegion region = requireNonNull(remote);
        if (plan.verify()) {
            // A read's slot gets bytes that are wrong, so that a read which moves nothing is caught.
            long serial = plan.verb() == Verb.READ
                    ? ~plan.serial(0, index, slot)
                    : plan.serial(firstWindow + posted / plan.window(), index, slot);
            slots.fill(bufferSlot(slot), serial);
        }
        if (needsNoFlags && !more) {
            return plan.verb() == Verb.READ
                    ? endpoint.tryRead(peer, slots.region(), at, sizeBytes, region, at, context)
                    : endpoint.tryWrite(peer, slots.region(), at, sizeBytes, region, at, context);
        }
        if (plan.verb() == Verb.READ) {
            operation.read(peer, slots.region(), at, sizeBytes, region, at);
        } else {
            operation.write(peer, slots.region(), at, sizeBytes, region, at);
        }
        if (plan.verb() == Verb.WRITEDATA) {
            operation.data(context);
        } else if (plan.inLockstep()) {
            operation.deliveryComplete();
        }
        if (plan.highPps()) {
            operation.highPps();
        }
        if (more) {
            operation.more();
        }
        return endpoint.tryPost(operation.context(context));
    }

    @Override
    void onCompletion(Completion completion, int slot) {
        switch (completion.kind()) {
            case SEND -> completedSends++;
            case RECEIVE -> {
                missingReceives++;
                answers++;
            }
            default -> {
                if (plan.verify() && plan.verb() == Verb.READ) {
                    slots.check(bufferSlot(slot), plan.serial(0, index, slot));
                }
                free.give(slot);
                completed++;
            }
        }
    }

    EndpointShare share(long startNanos) {
        return new EndpointShare((double) (finishedAtNanos - startNanos) / (double) total, total, doorbells, refusals);
    }
}
