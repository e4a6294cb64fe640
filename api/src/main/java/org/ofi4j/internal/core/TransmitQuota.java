package org.ofi4j.internal.core;

/**
 * Divides the slots for transmits among peers, so that none can keep the others out.
 *
 * <p>The depth goes to whoever comes first. Beyond it lies a reserve of three equal parts: one for peers that have few
 * slots, one for peers that have none, and one for probes.
 */
public final class TransmitQuota {
    private static final int PARTS = 3;
    private static final int MIN_PART_SLOTS = 32;
    private static final int DEPTH_IN_PARTS = 8;
    /** A peer gets another place of the first part while that has this many times as many free as the peer holds. */
    private static final int FREE_FOR_EACH_HELD = 4;

    /** What one peer can take. It is less than was asked for only where the reserve would not fit otherwise. */
    final int depth;
    /** The size of each part of the reserve. */
    final int part;

    /** The quota for a depth that was asked for, in a queue that has at most {@code limit} slots. */
    public TransmitQuota(int asked, long limit) {
        long wanted = Math.max(MIN_PART_SLOTS, Math.min(asked / DEPTH_IN_PARTS, (limit - asked) / PARTS));
        part = (int) Math.min(wanted, limit / DEPTH_IN_PARTS);
        depth = (int) Math.min(asked, limit - (long) PARTS * part);
    }

    /** All slots, with the reserve. */
    int total() {
        return depth + PARTS * part;
    }

    /** Whether a peer gets one more slot, if {@code used} are taken and it holds {@code held} of them. */
    public boolean admits(int used, int held) {
        if (used < depth) {
            return true;
        }
        int reserveUsed = used - depth;
        return held == 0 ? reserveUsed < 2 * part : held < depth && held * FREE_FOR_EACH_HELD < part - reserveUsed;
    }
}
