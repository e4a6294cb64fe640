package org.ofi4j.bench.runner;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Address;
import org.ofi4j.RemoteRegion;

/**
 * Where the two sides of a benchmark swap values, beside the fabric that they measure. It is silent during a trial.
 * Both sides make their exchanges in the same order. Each gives up to 16 KiB, returns what the other side gave, and
 * fails if that side is a minute late.
 */
public abstract class ControlChannel implements AutoCloseable {
    /** Whether this is the side that measures and reports. The other follows. */
    public final boolean leads;

    ControlChannel(boolean leads) {
        this.leads = leads;
    }

    /** If untimed, it waits for as long as the other side lives. Meanwhile it polls, or without a poller sleeps. */
    abstract byte[] swap(byte[] own, boolean untimed, @Nullable Runnable poller) throws InterruptedException;

    /** Throws if the other side is known to have failed. */
    public abstract void checkAlive();

    @Override
    public abstract void close();

    public final byte[] exchange(byte[] own) throws InterruptedException {
        return swap(own, false, null);
    }

    public final String exchange(String own) throws InterruptedException {
        return new String(exchange(own.getBytes(UTF_8)), UTF_8);
    }

    public final Address exchange(Address own) throws InterruptedException {
        return Address.fromBytes(exchange(own.toBytes()));
    }

    public final RemoteRegion exchange(RemoteRegion own) throws InterruptedException {
        return RemoteRegion.fromBytes(exchange(own.toBytes()));
    }

    /** Without numbers, this is a barrier. */
    public final long[] exchange(long... own) throws InterruptedException {
        return swapNumbers(own, false, null);
    }

    /** Polls while it waits, since the other side's last operations may need that to end. */
    public final long[] exchangePolling(Runnable poller, long... own) throws InterruptedException {
        return swapNumbers(own, false, poller);
    }

    /** Sleeps for as long as the other side lives. */
    public final long[] exchangeUntimed(long... own) throws InterruptedException {
        return swapNumbers(own, true, null);
    }

    private long[] swapNumbers(long[] own, boolean untimed, @Nullable Runnable poller) throws InterruptedException {
        ByteBuffer bytes = ByteBuffer.allocate(own.length * Long.BYTES);
        bytes.asLongBuffer().put(own);
        byte[] answer = swap(bytes.array(), untimed, poller);
        long[] theirs = new long[answer.length / Long.BYTES];
        ByteBuffer.wrap(answer).asLongBuffer().get(theirs);
        return theirs;
    }
}
