package org.ofi4j.spark.transport;

import java.lang.System.Logger.Level;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.ofi4j.FabricException;
import org.ofi4j.Region;

/**
 * Registered buffers of one size, which are made when first needed, up to a limit. Each is a region of its own, so that
 * one can be taken from a failed operation or a silent peer without harm to the others.
 *
 * <p>Threads: the transport's; the sizes may be read by any.
 */
final class BufferPool {
    /** So many are made at the start, and so many are never lent. */
    static final int MIN_BUFFERS = 2;

    /** A region, and a view of all of it. */
    record Buffer(Region region, ByteBuffer bytes) {}

    private final Supplier<Region> factory;
    private final int bufferBytes;
    private final Mailbox mailbox;
    /** A stack, since the last one used is the likeliest to be in a cache. */
    private final Deque<Buffer> free = new ArrayDeque<>();

    private int limit;
    /** It includes the closed ones that are not yet released. */
    private int registered;

    private int lent;
    private volatile long registeredBytes;
    private volatile long usedBytes;

    BufferPool(int limit, int bufferBytes, Supplier<Region> factory, Mailbox mailbox) {
        assert limit >= MIN_BUFFERS;
        this.limit = limit;
        this.bufferBytes = bufferBytes;
        this.factory = factory;
        this.mailbox = mailbox;
        while (registered < MIN_BUFFERS) {
            addBuffer();
        }
    }

    /** A buffer, or null if all are in use. */
    @Nullable
    Buffer take() {
        if (free.isEmpty() && !grow()) {
            return null;
        }
        Buffer buffer = free.pop();
        publishSizes();
        return buffer;
    }

    void giveBack(Buffer buffer) {
        free.push(buffer);
        publishSizes();
    }

    /** Gives up a buffer that an operation or a peer may still touch. Its key ends, and a new buffer may replace it. */
    @SuppressWarnings("FutureReturnValueIgnored") // It never fails.
    void discard(Buffer buffer) {
        buffer.region().close();
        buffer.region()
                .whenReleased()
                .thenRun(() -> mailbox.submit(() -> {
                    registered--;
                    publishSizes();
                }));
    }

    /**
     * Asks whether a taken buffer may go to somebody who keeps it for as long as they like. A quarter of the limit is
     * never lent, so transfers do not depend on any borrower.
     */
    boolean tryLend() {
        if (lent >= limit - limit / 4 || (registered - lent <= MIN_BUFFERS && !grow())) {
            return false;
        }
        lent++;
        return true;
    }

    void endLoan(Buffer buffer) {
        lent--;
        giveBack(buffer);
    }

    long registeredBytes() {
        return registeredBytes;
    }

    long usedBytes() {
        return usedBytes;
    }

    private boolean grow() {
        if (registered >= limit) {
            return false;
        }
        try {
            addBuffer();
            return true;
        } catch (FabricException | OutOfMemoryError e) {
            if (limit > MIN_BUFFERS) {
                String text = "a pool of the shuffle stays at " + registered + " of its " + limit + " buffers: " + e;
                Transport.LOGGER.log(Level.WARNING, text);
            }
            limit = Math.max(registered, MIN_BUFFERS);
            return false;
        }
    }

    private void addBuffer() {
        Region region = factory.get();
        free.addLast(new Buffer(region, region.view(0, bufferBytes)));
        registered++;
        publishSizes();
    }

    private void publishSizes() {
        registeredBytes = (long) registered * bufferBytes;
        usedBytes = (long) (registered - free.size()) * bufferBytes;
    }
}
