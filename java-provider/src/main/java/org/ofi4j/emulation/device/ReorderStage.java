package org.ofi4j.emulation.device;

import java.util.SplittableRandom;

/** The disorder that EFA may show, from a seed. Switched off, it keeps every order. */
final class ReorderStage {
    /** How far something moves in one step. */
    private static final int REACH = 8;

    private final SplittableRandom random;
    private boolean on;

    ReorderStage(boolean on, long seed) {
        this.on = on;
        random = new SplittableRandom(seed);
    }

    void turn(boolean to) {
        on = to;
    }

    boolean happens(double probability) {
        return probability > 0 && random.nextDouble() < probability;
    }

    boolean isOn() {
        return on;
    }

    /** Brings one of the first few to the front. */
    void shuffleFirst(WorkQueue queue) {
        if (on && queue.size() > 1) {
            queue.swap(0, random.nextInt(Math.min(queue.size(), REACH)));
        }
    }

    /** Lets the last overtake one of the few before it. */
    void shuffleLast(WorkQueue queue) {
        if (on && queue.size() > 1) {
            int last = queue.size() - 1;
            queue.swap(last, last - random.nextInt(Math.min(queue.size(), REACH)));
        }
    }

    void orderFragments(WorkRequest work) {
        work.first = 0;
        work.stride = 1;
        if (on && work.fragments > 1) {
            work.first = random.nextInt(work.fragments);
            do {
                work.stride = 1 + random.nextInt(work.fragments);
            } while (greatestCommonDivisor(work.stride, work.fragments) != 1);
        }
    }

    private static int greatestCommonDivisor(int one, int other) {
        return other == 0 ? one : greatestCommonDivisor(other, one % other);
    }
}
