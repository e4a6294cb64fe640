package org.ofi4j.emulation.link.net;

import static java.util.Objects.requireNonNull;

import io.netty.channel.ChannelException;
import io.netty.channel.IoEvent;
import io.netty.channel.IoEventLoop;
import io.netty.channel.IoHandle;
import io.netty.channel.IoOps;
import io.netty.channel.IoRegistration;
import io.netty.channel.epoll.EpollIoHandle;
import io.netty.channel.epoll.EpollIoOps;
import io.netty.channel.unix.Buffer;
import io.netty.channel.unix.FileDescriptor;
import io.netty.channel.unix.Socket;
import io.netty.channel.uring.IoUringIoEvent;
import io.netty.channel.uring.IoUringIoHandle;
import io.netty.channel.uring.IoUringIoOps;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.NotYetConnectedException;
import org.jspecify.annotations.Nullable;
import org.ofi4j.emulation.link.GatherList;

/** A socket through Netty's native calls, which take absolute offsets and allocate nothing. */
abstract class NativeSocket extends RawSocket implements IoHandle {
    private static final int IOVEC = 16;
    private static final int ADDRESS_BYTES = 26;

    final Socket socket;
    private final IoBackend io;
    private @Nullable IoRegistration registration;
    private @Nullable ByteBuffer vector;
    private byte @Nullable [] accepted;

    private NativeSocket(IoBackend io, Socket socket) {
        this.io = io;
        this.socket = socket;
    }

    private interface SetUp {
        void on(Socket socket) throws IOException;
    }

    static NativeSocket listen(IoBackend io, InetAddress address) throws IOException {
        return wrap(io, create(), socket -> {
            socket.bind(new InetSocketAddress(address, 0));
            socket.listen(BACKLOG);
        });
    }

    static NativeSocket dial(IoBackend io, InetSocketAddress address) throws IOException {
        return wrap(io, create(), socket -> socket.connect(address));
    }

    private static Socket create() throws IOException {
        try {
            return Socket.newSocketStream();
        } catch (ChannelException e) {
            throw new IOException(e.getMessage(), e);
        }
    }

    private static NativeSocket wrap(IoBackend io, Socket socket, SetUp setUp) throws IOException {
        try {
            socket.setTcpNoDelay(true);
            setUp.on(socket);
            return io == IoBackend.EPOLL ? new OnEpoll(socket) : new OnRing(socket);
        } catch (IOException e) {
            socket.close();
            throw e;
        }
    }

    @Override
    int port() {
        return socket.localAddress().getPort();
    }

    @Override
    @Nullable
    RawSocket accept() throws IOException {
        if (accepted == null) {
            accepted = new byte[ADDRESS_BYTES];
        }
        int descriptor = socket.accept(accepted);
        return descriptor < 0 ? null : wrap(io, new Socket(descriptor), ignored -> {});
    }

    @Override
    boolean finishConnect() throws IOException {
        // finishConnect only fetches an error, and there is none while the attempt goes on.
        return socket.finishConnect() && socket.remoteAddress() != null;
    }

    @Override
    int read(ByteBuffer into, int offset, int length) throws IOException {
        return socket.recvAddress(Buffer.memoryAddress(into), offset, offset + length);
    }

    @Override
    int write(ByteBuffer from, int offset, int length) throws IOException {
        return socket.sendAddress(Buffer.memoryAddress(from), offset, offset + length);
    }

    @Override
    int write(GatherList pieces) throws IOException {
        if (pieces.count() == 1) {
            return write(pieces.buffer(0), pieces.offset(0), pieces.length(0));
        }
        if (vector == null) {
            vector = ByteBuffer.allocateDirect(GatherList.CAPACITY * IOVEC).order(ByteOrder.nativeOrder());
        }
        for (int i = 0; i < pieces.count(); i++) {
            vector.putLong(i * IOVEC, Buffer.memoryAddress(pieces.buffer(i)) + pieces.offset(i));
            vector.putLong(i * IOVEC + Long.BYTES, pieces.length(i));
        }
        return (int) socket.writevAddresses(Buffer.memoryAddress(vector), pieces.count());
    }

    @Override
    void shutdown() throws IOException {
        try {
            socket.shutdown();
        } catch (NotYetConnectedException e) {
            throw new IOException("the connection had ended already", e);
        }
    }

    @Override
    IoHandle selectorHandle(Runnable action) {
        return new SelectorHandle(socket, action);
    }

    @Override
    IoOps selectorInterest(boolean writing) {
        return writing ? OnEpoll.BOTH : EpollIoOps.EPOLLIN;
    }

    IoRegistration registration(IoEventLoop loop) {
        if (registration == null) {
            registration = loop.register(this).syncUninterruptibly().getNow();
        }
        return registration;
    }

    @Override
    void destroy() throws IOException {
        if (registration != null) {
            registration.cancel();
        }
        socket.close();
    }

    /** The loop calls this as it ends, when all sockets are destroyed already. */
    @Override
    public void close() {}

    private record SelectorHandle(FileDescriptor fd, Runnable action) implements EpollIoHandle {
        @Override
        public void handle(IoRegistration source, IoEvent event) {
            action.run();
        }

        @Override
        public void close() {}
    }

    private static final class OnEpoll extends NativeSocket implements EpollIoHandle {
        private static final EpollIoOps BOTH = EpollIoOps.EPOLLIN.with(EpollIoOps.EPOLLOUT);

        private EpollIoOps interest = EpollIoOps.NONE;

        OnEpoll(Socket socket) {
            super(IoBackend.EPOLL, socket);
        }

        @Override
        void watch(IoEventLoop loop, boolean writing) {
            EpollIoOps wanted = writing ? BOTH : EpollIoOps.EPOLLIN;
            if (!wanted.equals(interest)) {
                interest = wanted;
                registration(loop).submit(wanted);
            }
        }

        /** Netty does not watch a socket again once its interest has been {@code NONE}. */
        @Override
        void unwatch() {
            if (interest.contains(EpollIoOps.EPOLLIN)) {
                interest = EpollIoOps.EPOLLERR;
                requireNonNull(super.registration).submit(interest);
            }
        }

        @Override
        public FileDescriptor fd() {
            return socket;
        }

        @Override
        public void handle(IoRegistration source, IoEvent event) {
            markReady();
        }
    }

    /** A ring cannot change threads, so it only polls: each request ends at its first event, or at the shutdown. */
    private static final class OnRing extends NativeSocket implements IoUringIoHandle {
        private static final byte POLL_ADD = 6;
        private static final int POLLIN = 1;
        private static final int POLLOUT = 4;

        private final IoUringIoOps readable = poll(POLLIN);
        private final IoUringIoOps writable = poll(POLLOUT);
        private int armed;

        OnRing(Socket socket) {
            super(IoBackend.IO_URING, socket);
        }

        private IoUringIoOps poll(int events) {
            short none = 0;
            return new IoUringIoOps(
                    POLL_ADD, (byte) 0, none, socket.intValue(), 0, 0, 0, events, (long) events, none, none, 0, 0);
        }

        @Override
        void watch(IoEventLoop loop, boolean writing) {
            if ((armed & POLLIN) == 0) {
                registration(loop).submit(readable);
            }
            if (writing && (armed & POLLOUT) == 0) {
                registration(loop).submit(writable);
            }
            armed |= writing ? POLLIN | POLLOUT : POLLIN;
        }

        /** A request that is armed wakes the loop only once. */
        @Override
        void unwatch() {}

        @Override
        public void handle(IoRegistration source, IoEvent event) {
            armed &= ~(int) ((IoUringIoEvent) event).userData();
            markReady();
        }
    }
}
