package org.ofi4j.group;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.ofi4j.FabricException;
import org.ofi4j.group.ControlMessage.Accept;

/**
 * Chooses the paths to a peer. The <i>primary</i> paths pair the adapters by their numbers, and the side that has fewer
 * starts again. A failure does not tell which end of a path is at fault, so the adapters that are left without a path
 * all try each other, and those that meet become <i>spare</i> paths.
 */
final class PathTable {
    /** Those to use now, as of the last review. */
    final List<Path> active = new ArrayList<>();

    private final Initiator initiator;
    private final PeerSession session;
    private final Map<Route, Path> all = new LinkedHashMap<>();
    private final List<Path> primaries = new ArrayList<>();
    private int turn;

    PathTable(Initiator initiator, PeerSession session) {
        this.initiator = initiator;
        this.session = session;
    }

    /** Fails the paths that have stalled, connects those that are wanted, and chooses the active ones. */
    void review(long nowNanos) {
        int locals = session.thread.rails.size();
        int remotes = session.address.adapters.size();
        for (int i = primaries.size(); i < Math.max(locals, remotes); i++) {
            primaries.add(path(i % locals, i % remotes));
        }
        for (Path path : all.values()) {
            if (path.isStalled(nowNanos)) {
                onSilence(path);
            }
            path.noteIfUnreachable(nowNanos);
        }
        active.clear();
        BitSet servedLocals = new BitSet();
        BitSet servedRemotes = new BitSet();
        for (Path path : primaries) {
            path.connect(nowNanos);
            if (!path.unreachable) {
                use(path, servedLocals, servedRemotes);
            }
        }
        for (int local = servedLocals.nextClearBit(0); local < locals; local = servedLocals.nextClearBit(local + 1)) {
            for (int remote = 0; remote < remotes && !servedLocals.get(local); remote++) {
                if (!servedRemotes.get(remote)) {
                    Path spare = path(local, remote);
                    spare.connect(nowNanos);
                    if (spare.state == Path.State.UP) {
                        use(spare, servedLocals, servedRemotes);
                    }
                }
            }
        }
    }

    private void use(Path path, BitSet servedLocals, BitSet servedRemotes) {
        servedLocals.set(path.rail.index);
        servedRemotes.set(path.route.remoteAdapter);
        if (path.state == Path.State.UP) {
            active.add(path);
        }
    }

    private Path path(int local, int remote) {
        return all.computeIfAbsent(session.route(local, remote), route -> new Path(initiator, route));
    }

    /** The active paths take turns with control messages. */
    @Nullable
    Path nextForControl() {
        for (int left = active.size(); left > 0; left--) {
            turn = (turn + 1) % active.size();
            if (active.get(turn).state == Path.State.UP) {
                return active.get(turn);
            }
        }
        return null;
    }

    /** Whatever has silenced a path may have hit the idle ones too, and each would cost a timeout to find out. */
    void onSilence(Path silent) {
        silent.fail(null);
        all.values().stream().filter(path -> path.pieces == 0).forEach(path -> path.fail(null));
    }

    void failAll() {
        all.values().forEach(path -> path.fail(null));
    }

    /** Fails the paths that lead to an inbound endpoint which the peer has closed. */
    void failOlder(int remoteAdapter, long generation) {
        for (Path path : all.values()) {
            if (path.route.remoteAdapter == remoteAdapter && path.generation < generation) {
                path.fail(null);
            }
        }
    }

    void onAccept(Route route, Accept accept) {
        Path path = all.get(route);
        if (path != null) {
            path.onAccept(accept);
        }
    }

    void onControlError(Route route, FabricException cause) {
        Path path = all.get(route);
        if (path != null) {
            path.unreachable |= path.state == Path.State.CONNECTING;
            path.fail(cause);
            initiator.noteError(cause);
            initiator.requestReview();
        }
    }

    void close() {
        all.values().forEach(Path::close);
    }
}
