package org.ofi4j.streams.internal;

import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Address;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.Feature;
import org.ofi4j.Peer;

/**
 * What the streams to one other endpoint share: a peer, and room for transmits, at which they take turns.
 *
 * <p>A lost frame fails the link and all its streams. The other side may not have noticed the break, and would wait for
 * ever. So a failed link keeps trying to deliver its streams' resets, one at a time until one gets through.
 */
final class Link extends Timers.Entry {
    private static final int MAX_TRANSMITS = 128;
    private static final int FIRST_BUFFER_BYTES = 32 << 10;
    private static final int GROWN_BUFFER_BYTES = 512 << 10;
    private static final long IDLE_NANOS = SECONDS.toNanos(10);
    private static final long PROBE_NANOS = SECONDS.toNanos(1);
    private static final long FIRST_RETRY_NANOS = SECONDS.toNanos(1);
    private static final long GIVE_UP_NANOS = MINUTES.toNanos(10);

    final Address address;
    /** Whether the multiplexer will call {@link #serve}. */
    boolean scheduled;

    private final Multiplexer owner;
    private final Peer peer;
    private final Set<Stream> streams = new LinkedHashSet<>();
    private final ArrayDeque<Stream> waiting = new ArrayDeque<>();
    private @Nullable FrameBuffer frames;
    private @Nullable FrameBuffer outgrown;
    /** Transmits that were begun and have not ended, and how many of them there may be. */
    private int transmits;

    private int maxTransmits = MAX_TRANSMITS;
    /** The one that the endpoint had no room for. */
    private @Nullable Transmit refused;

    private boolean serving;
    private boolean failed;
    private boolean givenUp;
    private long failedAtNanos;
    private long dueNanos = Timers.NEVER;

    @SuppressWarnings("FutureReturnValueIgnored") // Its stage cannot fail.
    Link(Multiplexer owner, Address address) {
        this.owner = owner;
        this.address = address;
        peer = owner.endpoint.openPeer(address);
        // The future is cancelled if the domain closes, which the poll that this causes then finds.
        peer.whenFailed()
                .whenComplete((cause, cancelled) -> owner.later(() -> {
                    if (cause != null && !failed) {
                        fail(cause);
                    }
                }));
    }

    boolean hasFailed() {
        return failed;
    }

    boolean isGivenUp() {
        return givenUp;
    }

    void add(Stream stream) {
        streams.add(stream);
        // The endpoint's own probes need writes and reads, which an older adapter lacks.
        boolean probes = !owner.domain.capabilities().has(Feature.KEEP_ALIVE);
        if (streams.size() == 1) {
            dueNanos = probes ? owner.timers.arm(this, PROBE_NANOS) : Timers.NEVER;
        }
    }

    void remove(Stream stream) {
        streams.remove(stream);
        if (streams.isEmpty()) {
            dueNanos = owner.timers.arm(this, failed ? 0 : IDLE_NANOS);
        }
    }

    /** Has a stream send once it is its turn and there is room. */
    void enqueue(Stream stream) {
        if (!stream.queued) {
            stream.queued = true;
            waiting.addLast(stream);
        }
    }

    private boolean hasRoom() {
        return transmits < maxTransmits && refused == null && (serving || waiting.isEmpty());
    }

    /**
     * Begins a frame, whose payload the caller fills before it posts the frame. It returns null if there is no room.
     */
    @Nullable
    Transmit tryBeginFrame(Stream stream, Frame.Type type, long offset, int payloadBytes) {
        int length = Frame.HEADER_BYTES + payloadBytes;
        FrameBuffer buffer = hasRoom() ? bufferFor(length) : null;
        if (buffer == null) {
            return null;
        }
        Transmit frame = begin(stream, type);
        stream.putHeader(buffer.bytes, buffer.place(frame, length), type, offset);
        return frame;
    }

    private @Nullable FrameBuffer bufferFor(int lengthBytes) {
        FrameBuffer old = frames;
        if (old != null && old.hasRoom(lengthBytes)) {
            return old;
        }
        if (old != null && old.bytes.capacity() == GROWN_BUFFER_BYTES) {
            return null;
        }
        try {
            frames = new FrameBuffer(owner.domain, old == null ? FIRST_BUFFER_BYTES : GROWN_BUFFER_BYTES);
        } catch (FabricException | IllegalStateException e) {
            if (old == null) {
                maxTransmits = 0;
                owner.later(() -> fail(e));
            }
            return null;
        }
        if (old != null) {
            old.retire();
            outgrown = old;
        }
        return frames;
    }

