package org.ofi4j.group;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Completion;
import org.ofi4j.Endpoint;
import org.ofi4j.EndpointOptions;
import org.ofi4j.FabricException;
import org.ofi4j.Region;
import org.ofi4j.group.ControlMessage.Envelope;
import org.ofi4j.group.ControlMessage.Notified;

/** An adapter's endpoint for control messages. It drops a message that it has no room for, as the protocol allows. */
final class ControlEndpoint {
    private static final int RECEIVES = 32;
    private static final int TRANSMIT_DEPTH = 512;
    private static final int MAX_SENDS = 4096;
    /** A full window of notices and their answers, and some to spare. */
    private static final int MAX_SENDS_OF_A_ROUTE = 3 * NoticeSender.WINDOW;

    final Endpoint endpoint;
    final Region inbox;

    private final Rail rail;
    private final List<Send> sends = new ArrayList<>();
    private final ArrayDeque<Send> free = new ArrayDeque<>();
    private final ArrayDeque<Send> queued = new ArrayDeque<>();
    private final BitSet unpostedReceives = new BitSet();
    private long receivesDueNanos;
    private int answersToNotices;

    private static final class Send {
        final int index;

        @Nullable
        Region buffer;

        @Nullable
        Route route;

        int length;
        long deadlineNanos;
        boolean answersNotice;

        Send(int index) {
            this.index = index;
        }
    }

    ControlEndpoint(Rail rail) {
        this.rail = rail;
        endpoint = rail.domain.endpoint(
                rail.queue, new EndpointOptions().transmitDepth(TRANSMIT_DEPTH).receiveDepth(2 * RECEIVES));
        inbox = rail.domain.allocate((long) RECEIVES * ControlMessage.MAX_BYTES);
        unpostedReceives.set(0, RECEIVES);
    }

    void send(Route route, Envelope envelope) {
        if (rail.broken || route.sends == MAX_SENDS_OF_A_ROUTE || (free.isEmpty() && sends.size() == MAX_SENDS)) {
            return;
        }
        if (free.isEmpty()) {
            sends.add(new Send(sends.size()));
            free.add(sends.get(sends.size() - 1));
        }
        Send send = free.removeLast();
        send.route = route;
        send.deadlineNanos = rail.thread.clock.nowNanos + rail.thread.adapterTimeoutNanos;
        send.answersNotice = envelope.body() instanceof Notified;
        answersToNotices += send.answersNotice ? 1 : 0;
        route.sends++;
        try {
            byte[] bytes = envelope.toBytes();
            send.buffer = send.buffer != null ? send.buffer : rail.domain.allocate(ControlMessage.MAX_BYTES);
            send.buffer.put(0, bytes);
            send.length = bytes.length;
        } catch (FabricException e) {
            fail(send, e);
            return;
        }
        post(send);
    }

    private void post(Send send) {
        try {
            if (!endpoint.trySend(requireNonNull(send.route).handle(), send.buffer, 0, send.length, send.index)) {
                queued.addLast(send);
                rail.thread.noteRefusal();
            }
        } catch (FabricException e) {
            fail(send, e);
        }
    }

    /** Posts what found no room before. */
    void step(long nowNanos) {
        for (int left = queued.size(); left > 0; left--) {
            Send send = queued.removeFirst();
            if (nowNanos >= send.deadlineNanos || requireNonNull(send.route).session.closed) {
                release(send);
            } else {
                post(send);
            }
        }
        if (!unpostedReceives.isEmpty()) {
            postReceives(nowNanos);
        }
    }

    private void postReceives(long nowNanos) {
        for (int slot = unpostedReceives.nextSetBit(0); slot >= 0; slot = unpostedReceives.nextSetBit(slot + 1)) {
            long offset = (long) slot * ControlMessage.MAX_BYTES;
            if (nowNanos < receivesDueNanos || !endpoint.tryReceive(inbox, offset, ControlMessage.MAX_BYTES, slot)) {
                rail.thread.noteRefusal();
                return;
            }
            unpostedReceives.clear(slot);
        }
    }

    /** Whether a peer may still lack the answer to a notice that the program has been given. */
    boolean owesAnswers() {
        return answersToNotices > 0 && !rail.broken;
    }

    void onSent(Completion completion) {
        release(sends.get((int) completion.context()));
    }

    void onSendFailed(Completion completion) {
        fail(sends.get((int) completion.context()), completion.toException());
    }

    /** A send that has timed out may still read its bytes, so they are never used again. */
    private void fail(Send send, FabricException cause) {
        Route route = requireNonNull(send.route);
        if (send.buffer != null) {
            send.buffer.close();
            send.buffer = null;
        }
        release(send);
        route.onError(cause);
    }

    private void release(Send send) {
        requireNonNull(send.route).sends--;
        send.route = null;
        answersToNotices -= send.answersNotice ? 1 : 0;
        free.addLast(send);
    }

    /** The message that has arrived, or null if it is none of a group's. */
    @Nullable
    Envelope onReceived(Completion completion) {
        unpostedReceives.set((int) completion.context());
        byte[] bytes = new byte[(int) completion.length()];
        inbox.get(completion.context() * ControlMessage.MAX_BYTES, bytes);
        try {
            return Envelope.read(ByteBuffer.wrap(bytes));
        } catch (IllegalArgumentException e) {
            return null;
        }
    }

    /** An adapter that has failed may fail each receive at once, so the next one waits a little. */
    void onReceiveFailed(Completion completion) {
        unpostedReceives.set((int) completion.context());
        receivesDueNanos = rail.thread.clock.nowNanos + rail.thread.reviewIntervalNanos;
    }
}
