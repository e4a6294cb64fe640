package org.ofi4j.emulation.device;

/**
 * Says when a table of peers is to be swept. One sweep asks which peers are gone, and the next forgets them. Sweeps
 * follow the table's growth and not a clock, so a steady set of peers costs nothing.
 */
public final class SweepSchedule {
    private static final int MIN_GROWTH = 64;
    private static final int MAX_GROWTH = 4096;

    private int dueAtSize = MIN_GROWTH;

    public boolean isDue(int size) {
        return size >= dueAtSize;
    }

    /**
     * A sweep has left so many entries. Those that it asked about for the first time are likely to go, and must not put
     * the next sweep off, or the gaps would grow without end.
     */
    public void onSwept(int size, int newlyAsked) {
        dueAtSize = size + Math.min(MIN_GROWTH + size - newlyAsked, MAX_GROWTH);
    }
}
