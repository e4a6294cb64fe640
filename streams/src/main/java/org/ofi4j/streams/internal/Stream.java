package org.ofi4j.streams.internal;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.IOException;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.NotYetConnectedException;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Acceptor.Greeting;
import org.ofi4j.FabricException;
import org.ofi4j.Region;

/**
 * One end of a stream. Its calls never block: after one that could do nothing, its listener tells when to try again.
 *
 * <p>Threads: any. The public methods take the multiplexer's lock, and the others are called with it.
 */
public final class Stream extends Timers.Entry {
    /** How long a new stream waits for the first frame. Its peer may have given up during the introduction. */
    private static final long OPEN_NANOS = SECONDS.toNanos(30);

    /** How long a closed stream waits for a peer that takes none of its remaining bytes. */
    private static final long LINGER_NANOS = SECONDS.toNanos(60);

    /**
     * A transmit's error can overtake the last frames of a peer that has closed in good order, and a writer learns of a
     * close before it has read what came with it. So both failures wait for this long, as TCP's do for a round trip.
     */
    private static final long GRACE_NANOS = MILLISECONDS.toNanos(100);

    private static final long RING_IDLE_NANOS = SECONDS.toNanos(1);

    final int id;
    final long token;
    /** Whether it waits in its link's queue, and whether in that of the listeners to call. */
    boolean queued;

    boolean ready;
    /** How many of its transmits have not ended. */
    int transmits;

    private final Multiplexer owner;
    private final Inbound in;
    private final Outbound out;
    private volatile Runnable listener = () -> {};
    private @Nullable Link link;
    private int peerId;
    private long peerToken;

    private boolean heard;
    private boolean firstFrameDue = true;
    private boolean outputShut;
    private volatile boolean closed;
    private boolean retired;
    /** The peer has closed or reset its end, so nothing more is sent to it. */
    private boolean peerGone;
    /** The END, CLOSE or RESET that is yet to be sent. */
    private Frame.@Nullable Type lastFrameDue;

    private boolean writerWaits;
    private @Nullable IOException failure;
    /** Reads fail from this offset on. */
    private long failureOffset = Long.MAX_VALUE;

    /** The offset that its own reset names. */
    private long resetOffset;

    private long lingerOffset;

    private long openDueNanos = Timers.NEVER;
    private long lingerDueNanos = Timers.NEVER;
    private long failureDueNanos = Timers.NEVER;
    private long ringDueNanos = Timers.NEVER;
    private long brokenPipeNanos = Timers.NEVER;

    Stream(Multiplexer owner, int id, long token, Buffering sending, Buffering receiving) {
        this.owner = owner;
        this.id = id;
        this.token = token;
        in = new Inbound(this, owner.rings, receiving);
        out = new Outbound(this, owner.rings, sending);
    }

    /** Sets what a poll calls, without any lock, when the stream has news. It must not throw. */
    public void listen(Runnable onNews) {
        listener = onNews;
    }

    Runnable listener() {
        return listener;
    }

    /** What to tell the other side. */
    public Greeting greeting() {
        return new Hello(owner.address, id, token, in.buffering.heapBytes()).toGreeting();
    }

    /** Joins it to the stream that gave this greeting. If that is refused, it closes. */
    public void connect(Greeting other) throws IOException {
        owner.lock();
        try {
            if (closed) {
                throw new ClosedChannelException();
            }
            Hello hello = Hello.of(other);
            link = owner.linkTo(hello.address());
            link.add(this);
            peerId = hello.stream();
            peerToken = hello.token();
            out.open(hello.windowBytes());
            openDueNanos = heard ? Timers.NEVER : owner.timers.arm(this, OPEN_NANOS);
            send();
        } catch (IllegalArgumentException | IllegalStateException | FabricException e) {
            close();
            throw Failures.ofIntroduction(e);
        } finally {
            owner.unlock();
        }
    }

    /**
     * Whether it is joined, and a frame has shown that the fabric connects the two. It throws if it has failed before.
     */
    public boolean isEstablished() throws IOException {
        owner.lock();
        try {
            if (!heard) {
                requireUsable();
            }
            return heard && link != null;
        } finally {
            owner.unlock();
        }
    }

