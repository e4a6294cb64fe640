package org.ofi4j.bench;

/** One side's part in a trial. A {@link Match} makes the same calls on both sides. */
interface Game {
    /** Makes room for this size, and posts the first receives. */
    void prepare(long size, int steps) throws InterruptedException;

    /** The timed part, which allocates nothing. */
    void play(int steps) throws InterruptedException;

    /** Lets the other side's operations advance, without waiting. */
    void poll();

    long operationsInAStep();

    /** The leader's times for the steps that it just played. */
    Trial result(int steps);
}
