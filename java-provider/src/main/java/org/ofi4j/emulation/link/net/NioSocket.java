package org.ofi4j.emulation.link.net;

import io.netty.channel.IoEvent;
import io.netty.channel.IoEventLoop;
import io.netty.channel.IoHandle;
import io.netty.channel.IoOps;
import io.netty.channel.IoRegistration;
import io.netty.channel.nio.NioIoHandle;
import io.netty.channel.nio.NioIoOps;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import org.jspecify.annotations.Nullable;
import org.ofi4j.emulation.link.GatherList;

/** A socket of the JDK's. Its calls move a buffer's position, which others share, so bytes pass through its own. */
final class NioSocket extends RawSocket implements NioIoHandle {
    private static final int BOUNCE_BYTES = 128 * 1024;

    private final SelectableChannel channel;
    /** All sockets of a link share it, under the link's lock. One for each thread would outlive the link. */
    private final ByteBuffer bounce;

    private @Nullable IoRegistration registration;
    private int interest;

    private NioSocket(SelectableChannel channel, ByteBuffer bounce) {
        this.bounce = bounce;
        this.channel = channel;
    }

    private interface SetUp {
        void run() throws IOException;
    }

    static NioSocket listen(InetAddress address) throws IOException {
        ServerSocketChannel listener = ServerSocketChannel.open(StandardProtocolFamily.INET);
        return wrap(
                listener,
                ByteBuffer.allocateDirect(BOUNCE_BYTES),
                () -> listener.bind(new InetSocketAddress(address, 0), BACKLOG));
    }

    /** A connection of this listener's link. */
    NioSocket dial(InetSocketAddress address) throws IOException {
        SocketChannel stream = SocketChannel.open(StandardProtocolFamily.INET);
        return wrap(
                stream,
                bounce,
                () -> stream.setOption(StandardSocketOptions.TCP_NODELAY, true).connect(address));
    }

    private static NioSocket wrap(SelectableChannel channel, ByteBuffer bounce, SetUp setUp) throws IOException {
        try {
            channel.configureBlocking(false);
            setUp.run();
            return new NioSocket(channel, bounce);
        } catch (IOException e) {
            channel.close();
            throw e;
        }
    }

    @Override
    int port() {
        return ((ServerSocketChannel) channel).socket().getLocalPort();
    }

    @Override
    @Nullable
    RawSocket accept() throws IOException {
        SocketChannel stream = ((ServerSocketChannel) channel).accept();
        return stream == null
                ? null
                : wrap(stream, bounce, () -> stream.setOption(StandardSocketOptions.TCP_NODELAY, true));
    }

    @Override
    boolean finishConnect() throws IOException {
        return stream().finishConnect();
    }

    @Override
    int read(ByteBuffer into, int offset, int length) throws IOException {
        limitBounce(length);
        int count = stream().read(bounce);
        if (count > 0) {
            into.put(offset, bounce, 0, count);
        }
        return count;
    }

    @Override
    int write(ByteBuffer from, int offset, int length) throws IOException {
        limitBounce(length);
        return stream().write(bounce.put(0, from, offset, bounce.limit()));
    }

    @Override
    int write(GatherList pieces) throws IOException {
        limitBounce(pieces.bytes());
        pieces.copyTo(bounce);
        return stream().write(bounce);
    }

    private void limitBounce(int length) {
        bounce.clear().limit(Math.min(length, BOUNCE_BYTES));
    }

    private SocketChannel stream() {
        return (SocketChannel) channel;
    }

    /** The JDK itself keeps the descriptor until the selector has let go of it. */
    @Override
    void shutdown() throws IOException {
        channel.close();
    }

    private int operations(boolean writing) {
        if (channel instanceof SocketChannel stream) {
            int traffic = writing ? SelectionKey.OP_READ | SelectionKey.OP_WRITE : SelectionKey.OP_READ;
            return stream.isConnectionPending() ? SelectionKey.OP_CONNECT : traffic;
        }
        return SelectionKey.OP_ACCEPT;
    }

    @Override
    IoHandle selectorHandle(Runnable action) {
        return new SelectorHandle(channel, action);
    }

    @Override
    IoOps selectorInterest(boolean writing) {
        return NioIoOps.valueOf(operations(writing));
    }

    @Override
    void watch(IoEventLoop loop, boolean writing) {
        int wanted = operations(writing);
        if (registration == null) {
            registration = loop.register(this).syncUninterruptibly().getNow();
        }
        if (wanted != interest) {
            interest = wanted;
            registration.submit(NioIoOps.valueOf(wanted));
        }
    }

    @Override
    void unwatch() {
        if (registration != null && interest != 0) {
            interest = 0;
            registration.submit(NioIoOps.NONE);
        }
    }

    @Override
    void destroy() throws IOException {
        if (registration != null) {
            registration.cancel();
        }
        channel.close();
    }

    @Override
    public SelectableChannel selectableChannel() {
        return channel;
    }

    @Override
    public void handle(IoRegistration source, IoEvent event) {
        markReady();
    }

    /** The loop calls this when it finds the channel closed. */
    @Override
    public void close() {}

    private record SelectorHandle(SelectableChannel selectableChannel, Runnable action) implements NioIoHandle {
        @Override
        public void handle(IoRegistration source, IoEvent event) {
            action.run();
        }

        @Override
        public void close() {}
    }
}
