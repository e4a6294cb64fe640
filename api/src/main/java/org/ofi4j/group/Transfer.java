package org.ofi4j.group;

import java.util.concurrent.CompletableFuture;
import org.ofi4j.FabricException;

/** A {@link Batch} that is under way, or has ended. Threads: any. */
public final class Transfer {
    private final BatchRun run;

    Transfer(BatchRun run) {
        this.run = run;
    }

    /**
     * The batch's one future. It succeeds once all bytes have landed and the peer has its notice, if there is one.
     * Otherwise it fails with a {@link FabricException}: ECANCELED after an abort or a close, ETIMEDOUT if the peer
     * cannot be reached, or the error of a region that was closed. Some bytes may have landed then.
     *
     * <p>When the group completes it, this side's pages are free. Cancelling it, or completing it by hand, starts an
     * {@link #abort()} and frees nothing yet.
     */
    public CompletableFuture<Void> whenDone() {
        return run.done;
    }

    /**
     * Stops the batch. Once the returned future has succeeded, none of its bytes move on either side, so both may reuse
     * their pages. It may be called at any time, and again.
     *
     * <p>An aborted batch gives no notice. If the batch had already finished, or its notice was on its way, it ends as
     * it would have: {@link #whenDone()} tells which.
     *
     * <p>The future fails if the peer cannot confirm the stop within the timeout, or this group closes first. This
     * side's pages are free then too, but a write may still land at the peer until the peer closes its region.
     */
    public CompletableFuture<Void> abort() {
        run.requestAbort();
        return run.stopped.copy();
    }
}
