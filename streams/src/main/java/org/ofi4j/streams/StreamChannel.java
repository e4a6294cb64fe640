package org.ofi4j.streams;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.nio.channels.ClosedByInterruptException;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import org.ofi4j.Acceptor.Introduction;
import org.ofi4j.Region;
import org.ofi4j.streams.internal.Copier;
import org.ofi4j.streams.internal.Stream;

/**
 * One end of an ordered, reliable stream of bytes, which behaves like a blocking socket. Each byte arrives once and in
 * order, or the stream fails with a {@link java.net.SocketException} that names the cause.
 *
 * <p>Threads: any. One reads and one writes at a time, and the others wait. Interrupting a thread that waits here
 * closes the stream.
 */
public final class StreamChannel implements ByteChannel {
    private static final long ENDLESS_NANOS = Long.MAX_VALUE;

    private final Stream stream;
    private final InetSocketAddress localAddress;
    private final InetSocketAddress remoteAddress;
    private final Direction reading = new Direction();
    private final Direction writing = new Direction();
    private volatile long readTimeoutNanos = ENDLESS_NANOS;

    /** The lock that gives one thread its turn at a direction, and what wakes that thread. */
    private final class Direction {
        final ReentrantLock turn = new ReentrantLock();
        private final Semaphore news = new Semaphore(0);

        void wake() {
            if (news.availablePermits() == 0) {
                news.release();
            }
        }

        void await(long startNanos, long timeoutNanos, String what) throws IOException {
            try {
                if (!news.tryAcquire(timeoutNanos - (System.nanoTime() - startNanos), TimeUnit.NANOSECONDS)) {
                    throw new SocketTimeoutException(what + " within " + timeoutNanos / 1_000_000 + " ms");
                }
            } catch (InterruptedException e) {
                close();
                Thread.currentThread().interrupt();
                throw new ClosedByInterruptException();
            }
        }

        void await() throws IOException {
            await(System.nanoTime(), ENDLESS_NANOS, "nothing happened");
        }
    }

    StreamChannel(Stream stream, Introduction other) throws IOException {
        this.stream = stream;
        localAddress = other.localAddress();
        remoteAddress = other.remoteAddress();
        stream.listen(this::wake);
        stream.connect(other.greeting());
    }

    static long nanos(Duration timeout) {
        return timeout.isNegative() ? ENDLESS_NANOS : TimeUnit.NANOSECONDS.convert(timeout);
    }

    private void wake() {
        reading.wake();
        writing.wake();
    }

    void awaitEstablished(long startNanos, Duration timeout) throws IOException {
        while (!stream.isEstablished()) {
            reading.await(startNanos, nanos(timeout), "the server answered by TCP, but not over the fabric");
        }
    }

    /**
     * Waits for at least one byte, unless the buffer is full, and returns how many it read, or -1 at their end.
     *
     * @throws SocketTimeoutException after the {@link #readTimeout}; the stream stays usable
     */
    @Override
    public int read(ByteBuffer into) throws IOException {
        if (into.isReadOnly()) {
            throw new IllegalArgumentException("a read-only buffer cannot be filled");
        }
        long startNanos = System.nanoTime();
        reading.turn.lock();
        try {
            int length = stream.read(Copier.into(into), into.remaining());
            while (length == 0 && into.hasRemaining()) {
                reading.await(startNanos, readTimeoutNanos, "nothing came");
                length = stream.read(Copier.into(into), into.remaining());
            }
            return length;
        } finally {
            reading.turn.unlock();
        }
    }

    /** Writes all that remains of a buffer, which is then the caller's again. It waits while the peer does not read. */
    @Override
    public int write(ByteBuffer from) throws IOException {
        int length = from.remaining();
        writing.turn.lock();
        try {
            Copier source = Copier.from(from);
            long leftBytes = length - stream.write(source, length);
            while (leftBytes > 0) {
                writing.await();
                leftBytes -= stream.write(source, leftBytes);
            }
            from.position(from.limit());
            return length;
        } finally {
            writing.turn.unlock();
        }
    }

    /**
     * Writes some bytes of a region of the endpoint's domain. Long runs go by RDMA from where they are, without a copy.
     * After an exception, reuse the bytes only once the region {@linkplain Region#isReleased() is released}.
     */
    public void write(Region from, long offset, int length) throws IOException {
        writing.turn.lock();
        try {
            while (!stream.tryWrite(from, offset, length)) {
                writing.await();
            }
            while (!stream.isFlushed()) {
                writing.await();
            }
        } catch (ClosedByInterruptException e) {
            stream.reset(); // An orderly close would go on reading the region.
            throw e;
        } finally {
            writing.turn.unlock();
        }
    }

    /** Its bytes as a stream, whose close closes this channel. */
    public InputStream inputStream() {
        return new InputStream() {
            @Override
            public int read() throws IOException {
                byte[] one = new byte[1];
                return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
            }

            @Override
            public int read(byte[] into, int offset, int length) throws IOException {
                ByteBuffer buffer = ByteBuffer.wrap(into, offset, length);
                return length == 0 ? 0 : StreamChannel.this.read(buffer);
            }

            @Override
            public int available() {
                return stream.available();
            }

            @Override
            public void close() {
                StreamChannel.this.close();
            }
        };
    }

    /** An unbuffered stream that writes to it, and whose close closes this channel. */
    public OutputStream outputStream() {
        return new OutputStream() {
            @Override
            public void write(int value) throws IOException {
                write(new byte[] {(byte) value}, 0, 1);
            }

            @Override
            public void write(byte[] from, int offset, int length) throws IOException {
                StreamChannel.this.write(ByteBuffer.wrap(from, offset, length));
            }

            @Override
            public void close() {
                StreamChannel.this.close();
            }
        };
    }

    /** Sets how long later reads wait. A negative timeout, which is the default, never ends. */
    public StreamChannel readTimeout(Duration timeout) {
        readTimeoutNanos = nanos(timeout);
        return this;
    }

    /** This side's address in the introduction. */
    public InetSocketAddress localAddress() {
        return localAddress;
    }

    /** The other side's address in the introduction. A client's port may serve another stream later. */
    public InetSocketAddress remoteAddress() {
        return remoteAddress;
    }

    /** Ends the peer's input after the bytes that have been written. This side can still read. */
    public void shutdownOutput() {
        stream.shutdownOutput();
        wake();
    }

    /** Drops the bytes that wait and all later ones, and makes reads return -1. */
    public void shutdownInput() {
        stream.shutdownInput();
        wake();
    }

    @Override
    public boolean isOpen() {
        return !stream.isClosed();
    }

    /** Closes it without waiting. The endpoint goes on delivering what has been written. It may be repeated. */
    @Override
    public void close() {
        stream.close();
        wake();
    }

    /** Closes it, drops what has not been sent, and makes the peer's end fail with "Connection reset". */
    public void reset() {
        stream.reset();
        wake();
    }

    @Override
    public String toString() {
        return "stream from " + localAddress + " to " + remoteAddress;
    }
}
