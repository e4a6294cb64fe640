package org.ofi4j.bench.abort;

import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.ofi4j.Completion;
import org.ofi4j.Domain;
import org.ofi4j.ErrorCode;
import org.ofi4j.Feature;
import org.ofi4j.Operation;
import org.ofi4j.Peer;
import org.ofi4j.Region;
import org.ofi4j.RemoteRegion;
import org.ofi4j.bench.abort.AbortPlan.Mode;
import org.ofi4j.bench.runner.AllocationMeter;
import org.ofi4j.bench.runner.ControlChannel;

/** The side of {@code mr-abort} that posts, and checks how each operation ends. */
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

    AbortInitiator(Domain domain, ControlChannel control, AbortPlan plan) throws InterruptedException {
        super(domain, control, plan, plan.slots());
    }

    Round round(int round) throws InterruptedException {
        fill(!plan.reads());
        Region[] local = plan.targetCloses() ? whole : registerRegions();
        List<RemoteRegion> remote =
                exchangeDescriptors(List.of(), plan.sends() ? 0 : 1 + (plan.targetCloses() ? plan.regions() : 0));
        int[] order = plan.targetCloses() ? new int[0] : plan.closingOrder(round);
        Arrays.fill(outcomes, null);
        ended = 0;
        exchange();

        meter.restart();
        long startNanos = nanoTime();
        for (int i = 0; i < plan.operations(); i++) {
            if (plan.targetCloses() && i == plan.operations() / 2) {
                requestClose(remote.get(0));
            }
            post(plan.regionOf(i) % plan.endpoints(), describe(i, round, local, remote));
        }
        long closeNanos = close(local, order);
        long closedNanos = nanoTime();
        while (ended < plan.operations()) {
            progress();
        }
        long drainedNanos = nanoTime();
        long allocatedBytes = meter.bytes();

        BitSet succeeded = new BitSet();
        Map<String, Integer> errors = countErrors(succeeded);
        exchange(succeeded.toLongArray());
        long[] ofTarget = exchange();
        if (plan.mode() == Mode.PARTIAL) {
            Arrays.stream(local).forEach(Region::close);
        }
        return new Round(
                succeeded.cardinality(),
                errors,
                (int) ofTarget[1],
                plan.targetCloses() ? ofTarget[0] : closeNanos,
                drainedNanos - closedNanos,
                Math.max(1, drainedNanos - startNanos),
                allocatedBytes);
    }

    private void requestClose(RemoteRegion open) {
        operation.write(peers.get(0), null, 0, 0, open, 0);
        post(0, operation.data(AbortPlan.CLOSE_REQUEST).context(AbortPlan.CLOSE_REQUEST));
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
            message(peer, own, offset, plan.sizeBytes());
        } else {
            RemoteRegion theirs = remote.get(plan.targetCloses() ? 1 + region : 0);
            long at = plan.targetCloses() ? inRegion : inWhole;
            if (plan.reads()) {
                operation.read(peer, own, offset, plan.sizeBytes(), theirs, at);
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
        return plan.mode() == Mode.TAGGED ? operation.tag(AbortTarget.TAG) : operation;
    }

    private void write(Peer to, Region from, long offset, RemoteRegion target, long at) {
        operation.write(to, from, offset, plan.sizeBytes(), target, at);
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
            progress();
        }
    }

    private Map<String, Integer> countErrors(BitSet succeeded) {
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
    void checkReuse() throws InterruptedException {
        List<RemoteRegion> remote = exchangeDescriptors(List.of(), plan.sends() ? 0 : 1);
        try (Region own = track(domain.allocate(2 * REUSE_BYTES))) {
            for (int i = 0; i < plan.endpoints(); i++) {
                Peer peer = peers.get(i);
                if (plan.sends()) {
                    message(peer, own, 0, Math.min(plan.sizeBytes(), REUSE_BYTES));
                    complete(i, operation.data(AbortPlan.REUSE_MARKER));
                    continue;
                }
                byte[] bytes = new byte[REUSE_BYTES];
                Arrays.fill(bytes, (byte) (1 + i));
                own.put(0, bytes);
                operation.write(peer, own, 0, REUSE_BYTES, remote.get(0), 0);
                complete(i, operation.deliveryComplete());
                complete(i, operation.read(peer, own, REUSE_BYTES, REUSE_BYTES, remote.get(0), 0));
                check(
                        own.view(0, REUSE_BYTES).equals(own.view(REUSE_BYTES, REUSE_BYTES)),
                        "the reuse check read other bytes than it wrote, on endpoint " + i);
            }
        }
        exchange();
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
        } else if (completion.context() != AbortPlan.CLOSE_REQUEST) {
            end(completion);
        }
    }

    @Override
    public void onError(Completion completion) {
        if (completion.context() == REUSE) {
            throw failure("the reuse check failed: ", completion);
        }
        // Other providers than EFA answer a bad key by dropping the connection, with whatever error that gives.
        boolean isAbort = (domain.capabilities().has(Feature.EFA) || !plan.targetCloses())
                ? ABORTS.contains(completion.error())
                : completion.error() != ErrorCode.ETIMEDOUT;
        if (!isAbort) {
            throw failure("not an abort: ", completion);
        }
        if (completion.context() != AbortPlan.CLOSE_REQUEST) {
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
