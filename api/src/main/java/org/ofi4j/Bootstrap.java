package org.ofi4j;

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

/**
 * Lets a fixed number of parties meet over TCP, and tell each other what they need before they can use a fabric. For a
 * server whose clients come and go, see {@link Acceptor}.
 *
 * <p>All parties make the same exchanges and barriers in the same order. When such a step fails, it fails for all of
 * them, and so does each later one, with a {@link FabricException} that names the ranks at fault: ETIMEDOUT if they are
 * missing, ECONNRESET if they died or closed, and EINVAL if they made another call. A negative timeout never ends.
 *
 * <p>Threads: one step at a time, on any thread. {@link #close()} may come from another, and ends a step that waits.
 */
public final class Bootstrap implements AutoCloseable {
    /** Rank 0 keeps the time, since it knows who is missing. If it is this much later, it is the one. */
    private static final Duration GRACE = Duration.ofSeconds(5);

    private final InetSocketAddress address;
    private final int rank;
    private final int size;
    private final BootstrapConnection connection;
    private final @Nullable BootstrapListener listener;
    private final AtomicBoolean inStep = new AtomicBoolean();
    private @Nullable FabricException failure;
    private volatile boolean closed;

    private Bootstrap(InetSocketAddress address, int rank, int size) {
        this.rank = rank;
        this.size = size;
        listener = rank == 0 ? BootstrapListener.open(address, new Meeting(size)) : null;
        this.address = listener == null ? address : listener.address();
        connection = new BootstrapConnection(
                rank == 0 && address.getAddress().isAnyLocalAddress()
                        ? new InetSocketAddress(InetAddress.getLoopbackAddress(), this.address.getPort())
                        : this.address);
    }

    /**
     * Joins as one of {@code size} parties, at most 4096. Rank 0 listens on the address, whose port may be 0, and
     * returns without waiting for anyone. Each other rank calls that address until rank 0 answers, so they may start in
     * any order.
     *
     * @param rank from 0 to {@code size - 1}, and another for each party
     * @throws FabricException with EADDRNOTAVAIL if rank 0 cannot listen, ETIMEDOUT if it does not answer, or EINVAL if
     *     the rank is taken or the parties disagree on the size
     */
    public static Bootstrap join(InetSocketAddress address, int rank, int size, Duration timeout)
            throws InterruptedException {
        Checks.inRange("the number of parties", size, 1, BootstrapFrame.MOST_PARTIES);
        Checks.inRange("the rank", rank, 0, size - 1);
        long nanos = Checks.nanos(timeout) + (rank == 0 ? GRACE.toNanos() : 0);
        ByteBuffer request = BootstrapFrame.create(BootstrapFrame.Type.JOIN, 2 * Integer.BYTES)
                .putInt(rank)
                .putInt(size);
        Bootstrap party = new Bootstrap(address, rank, size);
        try {
            return party.connection.dial("rank 0", request, BootstrapFrame.Type.JOINED, joined -> party, nanos);
        } catch (InterruptedException | RuntimeException e) {
            party.close();
            throw e;
        }
    }

    /** Where the parties meet, with the port that rank 0 was given if it asked for port 0. */
    public InetSocketAddress address() {
        return address;
    }

    /** This party's number. */
    public int rank() {
        return rank;
    }

    /** The number of parties. */
    public int size() {
        return size;
    }

    /** Gives an endpoint's address to all parties, and returns theirs by rank, its own included. */
    public List<Address> exchange(Address own, Duration timeout) throws InterruptedException {
        return step(BootstrapFrame.Type.ADDRESS, own.toBytes(), Address::fromBytes, timeout);
    }

    /** Gives a region's descriptor to all parties, and returns theirs by rank, its own included. */
    public List<RemoteRegion> exchange(RemoteRegion own, Duration timeout) throws InterruptedException {
        return step(BootstrapFrame.Type.REGION, own.toBytes(), RemoteRegion::fromBytes, timeout);
    }

    /** Gives up to 16 KiB to all parties, and returns theirs by rank, its own included. Their lengths may differ. */
    public List<byte[]> exchange(byte[] own, Duration timeout) throws InterruptedException {
        Checks.inRange("the length of an exchanged value", own.length, 0, BootstrapFrame.LONGEST_VALUE);
        return step(BootstrapFrame.Type.BYTES, own, bytes -> bytes, timeout);
    }

    /** Returns once all parties have called it. It polls no completion queue meanwhile. */
    public void barrier(Duration timeout) throws InterruptedException {
        step(BootstrapFrame.Type.BARRIER, new byte[0], bytes -> bytes, timeout);
    }

    private <T> List<T> step(BootstrapFrame.Type kind, byte[] own, Function<byte[], T> parser, Duration timeout)
            throws InterruptedException {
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
                    size * (Integer.BYTES + BootstrapFrame.LONGEST_VALUE),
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

    /** Leaves. A step that has returned here still succeeds for the others. It may be repeated. */
    @Override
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
