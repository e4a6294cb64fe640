package org.ofi4j.bench;

/**
 * What {@code rma-bw} does. A lap is one window of operations on an endpoint.
 *
 * <p>The target answers each lap of writes with data, and the initiator stays within {@link #LAPS_AHEAD} laps of the
 * answers, because nothing else keeps the target's queue from overflowing. Plain writes and reads are invisible to the
 * target, so the initiator marks the end of some laps with a message, which the target answers. It does not wait for
 * those answers, but for the last, or where the target must check a lap before the next overwrites it.
 */
record RmaPlan(
        Verb verb,
        int endpoints,
        int window,
        int postList,
        int depth,
        boolean highPps,
        boolean solicited,
        boolean verify) {
    static final int LAPS_AHEAD = 2;
    /** Marks let a target tell a long trial from a lost initiator. This many cost nothing that shows. */
    private static final int MOST_MARKS = 8;

    enum Verb {
        WRITE,
        WRITEDATA,
        READ
    }

    /** Whether each lap waits for the target to have checked the one before. */
    boolean inLockstep() {
        return verify && verb != Verb.READ;
    }

    /** The target answers after each so many laps, and after the last. */
    int lapsForAnAnswer(int laps) {
        return inLockstep() || verb == Verb.WRITEDATA ? 1 : (laps + MOST_MARKS - 1) / MOST_MARKS;
    }

    int answers(int laps) {
        return (laps + lapsForAnAnswer(laps) - 1) / lapsForAnAnswer(laps);
    }

    /** The receives that the target keeps posted on each endpoint. */
    int receives() {
        return solicited ? LAPS_AHEAD * window : LAPS_AHEAD;
    }

    int queueEntries() {
        return endpoints * (depth + LAPS_AHEAD * (window + 1));
    }

    /** The number that a slot's bytes follow from. No two writes share one. */
    long serial(long lap, int lane, int slot) {
        return 1 + (lap * endpoints + lane) * window + slot + lap;
    }
}
