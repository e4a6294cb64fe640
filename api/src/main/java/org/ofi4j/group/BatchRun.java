package org.ofi4j.group;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;

/** One submission of a batch: how far it has been cut into pieces, and how it ends. */
final class BatchRun {
    final GroupPeer peer;
    final Batch batch;
    final CompletableFuture<Void> done;
    final CompletableFuture<Void> stopped;

    long uncutBytes;
    /** Its pieces that may still move, or wait for another try. */
    int pieces;
    /** Its notice may have reached the peer, so it is too late for an abort. */
    boolean noticeSent;
    /** Why it starts no more pieces. */
    @Nullable
    FabricException failure;
    /** Why it no longer waits for the peer to confirm that its pieces have stopped. */
    @Nullable
    FabricException loss;
    /** It has given up a piece without that confirmation. */
    boolean unconfirmed;

    private final AtomicBoolean abortRequested = new AtomicBoolean();
    private volatile boolean ended;
    private int nextEntry;
    private long cutOfEntryBytes;

    @SuppressWarnings("FutureReturnValueIgnored") // The stage cannot fail.
    BatchRun(GroupPeer peer, Batch batch) {
        this.peer = peer;
        this.batch = batch;
        batch.transfers.incrementAndGet();
        uncutBytes = batch.bytes;
        stopped = new GroupFuture<>(peer.thread);
        done = new GroupFuture<>(peer.thread);
        done.whenComplete((nothing, thrown) -> requestAbort());
    }

    /** Any thread may call this. */
    void requestAbort() {
        if (!ended && !abortRequested.getAndSet(true)) {
            peer.thread.execute(() -> peer.thread.peers.abort(this));
        }
    }

    static FabricException cancelled(String why) {
        return new FabricException(ErrorCode.ECANCELED, why);
    }

    /** Makes a piece of the next bytes. */
    Piece cut(Piece.Pool pool) {
        Piece piece = pool.take(this);
        piece.regionsIndex = batch.regionIndexes[nextEntry];
        piece.localOffset = batch.localOffsets[nextEntry] + cutOfEntryBytes;
        piece.remoteOffset = batch.remoteOffsets[nextEntry] + cutOfEntryBytes;
        piece.length = (int) Math.min(batch.lengths[nextEntry] - cutOfEntryBytes, Piece.MAX_BYTES);
        cutOfEntryBytes += piece.length;
        if (cutOfEntryBytes == batch.lengths[nextEntry]) {
            cutOfEntryBytes = 0;
            nextEntry++;
        }
        uncutBytes -= piece.length;
        pieces++;
        return piece;
    }

    boolean hasEnded() {
        return ended;
    }

    /** Frees the batch, and completes the futures. */
    void end() {
        assert !ended;
        ended = true;
        batch.transfers.decrementAndGet();
        peer.thread.transfers.decrementAndGet();
        complete(done, unconfirmed ? loss : failure);
        complete(stopped, unconfirmed ? loss : null);
    }

    private static void complete(CompletableFuture<Void> future, @Nullable FabricException cause) {
        if (cause == null) {
            future.complete(null);
        } else {
            future.completeExceptionally(cause);
        }
    }
}
