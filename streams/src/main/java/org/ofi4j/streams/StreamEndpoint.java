package org.ofi4j.streams;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.InetSocketAddress;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.ofi4j.Acceptor;
import org.ofi4j.Acceptor.Introduction;
import org.ofi4j.Domain;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.Feature;
import org.ofi4j.streams.internal.Buffering;
import org.ofi4j.streams.internal.Failures;
import org.ofi4j.streams.internal.Multiplexer;
import org.ofi4j.streams.internal.Stream;

/**
 * One endpoint of a domain, which any number of streams share, and a thread that drives it. A stream is addressed by a
 * host and a TCP port. That connection carries only the introduction, and the bytes go over the fabric.
 *
 * <p>Threads: any.
 */
public final class StreamEndpoint implements AutoCloseable {
    /** An answer often comes sooner than a sleeping thread can be woken. */
    private static final long SPIN_NANOS = TimeUnit.MICROSECONDS.toNanos(50);

    private static final long SLEEP_NANOS = TimeUnit.HOURS.toNanos(1);

    final Multiplexer multiplexer;
    final Set<StreamListener> listeners = ConcurrentHashMap.newKeySet();

    private final Buffering buffering;
    private final Duration linger;

    private StreamEndpoint(Domain domain, StreamOptions options) {
        multiplexer = new Multiplexer(domain, options.maxStreams, options.ringBudgetBytes);
        buffering = options.buffering;
        linger = options.linger;
    }

    /** Opens one on a domain, which it does not own. Closing the domain fails its streams. */
    public static StreamEndpoint open(Domain domain) {
        return open(domain, new StreamOptions());
    }

    /** Like {@link #open(Domain)}, with options. */
    @SuppressWarnings("FutureReturnValueIgnored") // The task reports its own failures.
    public static StreamEndpoint open(Domain domain, StreamOptions options) {
        if (domain.capabilities().has(Feature.SIMULATED)) {
            throw new IllegalArgumentException(
                    "streams use real sockets and threads, so they cannot run on " + domain + ": use a java: target");
        }
        StreamEndpoint endpoint = new StreamEndpoint(domain, options);
        domain.scheduler().spawn("streams", Executors.callable(endpoint::drive));
        return endpoint;
    }

    @SuppressWarnings("ThreadPriorityCheck") // The reader that it has just woken may need this very core.
    private void drive() {
        try {
            while (multiplexer.isOpen()) {
                long untilNanos = multiplexer.await(SLEEP_NANOS) ? System.nanoTime() + SPIN_NANOS : System.nanoTime();
                while (System.nanoTime() - untilNanos < 0) {
                    Thread.yield();
                    untilNanos = multiplexer.poll() ? System.nanoTime() + SPIN_NANOS : untilNanos;
                }
            }
        } catch (InterruptedException | RuntimeException | Error e) {
            System.getLogger("org.ofi4j").log(System.Logger.Level.ERROR, "the thread of some streams failed", e);
        } finally {
            multiplexer.close();
            listeners.forEach(StreamListener::close);
        }
    }

    /**
     * Listens on a TCP address, whose port may be 0.
     *
     * @throws java.net.BindException if it cannot listen there
     */
    public StreamListener listen(InetSocketAddress address) throws IOException {
        return StreamListener.open(this, address);
    }

    /**
     * Opens a stream to a listener, and returns once the fabric has carried a first message. A negative timeout ends
     * only when the network gives up.
     *
     * @throws java.net.ConnectException at once if nobody listens, or if the listener refuses or is a stranger
     * @throws SocketTimeoutException if the time is up
     */
    public StreamChannel connect(InetSocketAddress server, Duration timeout) throws IOException {
        long startNanos = System.nanoTime();
        Stream stream = newStream();
        boolean connected = false;
        try {
            Introduction answer = await(Acceptor.introduceAsync(server, null, stream.greeting(), timeout));
            StreamChannel channel = new StreamChannel(stream, answer);
            channel.awaitEstablished(startNanos, timeout);
            connected = true;
            return channel;
        } finally {
            if (!connected) {
                stream.reset();
            }
        }
    }

    private static Introduction await(CompletableFuture<Introduction> answer) throws IOException {
        try {
            return answer.get();
        } catch (InterruptedException e) {
            answer.cancel(false);
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("interrupted while connecting");
        } catch (ExecutionException e) {
            if (e.getCause() instanceof FabricException cause && cause.code() == ErrorCode.ETIMEDOUT) {
                throw new SocketTimeoutException(cause.getMessage());
            }
            throw Failures.ofIntroduction(e.getCause() != null ? e.getCause() : e);
        }
    }

    Stream newStream() throws IOException {
        return multiplexer.open(buffering, buffering);
    }

    /**
     * Closes its listeners and streams, and waits for up to {@link StreamOptions#linger} until what was written has
     * been delivered. Bytes that are left when the process ends are lost, so call this first. It may be repeated.
     */
    @Override
    public void close() {
        listeners.forEach(StreamListener::close);
        multiplexer.shutdown(linger);
    }
}
