package org.ofi4j.internal.bootstrap;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.ofi4j.ErrorCode;
import org.ofi4j.internal.Checks;
import org.ofi4j.internal.bootstrap.BootstrapListener.Caller;

/** Rank 0's side of a {@code Bootstrap}: it gathers one value from each party, and gives all of them to each. */
final class BootstrapCoordinator implements BootstrapListener.Service {
    private static final int MAX_NAMED = 32;
    private static final Map<BootstrapFrame.Type, String> STEPS = Map.of(
            BootstrapFrame.Type.BARRIER, "a barrier",
            BootstrapFrame.Type.BYTES, "an exchange of bytes",
            BootstrapFrame.Type.ADDRESS, "an exchange of addresses",
            BootstrapFrame.Type.REGION, "an exchange of regions");

    private final int size;
    private final Map<Integer, Caller> parties = new HashMap<>();
    private final Map<Caller, Integer> ranks = new HashMap<>();
    /** By rank, what has come for the current step. */
    private final NavigableMap<Integer, byte[]> values = new TreeMap<>();

    private int step = 1;
    private BootstrapFrame.Type kind = BootstrapFrame.Type.BARRIER;
    /** The earliest of the waiting parties' deadlines, and the time limit that it came from. */
    private long deadlineNanos;

    private long timeoutNanos;
    private @Nullable ByteBuffer failure;

    BootstrapCoordinator(int size) {
        this.size = size;
    }

    @Override
    public void onFrame(Caller from, BootstrapFrame frame) {
        Integer rank = ranks.get(from);
        if (failure != null) {
            from.dismiss(failure);
        } else if (rank == null && frame.type == BootstrapFrame.Type.JOIN) {
            join(from, frame.body.getInt(), frame.body.getInt());
        } else if (rank != null && STEPS.containsKey(frame.type) && !values.containsKey(rank)) {
            contribute(rank, frame);
        } else {
            throw new IllegalArgumentException("it is a Bootstrap, and did not expect " + frame.type);
        }
    }

    private void join(Caller from, int rank, int claimedSize) {
        if (claimedSize != size) {
            throw new IllegalArgumentException("rank 0 expects " + size + " parties, not " + claimedSize);
        }
        if (parties.putIfAbsent(Checks.inRange("the rank", rank, 0, size - 1), from) != null) {
            throw new IllegalArgumentException("rank " + rank + " has already joined");
        }
        ranks.put(from, rank);
        from.admit();
        from.send(BootstrapFrame.create(BootstrapFrame.Type.JOINED, 0));
    }

    private void contribute(int rank, BootstrapFrame frame) {
        long nanos = Checks.nanos(Duration.ofNanos(frame.body.getLong()));
        if (!values.isEmpty() && frame.type != kind) {
            fail(
                    ErrorCode.EINVAL,
                    name(values::containsKey) + " began it, but rank " + rank + " began " + STEPS.get(frame.type)
                            + ": all parties must make the same calls in the same order");
            return;
        }
        long now = System.nanoTime();
        if (values.isEmpty() || nanos < deadlineNanos - now) {
            deadlineNanos = now + nanos;
            timeoutNanos = nanos;
        }
        kind = frame.type;
        values.put(rank, frame.take(frame.body.remaining()));
        if (values.size() == size) {
            answer();
        }
    }

    private void answer() {
        int length =
                values.values().stream().mapToInt(v -> Integer.BYTES + v.length).sum();
        ByteBuffer all = BootstrapFrame.create(BootstrapFrame.Type.VALUES, length);
        values.values().forEach(value -> all.putInt(value.length).put(value));
        parties.values().forEach(party -> party.send(all));
        values.clear();
        step++;
    }

    @Override
    public long doDueWork() {
        // Between steps a party may leave, since the last step looks like any other.
        if (values.isEmpty()) {
            return Long.MAX_VALUE;
        }
        long left = deadlineNanos - System.nanoTime();
        String gone =
                name(rank -> parties.containsKey(rank) && parties.get(rank).hasLeft());
        if (!gone.isEmpty()) {
            fail(ErrorCode.ECONNRESET, gone + " died or closed its Bootstrap");
        } else if (left <= 0) {
            String absent = name(rank -> !parties.containsKey(rank));
            String late = name(rank -> parties.containsKey(rank) && !values.containsKey(rank));
            fail(
                    ErrorCode.ETIMEDOUT,
                    "after " + NANOSECONDS.toMillis(timeoutNanos) + " ms, "
                            + (absent.isEmpty() ? "" : absent + " had not joined")
                            + (absent.isEmpty() || late.isEmpty() ? "" : ", and ")
                            + (late.isEmpty() ? "" : late + " had joined but not reached it"));
        }
        return left;
    }

    private void fail(ErrorCode code, String why) {
        ByteBuffer frame = BootstrapFrame.failure(code, "step " + step + ", " + STEPS.get(kind) + ", failed: " + why);
        failure = frame;
        values.clear();
        parties.values().forEach(party -> party.dismiss(frame));
    }

    private String name(IntPredicate which) {
        List<Integer> found = IntStream.range(0, size).filter(which).boxed().toList();
        if (found.isEmpty()) {
            return "";
        }
        return (found.size() == 1 ? "rank " : "ranks ")
                + found.stream().limit(MAX_NAMED).map(String::valueOf).collect(Collectors.joining(", "))
                + (found.size() > MAX_NAMED ? " and " + (found.size() - MAX_NAMED) + " more" : "");
    }
}
