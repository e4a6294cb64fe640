package org.ofi4j.bench;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Queue;
import org.ofi4j.Access;
import org.ofi4j.Completion;
import org.ofi4j.Endpoint;
import org.ofi4j.OperationKind;
import org.ofi4j.Region;

/** The side of {@code mr-abort} that is written, read or sent to, and checks that what succeeded has arrived. */
final class AbortTarget extends AbortSide {
    static final long TAG = 0xAB;

    private static final int MOST_RECEIVES = 256;
    private static final long RECEIVE_BYTES = 64 << 20;

    /** The slots that lack a receive. */
    private final Queue<Integer> vacant = new ArrayDeque<>();
    /** By the operations' numbers over all rounds, because an aborted send may still arrive a round later. */
    private final BitSet arrived = new BitSet();

    private Region[] regions = new Region[0];
    private int[] order = new int[0];
    private boolean signalled;
    private long closeNanos;
    /** It is negative while markers have come before this side began its reuse check. */
    private int markersOwed;

    private long failedSends;
    private int failedReceives;
    private int reportedFailures;

    AbortTarget(Party party, AbortPlan plan) throws InterruptedException {
        super(party, plan, plan.sends() ? receives(plan) : plan.slots(), Access.REMOTE_READ, Access.REMOTE_WRITE);
        for (int slot = 0; plan.sends() && slot < receives(plan); slot++) {
            vacant.add(slot);
        }
        poll();
    }

    private static int receives(AbortPlan plan) {
        long each = RECEIVE_BYTES / plan.size() / plan.endpoints();
        return plan.endpoints() * (int) Math.max(1, Math.min(MOST_RECEIVES, each));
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
        signalled = false;
        exchangeDescriptors(exported, exported.size());
        meet();

        BitSet succeeded = BitSet.valueOf(meet());
        pollUntil(() -> signalled || !plan.targetCloses());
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
        meet(closeNanos, newFailures);
    }

    void reuse() throws InterruptedException {
        markersOwed += plan.sends() ? plan.endpoints() : 0;
        try (Region fresh = track(domain.allocate(REUSE_BYTES, Access.REMOTE_READ, Access.REMOTE_WRITE))) {
            exchangeDescriptors(List.of(fresh), plan.sends() ? 0 : 1);
            meet();
            pollUntil(() -> markersOwed == 0);
        }
    }

    @Override
    int poll() {
        int entries = super.poll();
        while (!vacant.isEmpty() && tryReceive(vacant.element())) {
            vacant.remove();
        }
        return entries;
    }

    private boolean tryReceive(int slot) {
        Endpoint endpoint = endpoints.get(slot % plan.endpoints());
        return plan.mode() == AbortPlan.Mode.TAGGED
                ? endpoint.tryReceiveTagged(TAG, 0, slots.region(), slots.offset(slot), plan.size(), slot)
                : endpoint.tryReceive(slots.region(), slots.offset(slot), plan.size(), slot);
    }

    @Override
    public void onCompletion(Completion completion) {
        int number = completion.data();
        if (number == AbortPlan.SIGNAL) {
            signalled = true;
            closeNanos = close(regions, order);
        } else if (number == AbortPlan.MARKER) {
            markersOwed--;
        } else {
            noteArrival(number, completion);
        }
        if (completion.kind() == OperationKind.RECEIVE) {
            vacant.add((int) completion.context());
        }
    }

    private void noteArrival(int number, Completion completion) {
        if (!completion.hasData() || number < 0 || arrived.get(number)) {
            throw new IllegalStateException("an operation arrived twice, or was never posted: " + completion);
        }
        arrived.set(number);
        if (plan.sends() && completion.length() != plan.size()) {
            throw new IllegalStateException("a part of a message was reported as a success: " + completion);
        }
        if (plan.sends() && plan.verify()) {
            slots.check((int) completion.context(), number % plan.operations());
        }
    }

    @Override
    public void onError(Completion completion) {
        if (completion.kind() != OperationKind.RECEIVE) {
            throw new IllegalStateException(
                    "the target saw an error: " + completion.toException().getMessage());
        }
        failedReceives++;
        vacant.add((int) completion.context());
    }
}
