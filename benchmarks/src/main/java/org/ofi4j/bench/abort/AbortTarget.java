package org.ofi4j.bench.abort;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Queue;
import org.ofi4j.Access;
import org.ofi4j.Completion;
import org.ofi4j.Domain;
import org.ofi4j.Endpoint;
import org.ofi4j.OperationKind;
import org.ofi4j.Region;
import org.ofi4j.bench.abort.AbortPlan.Mode;
import org.ofi4j.bench.runner.ControlChannel;

/** The side of {@code mr-abort} that is written, read or sent to, and checks that what succeeded has arrived. */
final class AbortTarget extends AbortSide {
    static final long TAG = 0xAB;

    private static final Access[] RIGHTS = {Access.REMOTE_READ, Access.REMOTE_WRITE};
    private static final int MAX_RECEIVES = 256;
    private static final long MAX_RECEIVE_BYTES = 64 << 20;

    /** The slots that lack a receive. */
    private final Queue<Integer> freeSlots = new ArrayDeque<>();
    /** By the operations' numbers over all rounds, because an aborted send may still arrive a round later. */
    private final BitSet arrived = new BitSet();

    private Region[] regions = new Region[0];
    private int[] order = new int[0];
    private boolean closeRequested;
    private long closeNanos;
    /** It is negative while markers have come before this side began its reuse check. */
    private int markersOwed;

    private long failedSends;
    private int failedReceives;
    private int reportedFailures;

    AbortTarget(Domain domain, ControlChannel control, AbortPlan plan) throws InterruptedException {
        super(domain, control, plan, plan.sends() ? receives(plan) : plan.slots(), RIGHTS);
        for (int slot = 0; plan.sends() && slot < receives(plan); slot++) {
            freeSlots.add(slot);
        }
        poll();
    }

    private static int receives(AbortPlan plan) {
        long each = MAX_RECEIVE_BYTES / plan.sizeBytes() / plan.endpoints();
        return plan.endpoints() * (int) Math.max(1, Math.min(MAX_RECEIVES, each));
    }

    void round(int round) throws InterruptedException {
        List<Region> exported = new ArrayList<>();
        if (!plan.sends()) {
            fill(plan.reads());
            exported.add(slots.region());
        }
        if (plan.targetCloses()) {
            regions = registerRegions();
            order = plan.closingOrder(round);
            exported.addAll(List.of(regions));
        }
        closeRequested = false;
        exchangeDescriptors(exported, exported.size());
        exchange();

        BitSet succeeded = BitSet.valueOf(exchange());
        pollUntil(() -> closeRequested || !plan.targetCloses());
        succeeded.stream().forEach(number -> {
            pollUntil(() -> !plan.notifies() || arrived.get(round * plan.operations() + number));
            if (plan.verify() && !plan.sends()) {
                slots.check(plan.slotOf(number), plan.slotOf(number));
            }
        });
        failedSends += plan.operations() - succeeded.cardinality();
        check(failedReceives <= failedSends, failedReceives + " receives failed, for " + failedSends + " failed sends");
        int newFailures = failedReceives - reportedFailures;
        reportedFailures = failedReceives;
        exchange(closeNanos, newFailures);
    }

    void checkReuse() throws InterruptedException {
        markersOwed += plan.sends() ? plan.endpoints() : 0;
        try (Region fresh = track(domain.allocate(REUSE_BYTES, RIGHTS))) {
            exchangeDescriptors(List.of(fresh), plan.sends() ? 0 : 1);
            exchange();
            pollUntil(() -> markersOwed == 0);
        }
    }

    @Override
    int poll() {
        int entries = super.poll();
        while (!freeSlots.isEmpty() && tryReceive(freeSlots.element())) {
            freeSlots.remove();
        }
        return entries;
    }

    private boolean tryReceive(int slot) {
        Endpoint endpoint = endpoints.get(slot % plan.endpoints());
        return plan.mode() == Mode.TAGGED
                ? endpoint.tryReceiveTagged(TAG, 0, slots.region(), slots.offset(slot), plan.sizeBytes(), slot)
                : endpoint.tryReceive(slots.region(), slots.offset(slot), plan.sizeBytes(), slot);
    }

    @Override
    public void onCompletion(Completion completion) {
        int number = completion.data();
        if (number == AbortPlan.CLOSE_REQUEST) {
            closeRequested = true;
            closeNanos = close(regions, order);
        } else if (number == AbortPlan.REUSE_MARKER) {
            markersOwed--;
        } else {
            noteArrival(number, completion);
        }
        if (completion.kind() == OperationKind.RECEIVE) {
            freeSlots.add((int) completion.context());
        }
    }

    private void noteArrival(int number, Completion completion) {
        if (!completion.hasData() || number < 0 || arrived.get(number)) {
            throw new IllegalStateException("an operation arrived twice, or was never posted: " + completion);
        }
        arrived.set(number);
        if (plan.sends() && completion.length() != plan.sizeBytes()) {
            throw new IllegalStateException("a part of a message was reported as a success: " + completion);
        }
        if (plan.sends() && plan.verify()) {
            slots.check((int) completion.context(), number % plan.operations());
        }
    }

    @Override
    public void onError(Completion completion) {
        if (completion.kind() != OperationKind.RECEIVE) {
            throw failure("the target saw an error: ", completion);
        }
        failedReceives++;
        freeSlots.add((int) completion.context());
    }
}
