package org.ofi4j.group;

import static java.util.Objects.requireNonNull;

import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.Feature;
import org.ofi4j.Peer;
import org.ofi4j.group.ControlMessage.Accept;
import org.ofi4j.group.ControlMessage.Connect;
import org.ofi4j.spi.EfaStatus;

/**
 * The way of writes and reads from one of this group's adapters to one of a peer's. It carries none before a control
 * message has gone there and back, so trying an adapter that is dead holds up no batch.
 */
final class Path {
    static final int MAX_PIECES = 128;
    /** Enough for 100 Gbit/s over a round trip of 300 µs. It is also what an abort has to wait for. */
    static final int MAX_BYTES = 4 << 20;

    /** Its window until it has moved so much, and its rate is known. A slow path must not begin with a large share. */
    private static final int FIRST_BYTES = 512 << 10;
    /** The rate is that of the last few times so many bytes. */
    private static final long RATE_WINDOW_BYTES = 16 << 20;

    /* What another path would meet too. PEER_ABORTED is not among them, since a break in the network also gives it. */
    private static final Set<Integer> FATAL_STATUSES =
            Set.of(EfaStatus.UNSUPPORTED_OPERATION, EfaStatus.BAD_LOCAL_KEY, EfaStatus.FEATURE_MISMATCH);
    private static final Set<ErrorCode> FATAL_ERRORS =
            Set.of(ErrorCode.EINVAL, ErrorCode.EACCES, ErrorCode.EKEYREJECTED, ErrorCode.ENOKEY);

    enum State {
        DOWN,
        CONNECTING,
        UP,
        /** It has pieces whose fate is unknown, and waits for the outbound endpoint to close. */
        FAILED
    }

    final Route route;
    final Rail rail;

    State state = State.DOWN;
    /** Its last attempt to connect has failed, or has had no answer in time. */
    boolean unreachable;
    /** That of the peer's inbound endpoint. */
    long generation;

    int pieces;
    long bytes;

    private final Initiator initiator;
    private final GroupThread thread;
    private @Nullable Peer handle;
    /** When it last had a completion, became busy, or began to connect. */
    private long sinceNanos;

    private long retryAtNanos;
    private long measuredBytes;
    private long measuredNanos;

    Path(Initiator initiator, Route route) {
        this.initiator = initiator;
        this.route = route;
        rail = route.rail;
        thread = rail.thread;
    }

    /** Asks the peer for its inbound endpoint, unless it is too soon to ask again. */
    void connect(long nowNanos) {
        if (state == State.DOWN) {
            state = State.CONNECTING;
            sinceNanos = nowNanos;
            retryAtNanos = nowNanos;
        }
        if (state != State.CONNECTING || nowNanos < retryAtNanos || rail.draining || rail.broken) {
            return;
        }
        long waitedNanos = nowNanos - sinceNanos;
        retryAtNanos =
                nowNanos + Math.min(Math.max(waitedNanos, thread.reviewIntervalNanos), thread.adapterTimeoutNanos);
        if (waitedNanos == 0 || route.sends == 0) {
            try {
                long minGeneration = initiator.fences.wanted(route.remoteAdapter);
                rail.paths.add(this);
                route.send(new Connect(
                        rail.outboundGeneration, minGeneration, rail.outbound().address()));
            } catch (FabricException e) {
                route.onError(e);
            }
        }
    }

    void onAccept(Accept accept) {
        if (state != State.CONNECTING
                || accept.outboundGeneration() != rail.outboundGeneration
                || accept.inboundGeneration() < initiator.fences.wanted(route.remoteAdapter)) {
            return;
        }
        try {
            Peer opened = rail.outbound().openPeer(accept.inbound());
            closeHandle();
            handle = opened;
        } catch (FabricException e) {
            route.onError(e);
            return;
        }
        rail.paths.add(this);
        generation = accept.inboundGeneration();
        state = State.UP;
        unreachable = false;
        initiator.requestReview();
    }

    /** Whether it has pieces under way, and has completed none for the adapter's timeout. */
    boolean isStalled(long nowNanos) {
        return isMoving() && nowNanos - sinceNanos >= thread.adapterTimeoutNanos;
    }

    void noteIfUnreachable(long nowNanos) {
        unreachable |=
                rail.broken || (state == State.CONNECTING && nowNanos - sinceNanos >= thread.adapterTimeoutNanos);
    }

    boolean isMoving() {
        return state == State.UP && pieces > 0;
    }

    boolean takesPieces() {
        return state == State.UP
                && pieces < MAX_PIECES
                && bytes < (isMeasured() ? MAX_BYTES : FIRST_BYTES)
                && !rail.draining;
    }

    /** Bytes for each nanosecond in which it was busy, or 0 if it has moved too few to tell. */
    double rate() {
        return isMeasured() ? (double) measuredBytes / (double) Math.max(measuredNanos, 1) : 0;
    }

    private boolean isMeasured() {
        return measuredBytes >= FIRST_BYTES;
    }

    boolean tryPost(Piece piece) {
        if (!piece.tryPost(this, rail.outbound(), requireNonNull(handle))) {
            return false;
        }
        sinceNanos = pieces++ == 0 ? thread.clock.nowNanos : sinceNanos;
        bytes += piece.length;
        return true;
    }

    void onSuccess(Piece piece) {
        measuredBytes += piece.length;
        measuredNanos += thread.clock.nowNanos - sinceNanos;
        if (measuredBytes > RATE_WINDOW_BYTES) {
            measuredBytes /= 2;
            measuredNanos /= 2;
        }
        remove(piece);
        initiator.onLanded(piece);
    }

    void onError(Piece piece, FabricException cause) {
        boolean efa = rail.domain.capabilities().has(Feature.EFA);
        if (efa && cause.providerError() == EfaStatus.BAD_REMOTE_ADDRESS) {
            // The peer has closed the key, so nothing lands through it any more.
            initiator.stop(piece.run(), cause);
            remove(piece);
            initiator.release(piece);
            return;
        }
        if (efa ? FATAL_STATUSES.contains(cause.providerError()) : FATAL_ERRORS.contains(cause.code())) {
            initiator.stop(piece.run(), cause);
        }
        fail(cause);
    }

    private void remove(Piece piece) {
        piece.posted = false;
        pieces--;
        bytes -= piece.length;
        sinceNanos = thread.clock.nowNanos;
    }

    /** Takes it out of use until it has connected again. An error does not prove that a piece has stopped moving. */
    void fail(@Nullable FabricException cause) {
        if (state == State.UP) {
            state = pieces > 0 ? State.FAILED : State.DOWN;
            rail.draining |= pieces > 0;
            initiator.noteError(cause);
            initiator.requestReview();
        }
    }

    /** From now on none of its pieces touches this side's memory. */
    void onOutboundClosed() {
        state = State.DOWN;
        handle = null;
        if (pieces > 0) {
            for (Piece piece : thread.pieces.postedOn(this)) {
                remove(piece);
                initiator.onStranded(piece, route.remoteAdapter, generation);
            }
        }
        initiator.requestReview();
    }

    void close() {
        assert pieces == 0;
        rail.paths.remove(this);
        closeHandle();
    }

    private void closeHandle() {
        if (handle != null) {
            handle.close();
        }
    }
}
