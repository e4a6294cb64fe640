package org.ofi4j;

/**
 * Takes the entries of a {@link CompletionQueue}, on the thread that polls or waits.
 *
 * <p>It may post, poll and close things. If it throws, that entry counts as delivered and the later ones stay queued.
 */
public interface CompletionListener {
    /** An operation has succeeded. */
    void onCompletion(Completion completion);

    /** An operation has failed. */
    void onError(Completion completion);
}
