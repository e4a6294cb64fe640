package org.ofi4j;

import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import org.ofi4j.internal.bootstrap.BootstrapFrame;
import org.ofi4j.internal.bootstrap.BootstrapMember;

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
    private final BootstrapMember member;

    private Bootstrap(BootstrapMember member) {
        this.member = member;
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
        return new Bootstrap(BootstrapMember.join(address, rank, size, timeout));
    }

    /** Where the parties meet, with the port that rank 0 was given if it asked for port 0. */
    public InetSocketAddress address() {
        return member.address;
    }

    /** This party's number. */
    public int rank() {
        return member.rank;
    }

    /** The number of parties. */
    public int size() {
        return member.size;
    }

    /** Gives an endpoint's address to all parties, and returns theirs by rank, its own included. */
    public List<Address> exchange(Address own, Duration timeout) throws InterruptedException {
        return member.step(BootstrapFrame.Type.ADDRESS, own.toBytes(), Address::fromBytes, timeout);
    }

    /** Gives a region's descriptor to all parties, and returns theirs by rank, its own included. */
    public List<RemoteRegion> exchange(RemoteRegion own, Duration timeout) throws InterruptedException {
        return member.step(BootstrapFrame.Type.REGION, own.toBytes(), RemoteRegion::fromBytes, timeout);
    }

    /** Gives up to 16 KiB to all parties, and returns theirs by rank, its own included. Their lengths may differ. */
    public List<byte[]> exchange(byte[] own, Duration timeout) throws InterruptedException {
        return member.step(BootstrapFrame.Type.BYTES, own, bytes -> bytes, timeout);
    }

    /** Returns once all parties have called it. It polls no completion queue meanwhile. */
    public void barrier(Duration timeout) throws InterruptedException {
        member.step(BootstrapFrame.Type.BARRIER, new byte[0], bytes -> bytes, timeout);
    }

    /** Leaves. A step that has returned here still succeeds for the others. It may be repeated. */
    @Override
    public void close() {
        member.close();
    }

    @Override
    public String toString() {
        return member.toString();
    }
}
