package org.ofi4j.internal.messenger;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.Feature;
import org.ofi4j.OperationKind;
import org.ofi4j.internal.core.DomainCore;
import org.ofi4j.internal.core.RegionCore;
import org.ofi4j.spi.Memory;

/**
 * Gives a messenger's transfers their registered memory: a block of its pool to copy through, or the caller's own
 * buffer. No transfer waits for another's block, since that one may wait for a peer. The endpoint's lock guards it.
 */
@SuppressWarnings("ReferenceEquality") // A buffer's equals compares its bytes.
final class TransferMemory {
    /** From here on a copy costs more than a registration. The manual promises this number. */
    static final int MIN_IN_PLACE_BYTES = 64 * 1024;

    /** The defaults of libfabric's FI_EFA_INTER_MIN_READ_MESSAGE_SIZE and FI_EFA_INTER_MIN_READ_WRITE_SIZE. */
    private static final int MIN_FETCHED_SEND_BYTES = 1 << 20;

    private static final int MIN_FETCHED_WRITE_BYTES = 64 * 1024;

    private static final int MIN_BLOCK_BYTES = 1024;

    private final DomainCore domain;
    private final long poolBytes;
    /** EFA's protocol has the peer fetch a long message, or a long write that it emulates, by the region's key. */
    private final boolean showsKeys;

    private final Consumer<Runnable> due;
    /** For each size of a block, by its logarithm, those that no transfer has. */
    private final List<ArrayDeque<RegionCore>> idle =
            Stream.generate(ArrayDeque<RegionCore>::new).limit(Long.SIZE).toList();

    private final List<Hold> holds = new ArrayList<>();
    private final List<Waiter> waiters = new ArrayList<>();
    private long idleBytes;

    /** A caller's buffer that the target may still touch, although the transfer's future is done. */
    private record Hold(ByteBuffer buffer, RegionCore region, boolean fills) {}

    private record Waiter(ByteBuffer buffer, CompletableFuture<Void> released) {}

    TransferMemory(DomainCore domain, long poolBytes, Consumer<Runnable> due) {
        this.domain = domain;
        this.poolBytes = poolBytes;
        this.due = due;
        showsKeys = domain.capabilities.has(Feature.EFA) && domain.capabilities.has(Feature.UNEXPECTED_MESSAGES);
    }

    /** Gives a transfer a region of a size: its own bytes, or a block with a copy of those that it transmits. */
    void provide(Transfer<?> transfer, int size) {
        if (transfer.lent != null) {
            transfer.region = transfer.lent;
            transfer.inPlace = true;
        } else if (size >= MIN_IN_PLACE_BYTES && transfer.lengthBytes == size && transfer.buffer.isDirect()) {
            for (Hold hold : holds) {
                if (hold.buffer == transfer.buffer && (hold.fills || transfer.fills()) && !hold.region.isReleased()) {
                    throw transfer.error(
                            ErrorCode.EBUSY,
                            "has a buffer that an ended transfer still uses: await whenReleased",
                            null);
                }
            }
            transfer.region = domain.registerBorrowed(Memory.of(transfer.view()));
            transfer.inPlace = true;
        } else if (size > 0) {
            transfer.region = block(size);
            if (!transfer.fills()) {
                transfer.copy(size);
                boolean sends = transfer.kind == OperationKind.SEND;
                if (showsKeys && size >= (sends ? MIN_FETCHED_SEND_BYTES : MIN_FETCHED_WRITE_BYTES)) {
                    giveOwnKey(transfer, transfer.region);
                }
            }
        }
    }

    /** The block's own key would show the peer the bytes of earlier transfers, and those of later ones. */
    private void giveOwnKey(Transfer<?> transfer, RegionCore block) {
        try {
            transfer.region = block.registerPart(domain, 0, transfer.lengthBytes);
            transfer.block = block;
        } catch (FabricException e) {
            recycle(transfer);
            throw e;
        }
    }

    /** Ends the key that a peer has seen. While that stays valid, its block must serve no other transfer. */
    private static void takeBackKey(Transfer<?> transfer) {
        RegionCore shown = transfer.region;
        RegionCore block = transfer.block;
        if (shown != null && block != null) {
            shown.close();
            if (!shown.isReleased()) {
                block.close();
            }
            transfer.region = block.isOpen() ? block : null;
            transfer.block = null;
        }
    }

    /** A block of at least this size, and less than twice it if it is above the smallest. */
    RegionCore block(int length) {
        long size = Long.highestOneBit(Math.max(length, MIN_BLOCK_BYTES) * 2L - 1);
        if (size > poolBytes) {
            return make(length);
        }
        RegionCore block = idle.get(Long.numberOfTrailingZeros(size)).pollLast();
        idleBytes -= block == null ? 0 : size;
        return block == null ? make(size) : block;
    }

    /** Blocks come and go, so they take ordinary memory: a provider's own kind may be scarce, and slow to make. */
    private RegionCore make(long size) {
        return size <= Memory.STRIDE ? domain.register(Memory.allocate(size), null) : domain.allocate(size);
    }

    /** Closes idle blocks, the largest first. */
    private void shrinkTo(long maxBytes) {
        for (int power = idle.size() - 1; idleBytes > maxBytes; power--) {
            for (; idleBytes > maxBytes && !idle.get(power).isEmpty(); idleBytes -= 1L << power) {
                idle.get(power).removeLast().close();
            }
        }
    }

    /** Takes back the region of a transfer that nothing uses any more. */
    void recycle(Transfer<?> transfer) {
        takeBackKey(transfer);
        RegionCore region = transfer.region;
        if (region == null
                || transfer.inPlace
                || region.sizeBytes > poolBytes
                || Long.bitCount(region.sizeBytes) != 1) {
            abort(transfer);
            return;
        }
        transfer.region = null;
        shrinkTo(poolBytes - region.sizeBytes);
        idle.get(Long.numberOfTrailingZeros(region.sizeBytes)).addLast(region);
        idleBytes += region.sizeBytes;
    }

    /** Closes the region of a transfer that may be under way, which stops it if the target can. */
    void abort(Transfer<?> transfer) {
        takeBackKey(transfer);
        RegionCore region = transfer.region;
        transfer.region = null;
        if (region != null && region != transfer.lent) {
            region.close();
            if (transfer.inPlace && !region.isReleased()) {
                holds.add(new Hold(transfer.buffer, region, transfer.fills()));
            }
        }
    }

    void whenReleased(ByteBuffer buffer, CompletableFuture<Void> released) {
        if (isHeld(buffer)) {
            waiters.removeIf(waiter -> waiter.released.isDone());
            waiters.add(new Waiter(buffer, released));
        } else {
            released.complete(null);
        }
    }

    boolean hasWaiters() {
        return !waiters.isEmpty();
    }

    private boolean isHeld(ByteBuffer buffer) {
        return holds.stream().anyMatch(hold -> hold.buffer == buffer && !hold.region.isReleased());
    }

    /** Tells those who wait of the buffers that have been released. */
    void reportReleases() {
        if (!holds.isEmpty() && holds.removeIf(hold -> hold.region.isReleased())) {
            waiters.removeIf(waiter -> {
                boolean free = !isHeld(waiter.buffer);
                if (free) {
                    due.accept(() -> waiter.released.complete(null));
                }
                return free;
            });
        }
    }

    /** Empties the pool, after the endpoint's close. */
    void close() {
        shrinkTo(0);
        reportReleases();
    }
}
