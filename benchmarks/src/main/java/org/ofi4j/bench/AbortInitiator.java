package org.ofi4j.bench;

import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.ofi4j.Completion;
import org.ofi4j.ErrorCode;
import org.ofi4j.Feature;
import org.ofi4j.Operation;
import org.ofi4j.Peer;
import org.ofi4j.Region;
import org.ofi4j.RemoteRegion;

/** The side of {@code mr-abort} that posts, and judges how each operation ends. */
final class AbortInitiator extends AbortSide {
    private static final Set<ErrorCode> ABORTS = Set.of(ErrorCode.ECANCELED, ErrorCode.EINVAL);
    private static final long REUSE = -2;

    private final Operation operation = new Operation();
    private final ErrorCode[] outcomes = new ErrorCode[plan.operations()];
    private final int[] providerErrors = new int[plan.operations()];
    private final AllocationMeter meter = new AllocationMeter();
    private final Region[] whole = {slots.region()};
    private int ended;
    private boolean reused;

    /** What one round saw. The errors are counted by code and provider error. */
    record Round(
            int succeeded,
            Map<String, Integer> errors,
            int failedReceives,
            long closeNanos,
            long drainNanos,
            long totalNanos,
            long allocatedBytes) {}

    AbortInitiator(Party party, AbortPlan plan) throws InterruptedException {
        super(party, plan, plan.slots());
    }

    Round round(int round) throws InterruptedException {
        fill(!plan.reads());
        Region[] local = plan.targetCloses() ? whole : registerRegions();
        List<RemoteRegion> remote =
                exchangeDescriptors(List.of(), plan.sends() ? 0 : 1 + (plan.targetCloses() ? plan.regions() : 0));
        int[] order = plan.targetCloses() ? new int[0] : plan.closingOrder(round);
        Arrays.fill(outcomes, null);
        ended = 0;
        meet();

        meter.restart();
        long start = now();
        for (int i = 0; i < plan.operations(); i++) {
            if (plan.targetCloses() && i == plan.operations() / 2) {
                signal(remote.get(0));
            }
            post(plan.regionOf(i) % plan.endpoints(), describe(i, round, local, remote));
        }
        long closeNanos = close(local, order);
        long closed = now();
        while (ended < plan.operations()) {
            turn();
        }
        long drained = now();
        long allocated = meter.bytes();

        BitSet succeeded = new BitSet();
        Map<String, Integer> errors = judge(succeeded);
        meet(succeeded.toLongArray());
        long[] ofTarget = meet();
        if (plan.mode() == AbortPlan.Mode.PARTIAL) {
            Arrays.stream(local).forEach(Region::close);
        }
        return new Round(
                succeeded.cardinality(),
                errors,
                (int) ofTarget[1],
                plan.targetCloses() ? ofTarget[0] : closeNanos,
                drained - closed,
                drained - start,
                allocated);
    }

    private void signal(RemoteRegion open) {
        post(
                0,
                operation
                        .write(peers.get(0), null, 0, 0, open, 0)
                        .data(AbortPlan.SIGNAL)
                        .context(AbortPlan.SIGNAL));
    }

    /** The side that closes has a region for each few slots. The other has one, the first, over them all. */
    private Operation describe(int number, int round, Region[] local, List<RemoteRegion> remote) {
        int region = plan.regionOf(number);
        long inRegion = slots.offset(number % plan.perRegion());
        long inWhole = slots.offset(plan.slotOf(number));
        Peer peer = peers.get(region % plan.endpoints());
        Region own = local[plan.targetCloses() ? 0 : region];
        long offset = plan.targetCloses() ? inWhole : inRegion;
        if (plan.sends()) {
            message(peer, own, offset, plan.size());
        } else {
            RemoteRegion theirs = remote.get(plan.targetCloses() ? 1 + region : 0);
            long at = plan.targetCloses() ? inRegion : inWhole;
            if (plan.reads()) {
                operation.read(peer, own, offset, plan.size(), theirs, at);
            } else {
                write(peer, own, offset, theirs, at);
            }
        }
        if (plan.notifies()) {
            operation.data(round * plan.operations() + number);
        }
        return operation.context(number);
    }

