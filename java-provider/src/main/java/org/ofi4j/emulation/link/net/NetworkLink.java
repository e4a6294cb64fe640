package org.ofi4j.emulation.link.net;

import static java.util.Objects.requireNonNull;

import io.netty.channel.IoEventLoop;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import org.jspecify.annotations.Nullable;
import org.ofi4j.emulation.link.Connection;
import org.ofi4j.emulation.link.DisconnectReason;
import org.ofi4j.emulation.link.Link;
import org.ofi4j.emulation.link.LinkAddress;
import org.ofi4j.emulation.link.LinkHandler;
import org.ofi4j.emulation.link.OutOfLine;
import org.ofi4j.emulation.link.shm.SharedRings;
import org.ofi4j.internal.Log;

/** A listener on a real address, and its connections. */
final class NetworkLink implements Link {
    private static final int MAX_CONNECTIONS = 65_536;

    /** Accepted connections that have not greeted. Beyond this the oldest goes, so that they cannot keep a peer out. */
    private static final int MAX_UNGREETED = 1024;

    /** So many are accepted at a time, so that a flood of them leaves the others their turn. */
    private static final int MAX_ACCEPTS = 128;

    private static final long ACCEPT_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
    private static final long WARNING_PERIOD_NANOS = TimeUnit.MINUTES.toNanos(1);
    /** How often a poll spends system calls on the listener, and on the sockets of shared memory. */
    private static final long SLOW_POLL_PERIOD_NANOS = 500_000;
    /** An accept in vain takes 10 µs, so a poll tries one only this often, unless peers have connected lately. */
    private static final long QUIET_ACCEPT_PERIOD_NANOS = 4_000_000;

    private static final long RECENT_ACCEPT_NANOS = 100_000_000;

    /** Each poll reads the sockets that moved bytes within this time, and a few of the others in turn. */
    private static final long ACTIVE_NANOS = 2_000_000;

    private static final int IDLE_PER_POLL = 2;

    /** Reading the clock costs as much as a poll of shared memory, so polls that come this fast share a reading. */
    private static final long FAST_POLL_NANOS = 5_000;

    private static final int POLLS_PER_CLOCK = 16;
    /** So many connections are all visited by each poll. More are left to {@link ActiveConnections}. */
    static final int FEW_CONNECTIONS = 8;

    final NetworkLinkFactory settings;
    final Lock lock;
    private final RawSocket listener;
    private final LinkAddress address;
    private final Condition woken;
    private final List<SocketConnection> connections = new ArrayList<>();
    private final ArrayDeque<SocketConnection> ungreeted = new ArrayDeque<>();
    /** The connections whose sockets the event loop has found ready. Only the device thread touches this. */
    private final ArrayDeque<SocketConnection> ready = new ArrayDeque<>();

    private final ConcurrentLinkedQueue<RawSocket> retired = new ConcurrentLinkedQueue<>();
    private final List<SharedRings> unused = new ArrayList<>();
    private final DeviceThread thread;
    private @Nullable LinkHandler handler;
    /** Null while there are few connections. */
    private @Nullable ActiveConnections many;

    private long recentNanos;
    private int pollsUntilClock;
    private long nextSlowPollNanos;
    private long nextAcceptNanos;
    private long nextPolledAcceptNanos;
    private long lastAcceptedNanos;
    private long nextAcceptWarningNanos;
    private long wakes;
    private int socketCursor;
    private int sleepers;
    private boolean anyClosed;
    private boolean closed;

    NetworkLink(NetworkLinkFactory settings, Lock lock) throws IOException {
        this.settings = settings;
        this.lock = lock;
        woken = lock.newCondition();
        listener = settings.io().listen(settings.bind());
        address = new LinkAddress(ByteBuffer.wrap(settings.bind().getAddress()).getInt(), listener.port());
        try {
            thread = DeviceThread.start(this, settings.io());
        } catch (IOException e) {
            listener.destroy();
            throw e;
        }
    }

    @Override
    public LinkAddress address() {
        return address;
    }

    @Override
    public long nanoTime() {
        return settings.nanoTime();
    }

    @Override
    public long recentNanoTime() {
        return recentNanos;
    }

    @Override
    public void start(LinkHandler linkHandler) {
        lock.lock();
        try {
            handler = linkHandler;
            requestWork(0);
        } finally {
            lock.unlock();
        }
    }

