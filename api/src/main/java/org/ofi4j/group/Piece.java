package org.ofi4j.group;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Operation;
import org.ofi4j.Peer;
import org.ofi4j.Region;
import org.ofi4j.RemoteRegion;

/** One write or read of a batch: a page, a range, or a part of a long one. Its index is the operation's context. */
final class Piece {
    static final int MAX_BYTES = 1 << 20;

    final int index;

    @Nullable
    BatchRun run;

    Batch.@Nullable Regions regions;
    /** Where it was posted, until it has succeeded or that endpoint has closed. */
    @Nullable
    Path path;

    long localOffset;
    long remoteOffset;
    int length;

    private Piece(int index) {
        this.index = index;
    }

    BatchRun run() {
        return requireNonNull(run);
    }

    Operation describe(Operation operation, Peer peer, int localAdapter, int remoteAdapter) {
        Batch.Regions ends = requireNonNull(regions);
        Region local = ends.local().byAdapter.get(localAdapter);
        RemoteRegion remote = ends.remote().byAdapter.get(remoteAdapter);
        if (ends.writes()) {
            operation.write(peer, local, localOffset, length, remote, remoteOffset);
        } else {
            operation.read(peer, local, localOffset, length, remote, remoteOffset);
        }
        return operation.context(index);
    }

    /** All pieces of a group. It has as many as were in use at once, which the paths' windows bound. */
    static final class Pool {
        private final List<Piece> all = new ArrayList<>();
        private final ArrayDeque<Piece> free = new ArrayDeque<>();

        Piece take() {
            if (free.isEmpty()) {
                all.add(new Piece(all.size()));
                return all.get(all.size() - 1);
            }
            return free.removeLast();
        }

        void give(Piece piece) {
            piece.run = null;
            piece.regions = null;
            free.addLast(piece);
        }

        Piece at(long context) {
            return all.get((int) context);
        }

        List<Piece> on(Path path) {
            return all.stream().filter(piece -> path.equals(piece.path)).toList();
        }
    }
}
