package org.ofi4j.emulation.link.net;

import io.netty.channel.DefaultSelectStrategyFactory;
import io.netty.channel.IoHandler;
import io.netty.channel.IoHandlerContext;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.nio.NioIoHandler;
import io.netty.util.concurrent.ThreadAwareExecutor;

/**
 * Tells a thread that polls which of many sockets are ready, in one system call that never blocks. The device thread's
 * event loop cannot do that, because it belongs to its thread. Whoever holds the link's lock may use this.
 */
final class SocketSelector implements ThreadAwareExecutor, IoHandlerContext {
    /** The most sockets that epoll reports at once. It reports the others next time. */
    private static final int MAX_EVENTS = 256;

    final IoHandler handler;

    /** It throws an unchecked exception if descriptors are used up. */
    SocketSelector(IoBackend io) {
        handler = (io == IoBackend.NIO
                        ? NioIoHandler.newFactory()
                        : EpollIoHandler.newFactory(MAX_EVENTS, DefaultSelectStrategyFactory.INSTANCE))
                .newHandler(this);
        handler.initialize();
    }

    /** Runs the action of each socket that is ready: see {@link RawSocket#select}. */
    void selectNow() {
        handler.run(this);
    }

    void close() {
        handler.destroy();
    }

    @Override
    public boolean isExecutorThread(Thread thread) {
        return true;
    }

    @Override
    public void execute(Runnable task) {
        task.run();
    }

    @Override
    public boolean canBlock() {
        return false;
    }

    @Override
    public long delayNanos(long now) {
        return 0;
    }

    @Override
    public long deadlineNanos() {
        return -1;
    }
}
