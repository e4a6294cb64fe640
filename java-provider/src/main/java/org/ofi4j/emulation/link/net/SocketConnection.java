package org.ofi4j.emulation.link.net;

import static java.util.Objects.requireNonNull;

import io.netty.channel.IoEventLoop;
import java.io.EOFException;
import java.io.IOException;
import java.net.ConnectException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;
import org.ofi4j.emulation.link.Connection;
import org.ofi4j.emulation.link.DisconnectReason;
import org.ofi4j.emulation.link.GatherList;
import org.ofi4j.emulation.link.Link;
import org.ofi4j.emulation.link.LinkHandler;
import org.ofi4j.emulation.link.RingAccess;
import org.ofi4j.emulation.link.shm.RingReader;
import org.ofi4j.emulation.link.shm.SharedRings;

/** A TCP connection: its greeting, and then its bytes, on the socket or in the rings that the greeting agreed on. */
final class SocketConnection extends Connection {
    private static final int GREETING_BYTES = 32;
    private static final long MARK =
            ByteBuffer.wrap(new byte[] {'o', 'f', 'i', '4', 'j', 1, 0, 0}).getLong();
    private static final long OFFER = 1 << 8;

    /** A read or write of so many bytes is likely part of a stream. */
    private static final int BULK_BYTES = 16 * 1024;
    /** How long the device thread stays awake for more of a stream. A wake-up at each pause would cost more. */
    private static final long LINGER_NANOS = 100_000;

    private static final long MAPPING_CHECK_PERIOD_NANOS = 1_000_000_000;

    private enum State {
        CONNECTING,
        AWAITING_ANSWER,
        AWAITING_GREETING,
        OPEN,
        CLOSED
    }

    /** Null if the dial failed at once. */
    final @Nullable RawSocket socket;
    /** When it last moved bytes, by the time of the link's last poll. */
    long lastActiveNanos;

    /* Its state in ActiveConnections. */
    boolean active;
    boolean changed;
    boolean socketDue;
    int idleVisits;
    int doorbellSlot = ParkedRings.NO_SLOT;

    final ReadThrottle throttle = new ReadThrottle();

    private final NetworkLink link;
    private final Runnable onSelected;
    private final boolean offers;
    private final ByteBuffer control = ByteBuffer.allocateDirect(GREETING_BYTES);
    private final long openedAtNanos;
    private State state;
    private int greeted;
    private long lastBulkNanos;
    private long lastMappingCheckNanos;
    private @Nullable SharedRings rings;
    private @Nullable DisconnectReason reason;
    private String detail = "";
    private boolean wantsRoom;
    private boolean writeFailed;
    private boolean peerGone;

    private SocketConnection(NetworkLink link, @Nullable RawSocket socket, State state, boolean offers) {
        this.link = link;
        this.socket = socket;
        this.state = state;
        this.offers = offers;
        onSelected = () -> link.onSelected(this);
        openedAtNanos = link.nanoTime();
        lastActiveNanos = openedAtNanos;
    }

    static SocketConnection accepted(NetworkLink link, RawSocket socket) {
        return new SocketConnection(link, socket, State.AWAITING_GREETING, false);
    }

    static SocketConnection dialled(NetworkLink link, RawSocket socket, boolean offers) {
        return new SocketConnection(link, socket, State.CONNECTING, offers);
    }

    static SocketConnection failed(NetworkLink link, DisconnectReason reason, String detail) {
        SocketConnection connection = new SocketConnection(link, null, State.CONNECTING, false);
        connection.lose(reason, detail);
        return connection;
    }

    static DisconnectReason reasonOfFailedDial(IOException e) {
        boolean refused =
                e instanceof ConnectException && String.valueOf(e.getMessage()).contains("refused");
        return refused ? DisconnectReason.REFUSED : DisconnectReason.UNREACHABLE;
    }

    boolean isClosed() {
        return state == State.CLOSED;
    }

    boolean awaitsGreeting() {
        return state == State.AWAITING_GREETING;
    }

    /** Whether its bytes are in shared memory, where looking for them costs no system call. */
    boolean isShared() {
        return state == State.OPEN && rings != null;
    }

    /** When a peer that has not greeted is dropped, or it is time to look which of its memory is withdrawn. */
    long deadline() {
        if (rings != null && rings.in.hasPeerMappings()) {
            return lastMappingCheckNanos + MAPPING_CHECK_PERIOD_NANOS;
        }
        return state == State.AWAITING_GREETING ? openedAtNanos + link.settings.greetingTimeoutNanos() : Link.NEVER;
    }