    @Override
    public Connection dial(LinkAddress remote) {
        SocketConnection connection;
        try {
            InetAddress host = InetAddress.getByName(remote.host());
            boolean offers = settings.mode() != LinkMode.TCP
                    && (remote.isLoopback() || NetworkInterface.getByInetAddress(host) != null);
            connection = settings.mode() == LinkMode.SHM && !offers
                    ? SocketConnection.failed(this, DisconnectReason.FORBIDDEN, "link=shm cannot reach another host")
                    : SocketConnection.dialled(
                            this, settings.io().dial(listener, new InetSocketAddress(host, remote.port())), offers);
        } catch (IOException e) {
            connection = SocketConnection.failed(this, SocketConnection.reasonOfFailedDial(e), e.toString());
        }
        add(connection);
        requestWork(0);
        return connection;
    }

    private void add(SocketConnection connection) {
        connections.add(connection);
        if (connection.socket != null) {
            connection.socket.onReady = () -> ready.addLast(connection);
        }
        if (many != null) {
            many.activate(connection);
        }
    }

    /** Changes the way of serving, if the number of connections calls for it. No connection may be in mid-visit. */
    private void chooseServing() {
        if (many == null && connections.size() > FEW_CONNECTIONS) {
            try {
                many = new ActiveConnections(this, connections);
            } catch (RuntimeException | LinkageError e) { // Visiting all is slower, but works.
                Log.EMULATION.write(System.Logger.Level.TRACE, "cannot open a selector", e);
            }
        } else if (many != null && connections.size() <= FEW_CONNECTIONS / 2) {
            many.close();
            many = null;
        }
    }

    /** A connection has changed in a way that its socket does not show. */
    void onChanged(SocketConnection connection) {
        if (many != null && !connection.isClosed()) {
            many.activate(connection);
        }
        requestWork(0);
    }

    void onClosing(SocketConnection connection) {
        if (many != null) {
            many.onClosing(connection);
        }
    }

    void onSelected(SocketConnection connection) {
        requireNonNull(many).onSelected(connection);
    }

    @Override
    public void poll() {
        LinkHandler to = requireNonNull(handler);
        boolean slow = --pollsUntilClock <= 0 && readClock();
        if (many == null) {
            serveAll(to, slow);
        } else {
            many.poll(to);
        }
        dropClosed();
    }

    private void serveAll(LinkHandler to, boolean slow) {
        int count = connections.size();
        socketCursor = socketCursor + IDLE_PER_POLL < count ? socketCursor + IDLE_PER_POLL : 0;
        for (int i = 0; i < count; i++) {
            SocketConnection connection = connections.get(i);
            boolean inTurn = i >= socketCursor && i < socketCursor + IDLE_PER_POLL;
            connection.serve(to, connection.isShared() ? slow : (inTurn || isActive(connection)) && isDue(connection));
        }
    }

    boolean isDue(SocketConnection connection) {
        if (connection.throttle.isDue(recentNanos)) {
            return true;
        }
        pollsUntilClock = 0; // A shared reading of the clock would prolong the pause.
        return false;
    }

    boolean isActive(SocketConnection connection) {
        return recentNanos - connection.lastActiveNanos < ACTIVE_NANOS;
    }

    /** Tells the device thread that somebody polls, and returns whether this poll is a slow one. */
    private boolean readClock() {
        long now = nanoTime();
        pollsUntilClock = now - recentNanos < FAST_POLL_NANOS ? POLLS_PER_CLOCK : 0;
        recentNanos = now;
        thread.notePoll(now);
        if (now < nextSlowPollNanos) {
            return false;
        }
        nextSlowPollNanos = now + SLOW_POLL_PERIOD_NANOS;
        if (now >= nextPolledAcceptNanos) {
            nextPolledAcceptNanos =
                    now + (now - lastAcceptedNanos < RECENT_ACCEPT_NANOS ? 0 : QUIET_ACCEPT_PERIOD_NANOS);
            OutOfLine.call(link -> link.accept(link.recentNanos), this);
        }
        return true;
    }

    private void accept(long now) {
        acceptWaiting(now);
        chooseServing();
    }

    private void acceptWaiting(long now) {
        if (now < nextAcceptNanos) {
            return;
        }
        try {
            for (int left = MAX_ACCEPTS; left > 0; left--) {
                RawSocket socket = listener.accept();
                if (socket == null) {
                    break;
                }
                lastAcceptedNanos = now;
                if (connections.size() < MAX_CONNECTIONS) {
                    SocketConnection connection = SocketConnection.accepted(this, socket);
                    add(connection);
                    ungreeted.addLast(connection);
                } else {
                    retire(socket);
                }
                dropUngreeted();
            }
        } catch (IOException e) {
            // The listener stays readable, so without a pause the device thread would spin on it.
            nextAcceptNanos = now + ACCEPT_PAUSE_NANOS;
            if (now >= nextAcceptWarningNanos) {
                nextAcceptWarningNanos = now + WARNING_PERIOD_NANOS;
                Log.EMULATION.write(
                        System.Logger.Level.WARNING, "cannot accept on " + address + "; are descriptors used up?", e);
            }
        }
    }

