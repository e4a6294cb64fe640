package org.ofi4j.internal.bootstrap;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.io.EOFException;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetSocketAddress;
import java.net.ProtocolFamily;
import java.net.SocketTimeoutException;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.internal.Checks;
import org.ofi4j.internal.SystemThreads;

/** The calling side of the bootstrap wire: it sends a frame and blocks for the answer. */
final class BootstrapConnection {
    private static final Duration REDIAL_PAUSE = Duration.ofMillis(20);

    private final InetSocketAddress address;
    private volatile @Nullable SocketChannel channel;

    BootstrapConnection(InetSocketAddress address) {
        this.address = address;
    }

    /** An IPv6 socket on the address 0.0.0.0 would also take IPv6 callers. */
    static ProtocolFamily family(InetSocketAddress address) {
        if (address.isUnresolved()) {
            throw new IllegalArgumentException("the host name " + address.getHostString() + " does not resolve");
        }
        return address.getAddress() instanceof Inet4Address
                ? StandardProtocolFamily.INET
                : StandardProtocolFamily.INET6;
    }

    static String text(InetSocketAddress address) {
        return address.getHostString() + ":" + address.getPort();
    }

    /** Connects and makes the first request, again and again until {@code who} answers or the time is up. */
    <T> T dial(
            String who, ByteBuffer request, BootstrapFrame.Type answer, Function<BootstrapFrame, T> reader, long nanos)
            throws InterruptedException {
        Checks.inRange("the port of " + who, address.getPort(), 1, 65535);
        long deadlineNanos = System.nanoTime() + nanos;
        while (true) {
            try {
                connect(deadlineNanos);
                return ask(request, answer, 2 * BootstrapFrame.MAX_VALUE_BYTES, reader, deadlineNanos);
            } catch (IOException e) {
                close();
                SystemThreads.sleep(REDIAL_PAUSE);
                if (deadlineNanos - System.nanoTime() <= 0) {
                    throw new FabricException(
                            ErrorCode.ETIMEDOUT,
                            who + " did not answer at " + text(address) + " within " + NANOSECONDS.toMillis(nanos)
                                    + " ms (" + e.getMessage() + "): check that it runs and that TCP reaches that port",
                            e);
                }
            } catch (RuntimeException e) {
                close();
                throw e;
            }
        }
    }

    private void connect(long deadlineNanos) throws IOException {
        SocketChannel opened = SocketChannel.open(family(address));
        channel = opened;
        opened.setOption(StandardSocketOptions.TCP_NODELAY, true).setOption(StandardSocketOptions.SO_KEEPALIVE, true);
        opened.socket().connect(address, millisUntil(deadlineNanos));
        if (opened.getLocalAddress().equals(opened.getRemoteAddress())) {
            // TCP connects a socket to itself if the kernel picks the very port that nobody listens on yet.
            opened.setOption(StandardSocketOptions.SO_LINGER, 0);
            throw new IOException("nobody listens");
        }
    }

    /**
     * Sends a frame and reads the answer. An interrupt closes the connection and leaves the thread's flag set.
     *
     * @throws FabricException if the answer is a failure, or makes no sense
     */
    <T> T ask(
            ByteBuffer request,
            BootstrapFrame.Type answer,
            int maxBodyBytes,
            Function<BootstrapFrame, T> reader,
            long deadlineNanos)
            throws IOException {
        SocketChannel open = channel;
        if (open == null) {
            throw new EOFException("not connected");
        }
        open.write(request.clear());
        try {
            byte[] header = new byte[BootstrapFrame.HEADER_BYTES];
            fill(open, header, deadlineNanos);
            BootstrapFrame frame = BootstrapFrame.announcedBy(header, maxBodyBytes);
            fill(open, frame.body.array(), deadlineNanos);
            return reader.apply(frame.require(answer));
        } catch (IllegalArgumentException | BufferUnderflowException e) {
            throw stranger(address, e);
        }
    }

    /** The error for an answer that makes no sense. */
    static FabricException stranger(InetSocketAddress address, Throwable cause) {
        String why = cause instanceof BufferUnderflowException ? "a frame is cut short" : cause.getMessage();
        return new FabricException(
                ErrorCode.EREMOTEIO, "what listens at " + text(address) + " is not this ofi4j: " + why, cause);
    }

    private static void fill(SocketChannel from, byte[] bytes, long deadlineNanos) throws IOException {
        for (int at = 0; at < bytes.length; ) {
            from.socket().setSoTimeout(millisUntil(deadlineNanos));
            try {
                int count = from.socket().getInputStream().read(bytes, at, bytes.length - at);
                if (count < 0) {
                    throw new EOFException("it hung up");
                }
                at += count;
            } catch (SocketTimeoutException e) {
                if (deadlineNanos - System.nanoTime()
                        <= 0) { // Otherwise the limit was more than an int of milliseconds.
                    throw e;
                }
            }
        }
    }

    private static int millisUntil(long deadlineNanos) {
        return (int) Math.min(
                NANOSECONDS.toMillis(Math.max(deadlineNanos - System.nanoTime(), 0)) + 1, Integer.MAX_VALUE);
    }

    void close() {
        BootstrapListener.closeQuietly(channel);
    }
}
