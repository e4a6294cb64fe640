package org.ofi4j.group;

import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Completion;
import org.ofi4j.CompletionListener;
import org.ofi4j.CompletionQueue;
import org.ofi4j.Domain;
import org.ofi4j.Endpoint;
import org.ofi4j.EndpointOptions;
import org.ofi4j.FabricException;
import org.ofi4j.internal.Log;

/**
 * One adapter of a group: its domain, its queue, and three endpoints.
 *
 * <p>Closing an endpoint is the one way to stop operations that every target has, and that leaves the keys valid. So
 * this group's writes and reads leave by an <i>outbound</i> endpoint, peers' ones arrive by an <i>inbound</i> endpoint,
 * and each can be replaced by a new <i>generation</i>. Were they one, a close for one peer would cut off writes to
 * others, whose groups would then have to close theirs. The control endpoint lasts, and gives the group its address.
 */
final class Rail implements CompletionListener {
    private static final int POLL_LIMIT = 128;
    private static final int OUTBOUND_DEPTH = 2 * Path.MAX_PIECES;
    /** For the packets of the {@code efa} protocol, such as its handshake. */
    private static final int PROTOCOL_DEPTH = 64;

    final GroupThread thread;
    final int index;
    final Domain domain;
    final CompletionQueue queue;
    final ControlEndpoint control;
    /** The paths that use the outbound endpoint, or have asked to. */
    final Set<Path> paths = new LinkedHashSet<>();

    long inboundGeneration = 1;
    long outboundGeneration = 1;
    /** A path has failed, so the outbound endpoint takes no more, and closes once the other paths have finished. */
    boolean draining;
    /** Its queue has failed, for good. */
    boolean broken;

    private @Nullable Endpoint inbound;
    private @Nullable Endpoint outbound;
    private volatile boolean watched;

    Rail(GroupThread thread, int index, Domain domain) {
        this.thread = thread;
        this.index = index;
        this.domain = domain;
        queue = domain.completionQueue();
        control = new ControlEndpoint(this);
    }

    Endpoint inbound() {
        if (inbound == null) {
            inbound = open(PROTOCOL_DEPTH);
        }
        return inbound;
    }

    Endpoint outbound() {
        if (outbound == null) {
            outbound = open(OUTBOUND_DEPTH);
        }
        return outbound;
    }

    private Endpoint open(int transmitDepth) {
        EndpointOptions options = new EndpointOptions().deliveryComplete(true);
        return domain.endpoint(queue, options.transmitDepth(transmitDepth).receiveDepth(PROTOCOL_DEPTH));
    }

    /** Closes the inbound endpoint if it is older than this. Nothing that was sent to it lands afterwards. */
    void fence(long minGeneration) {
        if (inboundGeneration < minGeneration) {
            inbound = replace(inbound, PROTOCOL_DEPTH);
            inboundGeneration++;
        }
    }

    /** The new one opens first, so that it cannot get the old one's queue pair number, and with that its packets. */
    private @Nullable Endpoint replace(@Nullable Endpoint old, int transmitDepth) {
        try (old) {
            return old == null || broken ? null : open(transmitDepth);
        } catch (FabricException e) {
            return null; // The next use tries again, and reports the cause.
        }
    }

    /** Takes completions, and returns how many. */
    int poll() {
        try {
            return broken ? 0 : queue.poll(this, POLL_LIMIT);
        } catch (FabricException e) {
            breakDown(e);
            return 1;
        }
    }

    /** Like {@link #poll}, but sleeps until there is a completion or a signal. */
    int await(long nanos) throws InterruptedException {
        try {
            return queue.await(this, POLL_LIMIT, Duration.ofNanos(nanos));
        } catch (FabricException e) {
            breakDown(e);
            return 1;
        }
    }

    /** Has the group's thread woken by the next completion, and returns true, unless one is there. */
    boolean tryWatch() {
        if (broken || watched) {
            return true;
        }
        watched = true;
        boolean armed = false;
        try {
            armed = queue.tryWait(() -> {
                watched = false;
                thread.wake();
            });
        } catch (FabricException e) {
            breakDown(e);
        }
        if (!armed) {
            watched = false;
        }
        return armed;
    }

    void step(long nowNanos) {
        try {
            if (!broken) {
                control.step(nowNanos);
            }
        } catch (FabricException e) {
            breakDown(e);
        }
        if (draining && paths.stream().noneMatch(Path::isMoving)) {
            outbound = replace(outbound, OUTBOUND_DEPTH);
            outboundGeneration++;
            draining = false;
            List<Path> cutOff = List.copyOf(paths);
            paths.clear();
            cutOff.forEach(Path::onOutboundClosed);
            thread.noteWork();
        }
    }

    private void breakDown(FabricException cause) {
        Log.API.write(System.Logger.Level.WARNING, "a group goes on without its adapter " + domain, cause);
        broken = true;
        draining = true;
        paths.forEach(path -> path.fail(cause));
        fence(inboundGeneration + 1);
        control.endpoint.close();
    }

    /** Stops all transfers, in both directions. */
    void closeEndpoints() {
        broken = true;
        outbound = replace(outbound, 0);
        inbound = replace(inbound, 0);
        control.endpoint.close();
    }

    @Override
    public void onCompletion(Completion completion) {
        thread.clock.updateAfterSleep();
        switch (completion.kind()) {
            case WRITE, READ -> {
                Piece piece = thread.pieces.at(completion.context());
                piece.path().onSuccess(piece);
            }
            case SEND -> control.onSent(completion);
            case RECEIVE -> {
                ControlMessage.Envelope envelope = control.onReceived(completion);
                if (envelope != null) {
                    thread.peers.onMessage(this, envelope);
                }
            }
            default -> {} // A group attaches no data to its writes, so this is a stranger's.
        }
    }

    @Override
    public void onError(Completion completion) {
        thread.clock.updateAfterSleep();
        switch (completion.kind()) {
            case WRITE, READ -> {
                Piece piece = thread.pieces.at(completion.context());
                piece.path().onError(piece, completion.toException());
            }
            case SEND -> control.onSendFailed(completion);
            case RECEIVE -> control.onReceiveFailed(completion);
            default -> {}
        }
    }
}