    private void dropUngreeted() {
        while (!ungreeted.isEmpty() && !ungreeted.getFirst().awaitsGreeting()) {
            ungreeted.removeFirst();
        }
        if (ungreeted.size() > MAX_UNGREETED) {
            ungreeted.removeFirst().close();
        }
    }

    private void dropClosed() {
        if (anyClosed) {
            anyClosed = false;
            connections.removeIf(SocketConnection::isClosed);
            if (many != null) {
                many.dropClosed();
                chooseServing();
            }
            unused.forEach(SharedRings::unmap);
            unused.clear();
        }
    }

    /** The handler may be reading a frame where it lies, so the rings stay until it has returned. */
    void unmapLater(SharedRings rings) {
        anyClosed = true;
        unused.add(rings);
    }

    /** Ends a socket's traffic, and leaves the rest to the device thread. */
    void retire(@Nullable RawSocket socket) {
        anyClosed = true;
        if (socket != null) {
            try {
                socket.shutdown();
            } catch (IOException e) {
                Log.EMULATION.write(System.Logger.Level.TRACE, "a socket was broken before its shutdown", e);
            }
            retired.add(socket);
            thread.requestWork(0);
        }
    }

    /** The device thread's turn. It returns when the next is due at the latest, or -1 once the link is closed. */
    long takeTurn(IoEventLoop loop) {
        long dueNanos = NEVER;
        if (!closed && handler != null) {
            serveReady(handler);
            dueNanos = handler.work();
            dropClosed();
            if (nanoTime() < nextAcceptNanos) {
                listener.unwatch();
                dueNanos = Math.min(dueNanos, nextAcceptNanos);
            } else {
                listener.watch(loop, false);
            }
            dueNanos = Math.min(dueNanos, many == null ? watchAll(loop) : many.watchChanged(loop));
        }
        if (closed) {
            dropClosed();
        }
        destroyRetired();
        return closed ? -1 : dueNanos;
    }

    private long watchAll(IoEventLoop loop) {
        long dueNanos = NEVER;
        for (int i = 0; i < connections.size(); i++) {
            SocketConnection connection = connections.get(i);
            dueNanos = connection.watch(loop) ? Math.min(dueNanos, connection.deadline()) : 0;
        }
        return dueNanos;
    }

    private void serveReady(LinkHandler to) {
        long now = nanoTime();
        recentNanos = now;
        // The next poll has to wake the device thread, which is about to sleep on what it sees now.
        pollsUntilClock = 0;
        if (listener.ready) {
            listener.ready = false;
            acceptWaiting(now);
        }
        chooseServing();
        while (!ready.isEmpty()) {
            SocketConnection connection = ready.removeFirst();
            if (many != null && !connection.isClosed()) {
                many.activate(connection);
            }
        }
        if (many != null) {
            many.serveChanged(to, now);
            return;
        }
        for (int i = 0; i < connections.size(); i++) {
            connections.get(i).serve(to, connections.get(i).takeReady(now));
        }
    }

    /** Frees the sockets that were retired, and returns whether there were any. It needs no lock. */
    boolean destroyRetired() {
        boolean any = !retired.isEmpty();
        while (!retired.isEmpty()) {
            try {
                retired.remove().destroy();
            } catch (IOException e) {
                Log.EMULATION.write(System.Logger.Level.WARNING, "cannot close a socket", e);
            }
        }
        return any;
    }

    @Override
    public void requestWork(long dueNanos) {
        thread.requestWork(dueNanos);
    }

    @Override
    public void await(long deadline) throws InterruptedException {
        long seen = wakes;
        long dueNanos = requireNonNull(handler).work();
        if (wakes != seen || closed) {
            return;
        }
        thread.requestWork(dueNanos);
        sleepers++;
        thread.setNeeded(true);
        try {
            long left = deadline - nanoTime();
            while (wakes == seen && left > 0) {
                left = woken.awaitNanos(left);
            }
        } finally {
            thread.setNeeded(--sleepers > 0 || closed);
        }
    }

    @Override
    public void wake() {
        wakes++;
        if (sleepers > 0) {
            woken.signalAll();
        }
    }

    @Override
    public void close() {
        if (!closed) {
            closed = true;
            retire(listener);
            connections.forEach(SocketConnection::close);
            connections.clear();
            chooseServing();
            thread.setNeeded(true);
            wake();
        }
    }
}
