package org.ofi4j.bench.workload;

/** The slots of a window that no operation holds, oldest first. Operations end in any order. */
final class FreeSlots {
    private final int[] ring;
    private final int mask;
    private int taken;
    private int given;

    FreeSlots(int window) {
        ring = new int[Integer.highestOneBit(window) << 1];
        mask = ring.length - 1;
        for (; given < window; given++) {
            ring[given] = given;
        }
    }

    int count() {
        return given - taken;
    }

    int peek() {
        return ring[taken & mask];
    }

    void take() {
        taken++;
    }

    void give(int slot) {
        ring[given++ & mask] = slot;
    }
}
