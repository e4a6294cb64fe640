package org.ofi4j.internal.bootstrap;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.internal.Checks;

/** One rank of a bootstrap: its connection to rank 0, and at rank 0 also the {@link BootstrapCoordinator}. */
public final class BootstrapMember {
    /** Rank 0 keeps the time, since it knows who is missing. If it is this much later, it is the one. */
    private static final Duration GRACE = Duration.ofSeconds(5);

    public final InetSocketAddress address;
    public final int rank;
    public final int size;

    private final BootstrapConnection connection;
    private final @Nullable BootstrapListener listener;
    private final AtomicBoolean inStep = new AtomicBoolean();
    private @Nullable FabricException failure;
    private volatile boolean closed;

    private BootstrapMember(InetSocketAddress address, int rank, int size) {
        this.rank = rank;
        this.size = size;
        listener = rank == 0 ? BootstrapListener.open(address, new BootstrapCoordinator(size)) : null;
        this.address = listener == null ? address : listener.address();
        connection = new BootstrapConnection(
                rank == 0 && address.getAddress().isAnyLocalAddress()
                        ? new InetSocketAddress(InetAddress.getLoopbackAddress(), this.address.getPort())
                        : this.address);
    }

    public static BootstrapMember join(InetSocketAddress address, int rank, int size, Duration timeout)
            throws InterruptedException {
        Checks.inRange("the number of parties", size, 1, BootstrapFrame.MAX_PARTIES);
        Checks.inRange("the rank", rank, 0, size - 1);
        long nanos = Checks.nanos(timeout) + (rank == 0 ? GRACE.toNanos() : 0);
        ByteBuffer request = BootstrapFrame.create(BootstrapFrame.Type.JOIN, 2 * Integer.BYTES)
                .putInt(rank)
                .putInt(size);
        BootstrapMember party = new BootstrapMember(address, rank, size);
        try {
            return party.connection.dial("rank 0", request, BootstrapFrame.Type.JOINED, joined -> party, nanos);
        } catch (InterruptedException | RuntimeException e) {
            party.close();
            throw e;
        }
    }

    /** Gives all ranks a value, and returns theirs. */
    public <T> List<T> step(BootstrapFrame.Type kind, byte[] own, Function<byte[], T> parser, Duration timeout)
            throws InterruptedException {
        Checks.inRange("the length of an exchanged value", own.length, 0, BootstrapFrame.MAX_VALUE_BYTES);
        long nanos = Checks.nanos(timeout);
        if (!inStep.compareAndSet(false, true)) {
            throw new IllegalStateException("another thread is in an exchange or a barrier of this Bootstrap");
        }
        try {
            if (closed) {
                throw Checks.closed("bootstrap");
            }
            if (failure != null) {
                throw new FabricException(failure.code(), "an earlier " + failure.getMessage(), failure);
            }
            return gather(kind, own, parser, nanos);
        } finally {
            inStep.set(false);
        }
    }

    private <T> List<T> gather(BootstrapFrame.Type kind, byte[] own, Function<byte[], T> parser, long nanos)
            throws InterruptedException {
        try {
            return connection.ask(
                    BootstrapFrame.create(kind, Long.BYTES + own.length)
                            .putLong(nanos)
                            .put(own),
                    BootstrapFrame.Type.VALUES,
                    size * (Integer.BYTES + BootstrapFrame.MAX_VALUE_BYTES),
                    all -> IntStream.range(0, size)
                            .mapToObj(each -> parser.apply(all.take(all.body.getInt())))
                            .toList(),
                    System.nanoTime() + nanos + GRACE.toNanos());
        } catch (FabricException e) {
            failure = e;
        } catch (IOException e) {
            failure = explain(e);
        }
        connection.close();
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        throw failure;
    }

    private FabricException explain(IOException e) {
        if (closed || Thread.currentThread().isInterrupted()) {
            return new FabricException(ErrorCode.ECANCELED, "step ended: this party was closed or interrupted", e);
        }
        String who = "step failed: rank 0, at " + BootstrapConnection.text(address) + ", ";
        return e instanceof SocketTimeoutException
                ? new FabricException(ErrorCode.ETIMEDOUT, who + "has stopped answering", e)
                : new FabricException(ErrorCode.ECONNRESET, who + "died or closed its Bootstrap", e);
    }

    public void close() {
        closed = true;
        connection.close();
        if (listener != null) {
            listener.close();
        }
    }

    @Override
    public String toString() {
        return "rank " + rank + " of " + size + " at " + BootstrapConnection.text(address);
    }
}
