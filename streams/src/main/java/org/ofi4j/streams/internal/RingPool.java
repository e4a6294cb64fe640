package org.ofi4j.streams.internal;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Access;
import org.ofi4j.Domain;
import org.ofi4j.FabricException;
import org.ofi4j.Feature;
import org.ofi4j.Region;

/** The memory of an endpoint's rings: heap buffers by size, and registered blocks within a budget. */
final class RingPool extends Timers.Entry {
    private static final int IDLE_HEAP_BYTES_OF_A_SIZE = 512 << 10;
    private static final long IDLE_NANOS = TimeUnit.SECONDS.toNanos(10);
    private static final byte[] ZEROS = new byte[Buffering.MIN_BYTES];

    /** One ring's use of a block, under a key of its own, so that no earlier peer or transfer reaches the next user. */
    record Lease(Region block, Region region, ByteBuffer bytes) {}

    private final Domain domain;
    private final Timers timers;
    private final List<ArrayDeque<ByteBuffer>> idleHeap =
            Stream.generate(ArrayDeque<ByteBuffer>::new).limit(Integer.SIZE).toList();
    private final ArrayDeque<Region> idleBlocks = new ArrayDeque<>();
    private long freeBudgetBytes;
    private long idleUntilNanos;

    RingPool(Domain domain, Timers timers, long budgetBytes) {
        this.domain = domain;
        this.timers = timers;
        // A write that the protocol emulates would show the peer the sender's key.
        boolean writes =
                domain.capabilities().has(Feature.RMA) && domain.capabilities().has(Feature.DEVICE_WRITE);
        freeBudgetBytes = writes ? budgetBytes : 0;
    }

    ByteBuffer takeHeap(int atLeastBytes) {
        int size = Buffering.roundUp(atLeastBytes);
        ByteBuffer idle = idleHeap.get(Integer.numberOfTrailingZeros(size)).pollLast();
        return idle != null ? idle : ByteBuffer.allocate(size);
    }

    void giveBack(ByteBuffer heap) {
        ArrayDeque<ByteBuffer> idle = idleHeap.get(Integer.numberOfTrailingZeros(heap.capacity()));
        if (idle.size() < IDLE_HEAP_BYTES_OF_A_SIZE / heap.capacity()) {
            idle.addLast(heap);
        }
    }

    /** Returns null if the budget or the device has no room. The stream then goes on with frames. */
    @Nullable
    Lease tryLease(int sizeBytes, boolean forPeer) {
        if (sizeBytes > freeBudgetBytes) {
            return null;
        }
        Region block = null;
        try {
            block = takeBlock(sizeBytes);
            ByteBuffer bytes = block.view(0, sizeBytes);
            for (int at = 0; forPeer && at < sizeBytes; at += ZEROS.length) {
                bytes.put(at, ZEROS);
            }
            Access[] rights = forPeer ? new Access[] {Access.REMOTE_WRITE} : new Access[0];
            Lease lease = new Lease(block, domain.register(block, 0, sizeBytes, rights), bytes);
            freeBudgetBytes -= sizeBytes;
            return lease;
        } catch (FabricException | IllegalStateException e) { // The next poll notices a domain that has closed.
            if (block != null) {
                block.close();
            }
            return null;
        }
    }

    private Region takeBlock(int sizeBytes) {
        while (!idleBlocks.isEmpty()) {
            Region block = idleBlocks.removeLast();
            if (block.size() == sizeBytes) {
                return block;
            }
            block.close();
        }
        return domain.allocate(sizeBytes);
    }

    void giveBack(Lease lease) {
        lease.region.close();
        freeBudgetBytes += lease.bytes.capacity();
        if (lease.region.isReleased() && timers.isRunning()) {
            idleBlocks.addLast(lease.block);
            idleUntilNanos = timers.arm(this, IDLE_NANOS);
        } else {
            lease.block.close();
        }
    }

    @Override
    long onTimer(long nowNanos) {
        if (nowNanos < idleUntilNanos) {
            return idleUntilNanos;
        }
        closeIdleBlocks();
        return Timers.NEVER;
    }

    void closeIdleBlocks() {
        idleBlocks.forEach(Region::close);
        idleBlocks.clear();
    }
}