    @Nullable
    Transmit tryBeginWrite(Stream stream) {
        return hasRoom() ? begin(stream, null) : null;
    }

    private Transmit begin(Stream stream, Frame.@Nullable Type type) {
        transmits++;
        stream.transmits++;
        return owner.transmits.take(stream, type);
    }

    /** Sends a frame without a payload, unless there is no room. */
    boolean trySignal(Stream stream, Frame.Type type, long offset) {
        Transmit frame = tryBeginFrame(stream, type, offset, 0);
        if (frame != null) {
            post(frame, false);
        }
        return frame != null;
    }

    /** Posts a transmit, now or when the endpoint has room. With {@code more}, another is likely to follow at once. */
    void post(Transmit transmit, boolean more) {
        try {
            if (!owner.tryPost(transmit, peer, more || (serving && !waiting.isEmpty()))) {
                refused = transmit;
                owner.schedule(this);
            }
        } catch (FabricException | IllegalStateException | IllegalArgumentException e) {
            owner.later(() -> onEnd(transmit, e));
        }
    }

    /** Repeats a refused post, and lets the waiting streams send. */
    void serve() {
        Transmit again = refused;
        if (again != null) {
            refused = null;
            post(again, false);
        }
        serving = true;
        try {
            while (hasRoom() && !waiting.isEmpty()) {
                Stream next = waiting.removeFirst();
                next.queued = false;
                if (!next.send()) {
                    break;
                }
            }
        } finally {
            serving = false;
        }
    }

    void onEnd(Transmit transmit, @Nullable RuntimeException error) {
        Stream stream = transmit.stream();
        Frame.Type type = transmit.type;
        transmits--;
        stream.transmits--;
        transmit.end();
        if (error == null) {
            maxTransmits = type == Frame.Type.RESET && !givenUp && maxTransmits > 0 ? MAX_TRANSMITS : maxTransmits;
        } else if (type == null) { // The peer may just have closed that stream, and its ring with it.
            stream.failSoon(Failures.broken("a write to " + address + " failed", error));
        } else {
            if (!failed || type == Frame.Type.RESET) {
                fail(error);
            }
            stream.onFrameLost();
        }
        if (type == null || error != null) {
            stream.sendLater();
        }
        stream.retireIfDone();
        if (!waiting.isEmpty()) {
            owner.schedule(this);
        }
    }

    /** Fails the streams, unless it has, and sets a time for the next attempt at their resets. */
    private void fail(RuntimeException error) {
        if (!failed) {
            failed = true;
            failedAtNanos = owner.timers.now();
            owner.onFailure(this);
            IOException cause = Failures.broken("the peer " + address + " is gone or cut off", error);
            List.copyOf(streams).forEach(stream -> stream.failSoon(cause));
        }
        maxTransmits = 0;
        dropFrames();
        long sinceNanos = owner.timers.now() - failedAtNanos;
        dueNanos = owner.timers.arm(this, Math.max(FIRST_RETRY_NANOS, sinceNanos / 2));
        if (sinceNanos > GIVE_UP_NANOS || (error instanceof FabricException e && e.code() == ErrorCode.ENOTCONN)) {
            giveUp();
        }
    }

    /** A send that has failed may still read its bytes, so they are never reused. */
    private void dropFrames() {
        if (frames != null) {
            frames.region.close();
            frames = null;
        }
        if (outgrown != null) {
            outgrown.region.close();
            outgrown = null;
        }
    }

    /** Stops trying to deliver the resets. */
    void giveUp() {
        givenUp = true;
        maxTransmits = 0;
        waiting.clear();
        List.copyOf(streams).forEach(Stream::retireIfDone);
    }

    @Override
    long onTimer(long nowNanos) {
        if (nowNanos < dueNanos) {
            return dueNanos;
        }
        dueNanos = Timers.NEVER;
        if (streams.isEmpty()) {
            close();
            owner.onClose(this);
        } else if (!failed) {
            if (transmits == 0) {
                trySignal(streams.iterator().next(), Frame.Type.DATA, 0);
            }
            dueNanos = nowNanos + PROBE_NANOS;
        } else if (!givenUp) {
            maxTransmits = 1;
            owner.schedule(this);
        }
        return dueNanos;
    }

    void close() {
        failed = true;
        dropFrames();
        peer.close();
    }
}
