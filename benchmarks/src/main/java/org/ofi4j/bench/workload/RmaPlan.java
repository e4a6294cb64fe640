package org.ofi4j.bench.workload;

/**
 * What {@code rma-bw} does.
 *
 * <p>The target answers each window of writes with data, and the initiator stays within {@link #WINDOWS_AHEAD} windows
 * of the answers, because nothing else keeps the target's queue from overflowing. Plain writes and reads are invisible
 * to the target, so the initiator marks the end of some windows with a message, which the target answers. It waits only
 * for the last of those answers, or for each where the target must check a window before the next overwrites it.
 */
public record RmaPlan(
        Verb verb,
        int endpoints,
        int window,
        int postList,
        int depth,
        boolean highPps,
        boolean solicited,
        boolean verify) {
    static final int WINDOWS_AHEAD = 2;
    /** Marks let a target tell a long trial from a lost initiator. This many cost nothing that shows. */
    private static final int MAX_MARKS = 8;

    public enum Verb {
        WRITE,
        WRITEDATA,
        READ
    }

    /** Whether each window waits for the target to have checked the one before. */
    boolean inLockstep() {
        return verify && verb != Verb.READ;
    }

    /** The target answers after each so many windows, and after the last. */
    int windowsPerAnswer(int windows) {
        return inLockstep() || verb == Verb.WRITEDATA ? 1 : (windows + MAX_MARKS - 1) / MAX_MARKS;
    }

    int answers(int windows) {
        return (windows + windowsPerAnswer(windows) - 1) / windowsPerAnswer(windows);
    }

    /** The receives that the target keeps posted on each endpoint. */
    int receives() {
        return solicited ? WINDOWS_AHEAD * window : WINDOWS_AHEAD;
    }

    /** The number that a slot's bytes follow from. No two writes share one. */
    long serial(long windowNumber, int endpoint, int slot) {
        return 1 + (windowNumber * endpoints + endpoint) * window + slot + windowNumber;
    }
}
