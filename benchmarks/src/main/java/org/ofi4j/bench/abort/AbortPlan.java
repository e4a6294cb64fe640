package org.ofi4j.bench.abort;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.ofi4j.bench.workload.RmaPlan.Verb;

/**
 * What both sides of {@code mr-abort} do at one size. A round's operations are numbered region by region. In the
 * partial mode each region that stays is followed by one that closes, over the same bytes.
 */
record AbortPlan(
        Mode mode,
        Verb verb,
        boolean targetCloses,
        boolean shuffled,
        long seed,
        int closingRegions,
        int perRegion,
        int endpoints,
        long sizeBytes,
        boolean verify,
        boolean highPps,
        boolean endpointsFirst) {
    /** The remote data of the empty write that tells the target to close. Operations are numbered from 0. */
    static final int CLOSE_REQUEST = -1;
    /** The remote data of the message that shows that an endpoint still works. */
    static final int REUSE_MARKER = -2;

    enum Mode {
        ABORT,
        PARTIAL,
        SEND,
        TAGGED
    }

    boolean sends() {
        return mode == Mode.SEND || mode == Mode.TAGGED;
    }

    boolean reads() {
        return !sends() && verb == Verb.READ;
    }

    /** Whether a successful operation leaves an entry at the target. */
    boolean notifies() {
        return sends() || verb == Verb.WRITEDATA;
    }

    int regions() {
        return closingRegions * regionsPerBuffer();
    }

    int operations() {
        return regions() * perRegion;
    }

    int slots() {
        return closingRegions * perRegion;
    }

    int regionOf(int operation) {
        return operation / perRegion;
    }

    int slotOf(int operation) {
        return regionOf(operation) / regionsPerBuffer() * perRegion + operation % perRegion;
    }

    boolean closes(int region) {
        return mode != Mode.PARTIAL || region % 2 == 1;
    }

    /** The regions that close, in their order. The seed and the round decide a random one. */
    int[] closingOrder(int round) {
        List<Integer> order = new ArrayList<>(
                IntStream.range(0, regions()).filter(this::closes).boxed().toList());
        Collections.reverse(order);
        if (shuffled) {
            Collections.shuffle(order, new Random(31 * seed + round));
        }
        return order.stream().mapToInt(Integer::intValue).toArray();
    }

    private int regionsPerBuffer() {
        return mode == Mode.PARTIAL ? 2 : 1;
    }
}
