package org.ofi4j.internal.bootstrap;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.io.Closeable;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.internal.Log;

/** The listening side of the bootstrap wire: one thread that never waits for any one caller. */
public final class BootstrapListener {
    private static final int MAX_UNIDENTIFIED = 128;
    private static final long UNIDENTIFIED_NANOS = Duration.ofSeconds(30).toNanos();
    /** A caller that reads its answers has at most an answer and a failure pending. */
    private static final int MAX_UNSENT = 2;

    private static final Duration LINGER = Duration.ofSeconds(5);
    private static final Duration ACCEPT_PAUSE = Duration.ofMillis(50);

    /** What the frames mean. It is called on the listener's thread only. */
    interface Service {
        /** It may throw {@link IllegalArgumentException} or underflow the body, which refuses the caller. */
        void onFrame(Caller from, BootstrapFrame frame);

        /** Does what is due after frames, losses or time, and returns the nanoseconds until it wants another call. */
        default long doDueWork() {
            return Long.MAX_VALUE;
        }

        /** Beyond this the oldest unidentified caller is dropped. The default suits parties that call again. */
        default int maxUnidentified() {
            return MAX_UNIDENTIFIED;
        }
    }

    private final ServerSocketChannel server;
    private final Selector selector;
    private final InetSocketAddress address;
    private final Service service;
    private final Set<Caller> callers = new LinkedHashSet<>();
    private final Set<Caller> unidentified = new LinkedHashSet<>();
    private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
    private final Thread thread;
    private boolean lostCaller;
    private volatile boolean closed;

    private BootstrapListener(ServerSocketChannel server, Selector selector, Service service) throws IOException {
        this.server = server;
        this.selector = selector;
        this.service = service;
        address = (InetSocketAddress) server.getLocalAddress();
        thread = new Thread(this::run, "ofi4j-bootstrap-" + address.getPort());
        thread.setDaemon(true);
    }

    static BootstrapListener open(InetSocketAddress address, Service service) {
        Log.API.prepare();
        ServerSocketChannel server = null;
        Selector selector = null;
        try {
            server = ServerSocketChannel.open(BootstrapConnection.family(address));
            selector = Selector.open();
            server.bind(address, BootstrapFrame.MAX_PARTIES).configureBlocking(false);
            server.register(selector, SelectionKey.OP_ACCEPT);
            BootstrapListener listener = new BootstrapListener(server, selector, service);
            listener.thread.start();
            return listener;
        } catch (IOException e) {
            closeQuietly(server);
            closeQuietly(selector);
            throw new FabricException(
                    ErrorCode.EADDRNOTAVAIL,
                    "cannot listen on " + BootstrapConnection.text(address) + ": " + e.getMessage()
                            + "; give an address of this host and a free port",
                    e);
        }
    }

    public InetSocketAddress address() {
        return address;
    }

