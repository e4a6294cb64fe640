package org.ofi4j.group;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Endpoint;
import org.ofi4j.Peer;
import org.ofi4j.Region;
import org.ofi4j.RemoteRegion;

/**
 * One write or read of a batch: a page, a range, or a part of a long one. Its index is the operation's context.
 *
 * <p>A reference is stored only if it differs, because each store pays the collector's barrier, and most pieces are
 * like the last one in their place.
 */
@SuppressWarnings("ReferenceEquality")
final class Piece {
    static final int MAX_BYTES = 1 << 20;

    int regionsIndex;
    long localOffset;
    long remoteOffset;
    int length;
    /** From its post until it has succeeded, or that endpoint has closed. */
    boolean posted;

    private final int index;
    private @Nullable BatchRun run;
    private @Nullable Path path;
    private int nextFree;

    private Piece(int index) {
        this.index = index;
    }

    BatchRun run() {
        return requireNonNull(run);
    }

    /** Where it was last posted. */
    Path path() {
        return requireNonNull(path);
    }

    boolean tryPost(Path on, Endpoint endpoint, Peer peer) {
        Batch.Regions ends = run().batch.regions.get(regionsIndex);
        Region local = ends.local().byAdapter.get(on.rail.index);
        RemoteRegion remote = ends.remote().byAdapter.get(on.route.remoteAdapter);
        posted = ends.writes()
                ? endpoint.tryWrite(peer, local, localOffset, length, remote, remoteOffset, index)
                : endpoint.tryRead(peer, local, localOffset, length, remote, remoteOffset, index);
        if (path != on) {
            path = on;
        }
        return posted;
    }

    /** All pieces of a group. It has as many as were in use at once, which the paths' windows bound. */
    static final class Pool {
        private static final int NONE = -1;

        private final List<Piece> all = new ArrayList<>();
        private int firstFree = NONE;
        private boolean used;

        Piece take(BatchRun owner) {
            if (firstFree == NONE) {
                all.add(new Piece(all.size()));
                give(all.get(all.size() - 1));
            }
            Piece piece = all.get(firstFree);
            firstFree = piece.nextFree;
            used = true;
            if (piece.run != owner) {
                piece.run = owner;
            }
            return piece;
        }

        void give(Piece piece) {
            piece.nextFree = firstFree;
            firstFree = piece.index;
        }

        Piece at(long context) {
            return all.get((int) context);
        }

        List<Piece> postedOn(Path path) {
            return all.stream()
                    .filter(piece -> piece.posted && piece.path == path)
                    .toList();
        }

        /** Lets go of past batches and peers, while no piece is in use. */
        void forget() {
            for (int i = 0; used && i < all.size(); i++) {
                all.get(i).run = null;
                all.get(i).path = null;
            }
            used = false;
        }
    }
}
