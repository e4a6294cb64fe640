package org.ofi4j.group;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;

/**
 * This group's batches to one peer. It cuts them into pieces, oldest first, and spreads those over the paths.
 *
 * <p>A batch ends only when none of its pieces can move any more. A piece is over when it succeeds. Otherwise it is
 * <i>stranded</i>, and is over once the endpoints at both ends of its path have closed. Then it starts again on any
 * path, unless its batch has been stopped.
 */
final class Initiator {
    /** A post that throws one of these would do so on any adapter, or at any time. */
    private static final Set<ErrorCode> REFUSALS_OF_A_PIECE =
            Set.of(ErrorCode.EINVAL, ErrorCode.EOPNOTSUPP, ErrorCode.EMSGSIZE, ErrorCode.EACCES, ErrorCode.ENOMEM);

    final PathTable paths;
    final Fences fences;
    final NoticeSender notices;

    /** Whether the thread steps it. */
    boolean listed;

    private final PeerSession session;
    private final GroupThread thread;
    private final Set<BatchRun> runs = new LinkedHashSet<>();
    private final ArrayDeque<BatchRun> uncut = new ArrayDeque<>();
    /** Pieces that have been cut, and wait for a path. */
    private final ArrayDeque<Piece> ready = new ArrayDeque<>();
    /** Stranded pieces that wait for the peer's fences. */
    private final List<Piece> stranded = new ArrayList<>();

    private long unfinishedBytes;
    private long progressAtNanos;
    private long reviewAtNanos;
    private int firstPath;
    private @Nullable FabricException lastError;

    Initiator(PeerSession session) {
        this.session = session;
        thread = session.thread;
        paths = new PathTable(this, session);
        fences = new Fences(session.address.adapters.size());
        notices = new NoticeSender(this, thread);
    }

    boolean isBusy() {
        return !runs.isEmpty();
    }

    List<BatchRun> runs() {
        return List.copyOf(runs);
    }

    void submit(BatchRun run) {
        if (runs.isEmpty()) {
            progressAtNanos = thread.clock.nowNanos;
            lastError = null;
            requestReview();
        }
        runs.add(run);
        unfinishedBytes += run.uncutBytes;
        if (run.uncutBytes > 0) {
            uncut.addLast(run);
        }
        finishIfOver(run);
    }

    void requestReview() {
        reviewAtNanos = 0;
    }

    void noteError(@Nullable FabricException cause) {
        lastError = cause != null ? cause : lastError;
    }

    /** Does what is due, and returns when more will be. */
    long step(long nowNanos) {
        if (nowNanos >= reviewAtNanos) {
            review(nowNanos);
        }
        if (!fences.arePending() && (!ready.isEmpty() || !uncut.isEmpty())) {
            spread();
        }
        return reviewAtNanos;
    }

    private void review(long nowNanos) {
        if (nowNanos - progressAtNanos >= thread.timeoutNanos) {
            progressAtNanos = nowNanos;
            FabricException cause = timedOut();
            runs().forEach(run -> abandon(run, cause));
            paths.failAll();
        }
        reviewAtNanos = Math.min(nowNanos + thread.reviewIntervalNanos, progressAtNanos + thread.timeoutNanos);
        if (isBusy()) {
            paths.review(nowNanos);
            fences.sendDue(paths, nowNanos, thread.adapterTimeoutNanos);
            notices.sendDue(nowNanos);
        }
    }

    private FabricException timedOut() {
        String why = notices.isRefused()
                ? "it has too many unread notices"
                : "it is gone, cannot be reached, or has not called peer() with this group's address";
        long millis = Duration.ofNanos(thread.timeoutNanos).toMillis();
        return new FabricException(
                ErrorCode.ETIMEDOUT,
                "the batches to " + this + " made no progress for " + millis + " ms: " + why,
                lastError);
    }

    /**
     * Gives each path the share of the unfinished bytes that matches its rate, as far as its window allows. So a long
     * batch keeps all windows full, and at its end a slow path has no more left than it can move in the others' time.
     */
    private void spread() {
        List<Path> active = paths.active;
        double fastest = Double.MIN_NORMAL;
        for (int i = 0; i < active.size(); i++) {
            fastest = Math.max(fastest, active.get(i).rate());
        }
        double total = 0;
        for (int i = 0; i < active.size(); i++) {
            total += weight(active.get(i), fastest);
        }
        int first = firstPath;
        for (int i = 0; i < active.size(); i++) {
            int index = (first + i) % active.size();
            Path path = active.get(index);
            if (fill(path, (double) unfinishedBytes * weight(path, fastest) / total)) {
                firstPath = index + 1;
            }
        }
    }

    private static double weight(Path path, double fastest) {
        double rate = path.rate();
        return rate == 0 ? 1 : rate / fastest;
    }