    /** Tells the handler what is new. With {@code useSocket} false, it looks at shared memory only. */
    void serve(LinkHandler handler, boolean useSocket) {
        if (useSocket && reason == null && state != State.OPEN) {
            greet(handler);
        }
        if (state == State.OPEN && reason == null) {
            if (rings != null) {
                serveRings(rings, useSocket);
            } else if (useSocket) {
                listener().onReadable();
                offerRoom();
            }
        }
        if (reason != null && state != State.CLOSED) {
            boolean known = state != State.AWAITING_GREETING;
            close();
            if (known) {
                listener().onLost(reason, detail);
            }
        }
    }

    private void serveRings(SharedRings shared, boolean useSocket) {
        if (useSocket) {
            shared.in.dropWithdrawn();
            lastMappingCheckNanos = link.recentNanoTime();
            try {
                peerGone |= socket().read(control, 0, GREETING_BYTES) < 0;
            } catch (IOException e) {
                peerGone = true;
            }
        }
        if (shared.in.hasBytes()) {
            lastActiveNanos = link.recentNanoTime();
            idleVisits = 0;
            listener().onReadable();
        } else if (peerGone) {
            lose(DisconnectReason.BROKEN, "the peer closed the connection");
        }
        if (wantsRoom && shared.out.hasRoom()) {
            offerRoom();
        }
    }

    private void offerRoom() {
        if (wantsRoom && state == State.OPEN) {
            wantsRoom = false;
            listener().onWritable();
        }
    }

    private void greet(LinkHandler handler) {
        try {
            if (state == State.CONNECTING && socket().finishConnect()) {
                state = State.AWAITING_ANSWER;
                sendGreeting();
            }
            if (state == State.AWAITING_ANSWER && reason == null && takeAnswer()) {
                open();
                listener().onConnected();
            } else if (state == State.AWAITING_GREETING && takeGreeting()) {
                open();
                handler.onAccepted(this);
            }
            link.onChanged(this);
        } catch (IOException e) {
            lose(state == State.CONNECTING ? reasonOfFailedDial(e) : DisconnectReason.BROKEN, e.toString());
        }
    }

    private void open() {
        state = State.OPEN;
        if (rings != null) {
            rings.wakePeerBy(this::wakePeer);
        }
    }

    private void sendGreeting() throws IOException {
        try {
            rings = offers ? SharedRings.create(control, Long.BYTES) : null;
        } catch (IOException e) {
            if (link.settings.mode() == LinkMode.SHM) {
                lose(DisconnectReason.FORBIDDEN, "link=shm cannot make its file: " + e);
                return;
            }
        }
        control.putLong(0, rings == null ? MARK : MARK | OFFER);
        if (socket().write(control, 0, GREETING_BYTES) < GREETING_BYTES) {
            throw new IOException("a new connection had no room for the greeting");
        }
    }

    private boolean takeAnswer() throws IOException {
        if (rings == null) {
            return true;
        }
        if (readControl(0, 1) == 0) {
            return false;
        }
        rings.unlink();
        if (control.get(0) != 1) {
            link.unmapLater(rings);
            rings = null;
            if (link.settings.mode() == LinkMode.SHM) {
                lose(DisconnectReason.FORBIDDEN, "this side has link=shm, and the peer does not take shared memory");
            }
        }
        return reason == null;
    }

    private boolean takeGreeting() throws IOException {
        greeted += readControl(greeted, GREETING_BYTES - greeted);
        if (greeted < GREETING_BYTES) {
            if (link.nanoTime() >= deadline()) {
                throw new IOException("no greeting came");
            }
            return false;
        }
        long mark = control.getLong(0);
        if ((mark & ~OFFER) != MARK) {
            throw new IOException("the greeting is not that of this wire and version");
        }
        if (mark != MARK) {
            rings = link.settings.mode() == LinkMode.TCP ? null : SharedRings.open(control, Long.BYTES);
            socket().write(control.put(0, (byte) (rings == null ? 0 : 1)), 0, 1);
        }
        if (rings == null && link.settings.mode() == LinkMode.SHM) {
            throw new IOException("link=shm takes shared memory only");
        }
        return true;
    }