    /** Returns how many bytes it moved, which is 0 if none wait, or -1 at their end. */
    public int read(Copier into, int maxBytes) throws IOException {
        owner.lock();
        try {
            if (closed) {
                throw new ClosedChannelException();
            }
            if (in.available() > 0) {
                int length = in.read(into, maxBytes);
                if (in.isCreditDue() || in.isAnswerDue()) {
                    send();
                }
                return length;
            }
            if (in.isComplete() || in.isDiscarding()) {
                return -1;
            }
            requireUsable();
            return 0;
        } finally {
            owner.unlock();
        }
    }

    public boolean isClosed() {
        return closed;
    }

    /** How many bytes wait. */
    public int available() {
        owner.lock();
        try {
            return in.available();
        } finally {
            owner.unlock();
        }
    }

    /** Whether a read would do anything but return 0. */
    public boolean isReadable() {
        owner.lock();
        try {
            return in.available() > 0 || in.isComplete() || in.isDiscarding() || hasFailed();
        } finally {
            owner.unlock();
        }
    }

    /** Why it has failed, if it has and no more bytes will arrive. */
    public @Nullable IOException failure() {
        owner.lock();
        try {
            return hasFailed() ? failure : null;
        } finally {
            owner.unlock();
        }
    }

    /** Takes as many of the bytes as it has room for, and returns how many. It may drop them if the peer has closed. */
    public long write(Copier from, long totalBytes) throws IOException {
        owner.lock();
        try {
            long taken = 0;
            if (mayWrite(totalBytes)) {
                writerWaits = false;
                taken = peerGone ? totalBytes : out.write(from, totalBytes, requireNonNull(link));
            }
            writerWaits = taken < totalBytes;
            return taken;
        } finally {
            owner.unlock();
        }
    }

    /**
     * Begins to send some bytes of a region from where they are, unless earlier bytes are still to be sent. They belong
     * to the stream until {@link #isFlushed()}.
     */
    public boolean tryWrite(Region from, long offset, int length) throws IOException {
        ByteBuffer view = from.view(offset, length);
        owner.lock();
        try {
            boolean taken = mayWrite(length) && out.isEmpty();
            if (taken && !peerGone) {
                out.borrow(from, offset, view);
                send();
            }
            writerWaits = !taken;
            return taken;
        } finally {
            owner.unlock();
        }
    }

    /** Whether no buffer or region holds bytes that are still to be sent. */
    public boolean isFlushed() throws IOException {
        owner.lock();
        try {
            if (out.hasDroppedBytes()) {
                throw failure != null ? Failures.again(failure) : brokenPipe();
            }
            writerWaits = !out.isEmpty();
            return !writerWaits;
        } finally {
            owner.unlock();
        }
    }

    private boolean mayWrite(long lengthBytes) throws IOException {
        if (closed || outputShut) {
            throw new ClosedChannelException();
        }
        if (failure != null) {
            if (failureDueNanos != Timers.NEVER) {
                return false;
            }
            throw Failures.again(failure);
        }
        if (link == null) {
            throw new NotYetConnectedException();
        }
        if (peerGone && lengthBytes > 0) {
            long nowNanos = owner.timers.now();
            brokenPipeNanos = Math.min(brokenPipeNanos, nowNanos + GRACE_NANOS);
            if (nowNanos >= brokenPipeNanos || lengthBytes > Frame.MAX_PAYLOAD_BYTES || writerWaits) {
                throw brokenPipe();
            }
        }
        return true;
    }

    private static SocketException brokenPipe() {
        return new SocketException("Broken pipe: the peer has closed the stream");
    }

    private boolean hasFailed() {
        return failure != null && in.arrivedOffset() >= failureOffset;
    }

    private void requireUsable() throws IOException {
        if (closed) {
            throw new ClosedChannelException();
        }
        if (hasFailed()) {
            throw Failures.again(requireNonNull(failure));
        }
    }

    /** Ends its own bytes after those that are written. */
    public void shutdownOutput() {
        owner.locked(() -> {
            if (!outputShut && !closed && failure == null) {
                lastFrameDue = Frame.Type.END;
                send();
            }
            outputShut = true;
        });
    }