    /** Posts pieces to a path, and returns whether it took any. An idle path always takes one. */
    private boolean fill(Path path, double shareBytes) {
        int before = path.pieces;
        while (path.takesPieces() && (!ready.isEmpty() || !uncut.isEmpty())) {
            Piece piece = ready.isEmpty() ? cut() : ready.removeFirst();
            if (path.pieces > 0 && (double) path.bytes + piece.length / 2.0 > shareBytes) {
                ready.addFirst(piece);
                break;
            }
            if (!tryPost(path, piece)) {
                thread.noteRefusal();
                break;
            }
        }
        return path.pieces > before;
    }

    private Piece cut() {
        BatchRun run = uncut.getFirst();
        Piece piece = run.cut(thread.pieces);
        if (run.uncutBytes == 0) {
            uncut.removeFirst();
        }
        return piece;
    }

    /** Unless it returns true, the piece is ready again, or its batch has been stopped. */
    private boolean tryPost(Path path, Piece piece) {
        FabricException refusal = null;
        try {
            if (path.tryPost(piece)) {
                return true;
            }
        } catch (FabricException e) {
            refusal = e;
        } catch (IllegalStateException e) {
            if (!path.rail.outbound().isOpen()) {
                throw e;
            }
            refusal = new FabricException(ErrorCode.EINVAL, "a region of the batch was closed", e);
        }
        ready.addFirst(piece);
        if (refusal != null && REFUSALS_OF_A_PIECE.contains(refusal.code())) {
            stop(piece.run(), refusal);
        } else if (refusal != null) {
            path.fail(refusal);
        }
        return false;
    }

    void onLanded(Piece piece) {
        progressAtNanos = thread.clock.nowNanos;
        release(piece);
    }

    /** Takes a piece whose outbound endpoint has closed. */
    void onStranded(Piece piece, int remoteAdapter, long generation) {
        fences.add(remoteAdapter, generation);
        stranded.add(piece);
        settleStranded();
    }

    /** Learns that one of the peer's adapters has closed all inbound endpoints before this generation. */
    void onGeneration(int remoteAdapter, long generation) {
        fences.onReport(remoteAdapter, generation);
        paths.failOlder(remoteAdapter, generation);
        settleStranded();
    }

    private void settleStranded() {
        boolean fenced = !fences.arePending();
        for (int i = stranded.size() - 1; i >= 0; i--) {
            BatchRun run = stranded.get(i).run();
            if (fenced && run.failure == null) {
                ready.addFirst(stranded.remove(i));
            } else if (fenced || run.loss != null) {
                run.unconfirmed |= !fenced;
                release(stranded.remove(i));
            }
        }
    }

    /** Takes a piece that is over. */
    void release(Piece piece) {
        BatchRun run = piece.run();
        unfinishedBytes -= piece.length;
        thread.pieces.give(piece);
        run.pieces--;
        finishIfOver(run);
    }

    private void finishIfOver(BatchRun run) {
        if (run.pieces > 0 || run.uncutBytes > 0) {
            return;
        }
        if (run.failure == null && run.batch.notice.isPresent()) {
            notices.add(run);
        } else {
            end(run);
        }
    }

    void onNoticeTaken(BatchRun run) {
        progressAtNanos = thread.clock.nowNanos;
        end(run);
    }

    private void end(BatchRun run) {
        runs.remove(run);
        run.end();
    }

    /** Starts no more of a batch's pieces. It fails once the others are over. */
    void stop(BatchRun run, FabricException cause) {
        if (run.hasEnded() || run.failure != null) {
            return;
        }
        run.failure = cause;
        if (run.uncutBytes > 0) {
            uncut.remove(run);
            unfinishedBytes -= run.uncutBytes;
            run.uncutBytes = 0;
        } else if (run.pieces == 0) {
            notices.remove(run);
        }
        if (run.pieces == 0) {
            end(run);
        }
        for (int left = ready.size(); left > 0; left--) {
            Piece piece = ready.removeFirst();
            if (run.equals(piece.run())) {
                release(piece);
            } else {
                ready.addLast(piece);
            }
        }
    }

    /** Like {@link #stop}, but waits only until this side's memory is free, and no longer for the peer. */
    void abandon(BatchRun run, FabricException cause) {
        run.loss = cause;
        stop(run, cause);
        settleStranded();
    }

    /** Ends all batches, once the group's endpoints have closed. */
    void onGroupClosed(FabricException cause) {
        ready.forEach(piece -> piece.run().pieces--);
        for (BatchRun run : runs()) {
            run.failure = run.failure != null ? run.failure : cause;
            run.loss = cause;
            run.unconfirmed |= run.pieces > 0;
            end(run);
        }
    }

    @Override
    public String toString() {
        return session.address.toString();
    }
}
