package org.ofi4j.streams;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.InetSocketAddress;
import java.net.SocketTimeoutException;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.ofi4j.Acceptor;
import org.ofi4j.Acceptor.Greeting;
import org.ofi4j.Acceptor.Introduction;
import org.ofi4j.FabricException;
import org.ofi4j.streams.internal.Failures;
import org.ofi4j.streams.internal.Stream;

/**
 * A TCP port at which streams are opened. As with a server socket, a client connects and can write before its stream is
 * accepted. Beyond 4096 such streams, clients are refused.
 *
 * <p>Threads: any.
 */
public final class StreamListener implements AutoCloseable {
    private static final int BACKLOG = 4096;

    private final StreamEndpoint endpoint;
    /** An empty element tells those who wait of the close. */
    private final BlockingQueue<Optional<StreamChannel>> backlog = new LinkedBlockingQueue<>();

    private final Acceptor acceptor;
    private boolean closed;

    private StreamListener(StreamEndpoint endpoint, InetSocketAddress address) {
        this.endpoint = endpoint;
        acceptor = Acceptor.listenAsync(address, this::admit);
    }

    static StreamListener open(StreamEndpoint endpoint, InetSocketAddress address) throws IOException {
        StreamListener listener;
        try {
            listener = new StreamListener(endpoint, requireNonNull(address, "address"));
        } catch (FabricException e) {
            throw Failures.ofIntroduction(e);
        }
        endpoint.listeners.add(listener);
        if (!endpoint.multiplexer.isOpen()) {
            listener.close();
            throw new ClosedChannelException();
        }
        return listener;
    }

    private synchronized CompletableFuture<Greeting> admit(Introduction client) {
        if (closed || backlog.size() >= BACKLOG) {
            throw new IllegalStateException(closed ? "it has closed" : BACKLOG + " streams wait to be accepted");
        }
        try {
            Stream stream = endpoint.newStream();
            backlog.add(Optional.of(new StreamChannel(stream, client)));
            return CompletableFuture.completedFuture(stream.greeting());
        } catch (IOException e) {
            return CompletableFuture.failedFuture(e);
        }
    }

    /** Where it listens, with the port that it was given if it asked for port 0. */
    public InetSocketAddress address() {
        return acceptor.address();
    }

    /** Waits for the next stream. */
    public StreamChannel accept() throws IOException {
        return accept(Duration.ofSeconds(-1));
    }

    /**
     * Waits for the next stream. A negative timeout never ends.
     *
     * @throws SocketTimeoutException if the time is up
     * @throws ClosedChannelException if the listener is closed
     */
    public StreamChannel accept(Duration timeout) throws IOException {
        try {
            Optional<StreamChannel> next = backlog.poll(StreamChannel.nanos(timeout), TimeUnit.NANOSECONDS);
            if (next == null) {
                throw new SocketTimeoutException("no stream came within " + timeout.toMillis() + " ms");
            }
            if (next.isEmpty()) {
                backlog.add(next);
                throw new ClosedChannelException();
            }
            return next.get();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("interrupted while waiting for a stream");
        }
    }

    /** Stops listening, and resets the streams that were not accepted. It may be repeated. */
    @Override
    public void close() {
        synchronized (this) {
            closed = true;
            for (Optional<StreamChannel> next = backlog.poll(); next != null; next = backlog.poll()) {
                next.ifPresent(StreamChannel::reset);
            }
            backlog.add(Optional.empty());
        }
        acceptor.close();
        endpoint.listeners.remove(this);
    }
}