    /** Drops the bytes that wait, and all later ones. */
    public void shutdownInput() {
        owner.locked(() -> {
            in.discard();
            send();
        });
    }

    /** Closes it. What was written is still delivered, for as long as the multiplexer is polled. It may be repeated. */
    public void close() {
        owner.locked(() -> {
            if (!closed) {
                closed = true;
                in.discard();
                if (failure == null) {
                    lastFrameDue = Frame.Type.CLOSE;
                    send();
                }
                if (!out.isEmpty()) {
                    lingerOffset = out.sentOffset();
                    lingerDueNanos = owner.timers.arm(this, LINGER_NANOS);
                }
                retireIfDone();
            }
        });
    }

    /** Closes it, drops what is not sent, and makes the peer's end fail. */
    public void reset() {
        owner.locked(() -> {
            if (!retired && failure == null) {
                long sentOffset = out.sentOffset();
                fail(new SocketException("the stream was reset here"));
                resetOffset = sentOffset;
            }
            close();
            send();
        });
    }

    /** Whether it is closed, and has delivered all that it can without a broken link coming back. */
    public boolean isFinished() {
        owner.lock();
        try {
            return retired || (closed && link != null && link.hasFailed());
        } finally {
            owner.unlock();
        }
    }

    void onFrame(ByteBuffer frames, int index, int lengthBytes) {
        if (hasFailed()) {
            peerGone |= frames.getInt(index + Frame.TYPE) == Frame.Type.RESET.ordinal();
            retireIfDone();
            return;
        }
        long arrivedOffset = in.arrivedOffset();
        try {
            boolean isPlain = take(frames, index, lengthBytes - Frame.HEADER_BYTES);
            if (!isPlain || !heard || in.arrivedOffset() != arrivedOffset) {
                owner.announce(this);
            }
            heard = true;
            openDueNanos = Timers.NEVER;
            if (hasFailed()) {
                in.stop();
            }
        } catch (BadFrameException e) {
            fail(Failures.broken("the stream is broken", e));
        }
        if (out.hasWork() || in.isAnswerDue() || in.isCreditDue() || failure != null) {
            sendLater();
        }
        retireIfDone();
    }

    /** Applies a frame, and returns whether it was one that can only add bytes and credit. */
    private boolean take(ByteBuffer frames, int index, int payloadBytes) throws BadFrameException {
        int type = frames.getInt(index + Frame.TYPE);
        long offset = frames.getLong(index + Frame.OFFSET);
        int payloadIndex = index + Frame.HEADER_BYTES;
        BadFrameException.unless(type >= 0 && type < Frame.Type.ALL.length, "a frame of an unknown type");
        out.onCredit(frames.getLong(index + Frame.CONSUMED));
        switch (Frame.Type.ALL[type]) {
            case DATA -> in.onData(offset, frames, payloadIndex, payloadBytes);
            case WRITTEN -> in.onWritten(offset, payloadBytes == Integer.BYTES ? frames.getInt(payloadIndex) : 0);
            case RING_REQUEST -> in.onRingRequest();
            case RING_RETURN -> in.onRingReturn(offset);
            case RING -> {
                if (failure == null && !peerGone) {
                    out.onRing(frames.slice(payloadIndex, payloadBytes));
                }
            }
            case END -> in.onEnd(offset);
            case CLOSE -> {
                in.onEnd(offset);
                onPeerGone();
            }
            case RESET -> {
                onPeerGone();
                failure = new SocketException("Connection reset by peer");
                failureDueNanos = link != null && link.hasFailed() ? failureDueNanos : Timers.NEVER;
                failureOffset = Math.min(failureOffset, offset);
            }
        }
        return type < Frame.Type.END.ordinal();
    }

    private void onPeerGone() {
        peerGone = true;
        out.abort();
    }

    /** Fails it at once, and has the peer told. */
    void fail(IOException cause) {
        if (failure == null) {
            failure = cause;
            lastFrameDue = Frame.Type.RESET;
            out.abort();
        }
        failureDueNanos = Timers.NEVER;
        failureOffset = 0;
        in.stop();
        owner.announce(this);
        sendLater();
    }