    /** Stops listening, and lets answers that are on their way out finish, for a limited time. */
    public void close() {
        closed = true;
        selector.wakeup();
        if (!thread.equals(Thread.currentThread())) {
            try {
                thread.join(LINGER.multipliedBy(2).toMillis());
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        }
    }

    static void closeQuietly(@Nullable Closeable closeable) {
        try {
            if (closeable != null) {
                closeable.close();
            }
        } catch (IOException e) {
            Log.API.write(System.Logger.Level.DEBUG, "cannot close a bootstrap socket", e);
        }
    }

    private void run() {
        try {
            while (!closed) {
                lostCaller = false;
                runTasks();
                long nanos = Math.min(dropSilent(), service.doDueWork());
                select(lostCaller ? 0 : nanos);
            }
            server.close();
            runTasks();
            long deadlineNanos = System.nanoTime() + LINGER.toNanos();
            while (callers.stream().anyMatch(caller -> !caller.unsent.isEmpty())
                    && deadlineNanos - System.nanoTime() > 0) {
                select(deadlineNanos - System.nanoTime());
            }
        } catch (IOException e) {
            Log.API.write(System.Logger.Level.WARNING, "the bootstrap listener on " + address + " failed", e);
        } finally {
            List.copyOf(callers).forEach(Caller::drop);
            closeQuietly(server);
            closeQuietly(selector);
        }
    }

    private void runTasks() {
        for (Runnable task = tasks.poll(); task != null; task = tasks.poll()) {
            task.run();
        }
    }

    /** Drops the callers that have stayed unidentified for too long, and returns when the next will have. */
    private long dropSilent() {
        while (!unidentified.isEmpty()) {
            Caller oldest = unidentified.iterator().next();
            long leftNanos = oldest.sinceNanos + UNIDENTIFIED_NANOS - System.nanoTime();
            if (leftNanos > 0) {
                return leftNanos;
            }
            oldest.drop();
        }
        return Long.MAX_VALUE;
    }

    private void select(long nanos) throws IOException {
        selector.select(
                key -> {
                    if (key.attachment() instanceof Caller caller) {
                        caller.flush();
                        caller.read();
                    } else {
                        accept();
                    }
                },
                NANOSECONDS.toMillis(Math.max(nanos, 0)) + 1);
    }

    private void accept() {
        SocketChannel channel = null;
        try {
            channel = server.accept();
            if (channel != null) {
                Caller caller = new Caller(channel);
                callers.add(caller);
                unidentified.add(caller);
            }
            if (unidentified.size() > service.maxUnidentified()) {
                unidentified.iterator().next().drop();
            }
        } catch (IOException e) {
            // The process is probably out of descriptors. The port stays ready, so without a pause this would spin.
            Log.API.write(System.Logger.Level.DEBUG, "cannot accept a bootstrap connection", e);
            closeQuietly(channel);
            unidentified.stream().findFirst().ifPresent(Caller::drop);
            LockSupport.parkNanos(ACCEPT_PAUSE.toNanos());
        }
    }

    /** One connection. It is unidentified until the service admits it. */
    final class Caller {
        private final SocketChannel channel;
        private final SelectionKey key;
        private final ByteBuffer header = ByteBuffer.allocate(BootstrapFrame.HEADER_BYTES);
        private final ArrayDeque<ByteBuffer> unsent = new ArrayDeque<>();
        private @Nullable BootstrapFrame arriving;
        private long sinceNanos = System.nanoTime();
        private boolean dismissed;

        private Caller(SocketChannel channel) throws IOException {
            this.channel = channel;
            channel.setOption(StandardSocketOptions.TCP_NODELAY, true)
                    .setOption(StandardSocketOptions.SO_KEEPALIVE, true)
                    .configureBlocking(false);
            key = channel.register(selector, SelectionKey.OP_READ, this);
        }

        InetSocketAddress localAddress() {
            return (InetSocketAddress) channel.socket().getLocalSocketAddress();
        }

        InetSocketAddress remoteAddress() {
            return (InetSocketAddress) channel.socket().getRemoteSocketAddress();
        }

        /** Reads nothing more from it until {@link #dismissLater}, so that it gets one answer. */
        void suspend() {
            admit();
            key.interestOps(0);
        }

        /** Like {@link #dismiss}, on any thread. From then on it counts as unidentified again, until it hangs up. */
        void dismissLater(ByteBuffer frame) {
            tasks.add(() -> {
                sinceNanos = System.nanoTime();
                unidentified.add(this);
                dismiss(frame);
            });
            selector.wakeup();
        }

        void admit() {
            unidentified.remove(this);
        }

        boolean hasLeft() {
            return dismissed || !channel.isOpen();
        }

        /** Sends a frame, whose buffer may be shared with other callers. */
        void send(ByteBuffer frame) {
            if (unsent.size() == MAX_UNSENT) {
                drop();
            } else if (!hasLeft()) {
                unsent.add(frame.duplicate().clear());
                flush();
            }
        }

        /** Sends a last frame. The caller hangs up, because a close with unread input could lose that frame. */
        void dismiss(ByteBuffer frame) {
            send(frame);
            dismissed = true;
            flush();
        }

        private void flush() {
            if (!channel.isOpen()) {
                return;
            }
            try {
                while (!unsent.isEmpty() && write(unsent.element())) {
                    unsent.remove();
                }
                key.interestOps(SelectionKey.OP_READ | (unsent.isEmpty() ? 0 : SelectionKey.OP_WRITE));
                if (dismissed && unsent.isEmpty()) {
                    channel.shutdownOutput();
                }
            } catch (IOException e) {
                drop();
            }
        }

        /** Writes a slice, since the JDK copies all that it is given, however little the socket takes. */
        private boolean write(ByteBuffer frame) throws IOException {
            int length = Math.min(frame.remaining(), 4 * BootstrapFrame.MAX_VALUE_BYTES);
            frame.position(frame.position() + channel.write(frame.slice(frame.position(), length)));
            return !frame.hasRemaining();
        }

        private void read() {
            try {
                if (dismissed) {
                    fill(ByteBuffer.allocate(BootstrapFrame.MAX_REQUEST_BYTES));
                    return;
                }
                if (arriving == null && fill(header)) {
                    arriving = BootstrapFrame.announcedBy(header.clear().array(), BootstrapFrame.MAX_REQUEST_BYTES);
                }
                BootstrapFrame frame = arriving;
                if (frame != null && fill(frame.body)) {
                    arriving = null;
                    frame.body.flip();
                    service.onFrame(this, frame);
                }
            } catch (IOException e) {
                drop();
            } catch (IllegalArgumentException e) {
                dismiss(BootstrapFrame.failure(ErrorCode.EINVAL, "the listener refused: " + e.getMessage()));
            } catch (BufferUnderflowException e) {
                dismiss(BootstrapFrame.failure(ErrorCode.EINVAL, "the listener refused: a frame is cut short"));
            }
        }

        private boolean fill(ByteBuffer buffer) throws IOException {
            if (channel.read(buffer) < 0) {
                throw new IOException("the caller hung up");
            }
            return !buffer.hasRemaining();
        }

        private void drop() {
            lostCaller = true;
            callers.remove(this);
            unidentified.remove(this);
            unsent.clear();
            closeQuietly(channel);
        }
    }
}