    private int readControl(int offset, int length) throws IOException {
        int count = socket().read(control, offset, length);
        if (count < 0) {
            throw new EOFException("the peer closed the connection during the greeting");
        }
        return count;
    }

    /** Whether the device thread should use its socket, which has been found ready or has a deadline that has come. */
    boolean takeReady(long now) {
        if (socket == null) {
            return false;
        }
        boolean ready = socket.ready || now >= deadline();
        socket.ready = false;
        return ready;
    }

    /** Has a selector report its socket, for what it waits for now. */
    void select(SocketSelector selector) {
        if (reason == null && state != State.CLOSED) {
            try {
                socket().select(selector, waitsToWrite(), onSelected);
            } catch (IOException e) {
                lose(DisconnectReason.BROKEN, e.toString());
            }
        }
    }

    void deselect() {
        if (socket != null) {
            socket.deselect();
        }
    }

    private boolean waitsToWrite() {
        return state == State.CONNECTING || (wantsRoom && !isShared());
    }

    /** The ring that it reads. It must be {@linkplain #isShared shared}. */
    RingReader incomingRing() {
        return requireNonNull(rings).in;
    }

    boolean hasBytesInRing() {
        return isShared() && incomingRing().hasBytes();
    }

    /** Whether only bytes in its ring, or the end of its socket, can give it something to serve. */
    boolean waitsOnlyForRing() {
        return isShared() && !wantsRoom && reason == null && !peerGone;
    }

    /** Returns whether there is nothing to serve until its socket gets ready. */
    boolean prepareToSleep() {
        return reason == null && (!isShared() || (requireNonNull(rings).prepareToSleep(wantsRoom) && !peerGone));
    }

    /** Prepares for the device thread's sleep. It returns false if there is something to serve at once. */
    boolean watch(IoEventLoop loop) {
        if (reason != null || (isShared() && link.recentNanoTime() - lastBulkNanos < LINGER_NANOS)) {
            return false;
        }
        socket().watch(loop, waitsToWrite());
        return prepareToSleep();
    }

    @Override
    public int read(ByteBuffer into, int offset, int length) {
        if (state != State.OPEN || length == 0) {
            return 0;
        }
        try {
            int count = rings == null ? socket().read(into, offset, length) : rings.in.read(into, offset, length);
            if (count > 0) {
                noteMoved(count);
                throttle.onRead(count, lastActiveNanos);
            } else if (count < 0) {
                lose(DisconnectReason.BROKEN, "the peer closed the connection");
            }
            return Math.max(count, 0);
        } catch (IOException e) {
            lose(DisconnectReason.BROKEN, e.toString());
            return 0;
        }
    }

    @Override
    public int write(GatherList pieces) {
        if (state != State.OPEN || writeFailed) {
            return 0;
        }
        try {
            int count = rings == null ? socket().write(pieces) : rings.out.write(pieces);
            noteMoved(count);
            throttle.onWrite();
            if (count < pieces.bytes() && !wantsRoom) {
                wantsRoom = true;
                link.onChanged(this);
            }
            return count;
        } catch (IOException e) {
            // What the peer sent before the break is still to be read, and reading then meets the end.
            writeFailed = true;
            peerGone = true;
            link.onChanged(this);
            return 0;
        }
    }

    @Override
    public int recall() {
        return rings == null ? 0 : rings.out.recall();
    }

    private void noteMoved(int bytes) {
        lastActiveNanos = link.recentNanoTime();
        if (bytes >= BULK_BYTES) {
            lastBulkNanos = lastActiveNanos;
        }
    }

    @Override
    public @Nullable RingAccess rings() {
        return state == State.OPEN && rings != null ? new RingAccess(rings.in, rings.out) : null;
    }

    private void wakePeer() {
        try {
            socket().write(control, 0, 1);
        } catch (IOException e) {
            peerGone = true;
            link.onChanged(this);
        }
    }

    private void lose(DisconnectReason why, String text) {
        if (reason == null) {
            reason = why;
            detail = text;
            link.onChanged(this);
        }
    }

    private RawSocket socket() {
        return requireNonNull(socket);
    }

    @Override
    public void close() {
        if (state != State.CLOSED) {
            link.onClosing(this);
            state = State.CLOSED;
            if (rings != null) {
                recall();
                rings.unlink();
                link.unmapLater(rings);
                rings = null;
            }
            deselect();
            link.retire(socket);
        }
    }
}