    /** Stops sending, and fails it once the frames that may have come already are taken. */
    void failSoon(IOException cause) {
        if (hasFailed() || failureDueNanos != Timers.NEVER || (peerGone && in.isComplete())) {
            return;
        }
        if (failure == null) {
            failure = cause;
            lastFrameDue = Frame.Type.RESET;
            out.abort();
        }
        failureDueNanos = owner.timers.arm(this, GRACE_NANOS);
        sendLater();
    }

    /** The lost frame was its reset, or had bytes that an earlier reset has promised. */
    void onFrameLost() {
        lastFrameDue = Frame.Type.RESET;
        resetOffset = 0;
    }

    void watchRing() {
        ringDueNanos = owner.timers.arm(this, RING_IDLE_NANOS);
    }

    @Override
    long onTimer(long nowNanos) {
        if (retired) {
            return Timers.NEVER;
        }
        if (nowNanos >= failureDueNanos) {
            fail(requireNonNull(failure));
        }
        if (nowNanos >= openDueNanos) {
            openDueNanos = Timers.NEVER;
            fail(new SocketTimeoutException("nothing came over the fabric within 30 s of the introduction"));
        }
        if (nowNanos >= lingerDueNanos) {
            if (!out.isEmpty() && out.sentOffset() == lingerOffset) {
                fail(new SocketTimeoutException("the peer took nothing for 60 s after the close"));
            }
            lingerOffset = out.sentOffset();
            lingerDueNanos = out.isEmpty() ? Timers.NEVER : nowNanos + LINGER_NANOS;
        }
        if (nowNanos >= ringDueNanos) {
            ringDueNanos = out.checkRing() ? nowNanos + RING_IDLE_NANOS : Timers.NEVER;
            sendLater();
        }
        return Math.min(Math.min(failureDueNanos, openDueNanos), Math.min(lingerDueNanos, ringDueNanos));
    }

    /** Has it send at the end of this poll. */
    void sendLater() {
        if (link != null && maySend(link)) {
            link.enqueue(this);
            owner.schedule(link);
        }
    }

    private boolean maySend(Link through) {
        return !peerGone && !retired && !through.isGivenUp() && (failure == null || lastFrameDue != null);
    }

    /** Sends what is due. If the link's room runs out first, it joins the link's queue and returns false. */
    boolean send() {
        Link through = link;
        if (through == null || !maySend(through)) {
            return true;
        }
        boolean done = failure != null ? trySendLast(through, resetOffset) : trySendAll(through);
        if (!done) {
            through.enqueue(this);
        }
        if (writerWaits && out.hasRoomAgain()) {
            owner.announce(this);
        }
        return done;
    }

    private boolean trySendAll(Link through) {
        return in.tryAnswer(through)
                && out.trySend(through)
                && (!out.isEmpty() || trySendLast(through, out.writtenOffset()))
                && (!(firstFrameDue || in.isCreditDue()) || through.trySignal(this, Frame.Type.DATA, 0));
    }

    private boolean trySendLast(Link through, long offset) {
        if (lastFrameDue != null && through.trySignal(this, lastFrameDue, offset)) {
            lastFrameDue = null;
        }
        return lastFrameDue == null;
    }

    void putHeader(ByteBuffer frames, int index, Frame.Type type, long offset) {
        firstFrameDue = false;
        frames.putInt(index + Frame.TYPE, type.ordinal())
                .putInt(index + Frame.STREAM, peerId)
                .putLong(index + Frame.TOKEN, peerToken)
                .putLong(index + Frame.OFFSET, offset)
                .putLong(index + Frame.CONSUMED, in.takeCredit());
    }

    void onEnd(Transmit transmit, @Nullable RuntimeException error) {
        requireNonNull(link).onEnd(transmit, error);
    }

    /** Gives up its number and its memory once it is closed and owes the peer nothing. */
    void retireIfDone() {
        if (closed && !retired && transmits == 0 && (link == null || !maySend(link) || lastFrameDue == null)) {
            retire();
            owner.remove(this);
            if (link != null) {
                link.remove(this);
            }
        }
    }

    /** Ends it because its endpoint has closed. */
    void abandon(IOException cause) {
        retire();
        fail(cause);
    }

    private void retire() {
        retired = true;
        out.abort();
        in.stop();
        owner.announce(this);
    }
}
