package org.ofi4j.emulation.link.net;

import io.netty.channel.IoHandlerFactory;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.uring.IoUring;
import io.netty.channel.uring.IoUringIoHandler;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The way in which the device thread waits for sockets. */
public enum IoBackend {
    IO_URING,
    EPOLL,
    NIO;

    /** The fastest that works here. */
    public static IoBackend best() {
        return IO_URING.whyUnavailable() == null ? IO_URING : EPOLL.whyUnavailable() == null ? EPOLL : NIO;
    }

    /** Why it does not work here, or null if it does. */
    public @Nullable Throwable whyUnavailable() {
        return switch (this) {
            case IO_URING -> IoUring.unavailabilityCause();
            case EPOLL -> Epoll.unavailabilityCause();
            case NIO -> null;
        };
    }

    IoHandlerFactory handlers() {
        return switch (this) {
            case IO_URING -> IoUringIoHandler.newFactory(256);
            case EPOLL -> EpollIoHandler.newFactory();
            case NIO -> NioIoHandler.newFactory();
        };
    }

    RawSocket listen(InetAddress address) throws IOException {
        return this == NIO ? NioSocket.listen(address) : NativeSocket.listen(this, address);
    }

    RawSocket dial(RawSocket listener, InetSocketAddress address) throws IOException {
        return listener instanceof NioSocket own ? own.dial(address) : NativeSocket.dial(this, address);
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