    private Operation message(Peer to, Region from, long offset, long length) {
        operation.send(to, from, offset, length);
        return plan.mode() == AbortPlan.Mode.TAGGED ? operation.tag(AbortTarget.TAG) : operation;
    }

    private void write(Peer to, Region from, long offset, RemoteRegion target, long at) {
        operation.write(to, from, offset, plan.size(), target, at);
        if (plan.highPps()) {
            operation.highPps();
        }
        // An emulated write otherwise succeeds before the target has checked its key or stored its bytes.
        if (!domain.capabilities().has(Feature.DEVICE_WRITE)) {
            operation.deliveryComplete();
        }
    }

    private void post(int endpoint, Operation described) {
        while (!endpoints.get(endpoint).tryPost(described)) {
            turn();
        }
    }

    private Map<String, Integer> judge(BitSet succeeded) {
        Map<String, Integer> errors = new TreeMap<>();
        for (int i = 0; i < outcomes.length; i++) {
            if (outcomes[i] != ErrorCode.SUCCESS) {
                String error = outcomes[i] + "/" + providerErrors[i];
                check(plan.closes(plan.regionOf(i)), "an operation on a region that stayed open failed with " + error);
                errors.merge(error, 1, Integer::sum);
                continue;
            }
            succeeded.set(i);
            if (plan.verify() && plan.reads()) {
                slots.check(plan.slotOf(i), plan.slotOf(i));
            }
        }
        return errors;
    }

    /** Shows that each endpoint still works, on new regions: by a message, or by a write that a read brings back. */
    void reuse() throws InterruptedException {
        List<RemoteRegion> remote = exchangeDescriptors(List.of(), plan.sends() ? 0 : 1);
        try (Region own = track(domain.allocate(2 * REUSE_BYTES))) {
            for (int i = 0; i < plan.endpoints(); i++) {
                Peer peer = peers.get(i);
                if (plan.sends()) {
                    complete(
                            i,
                            message(peer, own, 0, Math.min(plan.size(), REUSE_BYTES))
                                    .data(AbortPlan.MARKER));
                    continue;
                }
                byte[] bytes = new byte[REUSE_BYTES];
                Arrays.fill(bytes, (byte) (1 + i));
                own.put(0, bytes);
                complete(
                        i,
                        operation
                                .write(peer, own, 0, REUSE_BYTES, remote.get(0), 0)
                                .deliveryComplete());
                complete(i, operation.read(peer, own, REUSE_BYTES, REUSE_BYTES, remote.get(0), 0));
                check(
                        own.view(0, REUSE_BYTES).equals(own.view(REUSE_BYTES, REUSE_BYTES)),
                        "the reuse check read other bytes than it wrote, on endpoint " + i);
            }
        }
        meet();
    }

    private void complete(int endpoint, Operation described) {
        reused = false;
        post(endpoint, described.context(REUSE));
        pollUntil(() -> reused);
    }

    @Override
    public void onCompletion(Completion completion) {
        if (completion.context() == REUSE) {
            reused = true;
        } else if (completion.context() != AbortPlan.SIGNAL) {
            end(completion);
        }
    }

    @Override
    public void onError(Completion completion) {
        if (completion.context() == REUSE) {
            throw new IllegalStateException(
                    "the reuse check failed: " + completion.toException().getMessage());
        }
        // Other providers than EFA answer a bad key by dropping the connection, with whatever error that gives.
        boolean isAbort = (domain.capabilities().has(Feature.EFA) || !plan.targetCloses())
                ? ABORTS.contains(completion.error())
                : completion.error() != ErrorCode.ETIMEDOUT;
        if (!isAbort) {
            throw new IllegalStateException(
                    "not an abort: " + completion.toException().getMessage());
        }
        if (completion.context() != AbortPlan.SIGNAL) {
            end(completion);
        }
    }

    private void end(Completion completion) {
        int number = (int) completion.context();
        if (outcomes[number] != null) {
            throw new IllegalStateException("operation " + number + " ended twice, now as " + completion);
        }
        outcomes[number] = completion.error();
        providerErrors[number] = completion.providerError();
        ended++;
    }
}
