package org.ofi4j.spark.transport;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.Unpooled;
import io.netty.buffer.UnpooledDirectByteBuf;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Address;
import org.ofi4j.Scheduler;
import org.ofi4j.spark.transport.BufferPool.Buffer;

/**
 * Runs fetches: reads the offered chunks, and passes them to the sinks in order.
 *
 * <p>It cannot deadlock on its pool. A fetch takes buffers in the order of its chunks, so no chunk waits behind one
 * that lacks a buffer. And a sink keeps a buffer only while the pool can spare it; otherwise it gets a copy.
 *
 * <p>Threads: the transport's.
 */
final class BlockClient {
    /** A shorter chunk is copied, so that it does not hold a whole buffer. */
    private static final int MIN_LENT_BYTES = Transport.CHUNK_BYTES / 8;

    private static final class Fetch {
        final Address server;
        final long id;
        final BlockSink sink;
        final ChunkReader reader;
        final Map<Integer, Message.Chunk> unread = new HashMap<>();
        final Map<Integer, ByteBuf> arrived = new HashMap<>();
        int nextToRead;
        int nextToConsume;
        boolean isOnDiskThread;
        boolean hasEnded;
        long progressNanos;

        /** Why it ended while a disk thread had the sink. */
        @Nullable
        Throwable failure;

        Fetch(Address server, long id, BlockSink sink, int blocks) {
            this.server = server;
            this.id = id;
            this.sink = sink;
            reader = new ChunkReader(sink, blocks);
        }
    }

    /** A view of a pool's buffer, which says when its last reference is gone. */
    private static final class PooledBytes extends UnpooledDirectByteBuf {
        private final Runnable onRelease;

        PooledBytes(ByteBufAllocator allocator, ByteBuffer bytes, Runnable onRelease) {
            super(allocator, bytes, bytes.remaining());
            this.onRelease = onRelease;
        }

        @Override
        protected void deallocate() {
            super.deallocate();
            onRelease.run();
        }
    }

    private final Peers peers;
    private final BufferPool pool;
    private final ByteBufAllocator allocator;
    private final Executor disk;
    private final Mailbox mailbox;
    private final Scheduler clock;
    private final Map<Address, NavigableMap<Long, Fetch>> byServer = new HashMap<>();
    private final IdentityHashMap<BlockSink, Fetch> bySink = new IdentityHashMap<>();
    private final Set<Fetch> mayRead = new LinkedHashSet<>();
    private long nextId;
    private volatile long fetchedBytes;

    BlockClient(
            Peers peers, BufferPool pool, ByteBufAllocator allocator, Executor disk, Mailbox mailbox, Scheduler clock) {
        this.peers = peers;
        this.pool = pool;
        this.allocator = allocator;
        this.disk = disk;
        this.mailbox = mailbox;
        this.clock = clock;
    }

    long fetchedBytes() {
        return fetchedBytes;
    }

    void start(Address server, List<BlockName> blocks, BlockSink sink) {
        Fetch fetch = new Fetch(server, nextId++, sink, blocks.size());
        fetch.progressNanos = clock.nanoTime();
        NavigableMap<Long, Fetch> fetches = byServer.computeIfAbsent(server, unused -> new TreeMap<>());
        fetches.put(fetch.id, fetch);
        bySink.put(sink, fetch);
        peers.send(server, new Message.Request(fetch.id, fetches.firstKey(), blocks));
    }

    void cancel(BlockSink sink) {
        Fetch fetch = bySink.get(sink);
        if (fetch != null) {
            fail(fetch, new CancellationException("the fetch was cancelled"));
        }
    }

    void onChunk(Address sender, Message.Chunk chunk) {
        Fetch fetch = find(sender, chunk);
        if (fetch == null) {
            // The first cancel may have overtaken the request.
            peers.send(sender, new Message.Cancel(chunk.fetchId()));
        } else if (chunk instanceof Message.Offer offer && !fits(offer)) {
            fail(fetch, new IllegalStateException("the server offered a chunk of " + offer.lengthBytes() + " bytes"));
        } else {
            fetch.progressNanos = clock.nanoTime();
            fetch.unread.put(chunk.number(), chunk);
            mayRead.add(fetch);
        }
    }

    private static boolean fits(Message.Offer offer) {
        return offer.lengthBytes() > 0
                && offer.lengthBytes()
                        <= Math.min(Transport.CHUNK_BYTES, offer.source().size());
    }

    void onRefusal(Address sender, Message.Refusal refusal) {
        Fetch fetch = find(sender, refusal);
        if (fetch != null) {
            String text = "the server gave up the fetch: " + refusal.reason();
            fail(fetch, refusal.isTemporary() ? new IOException(text) : new IllegalStateException(text));
        }
    }

    void onFailure(Address peer, IOException cause) {
        NavigableMap<Long, Fetch> fetches = byServer.get(peer);
        if (fetches != null) {
            List.copyOf(fetches.values()).forEach(fetch -> fail(fetch, cause));
        }
    }

    void failAll(IOException cause) {
        List.copyOf(bySink.values()).forEach(fetch -> fail(fetch, cause));
    }

    /** Fails the fetches that have stood still since before some time. */
    void expire(long beforeNanos) {
        long limitMillis = (clock.nanoTime() - beforeNanos) / 1_000_000;
        byServer.values().stream()
                .flatMap(fetches -> fetches.values().stream())
                .filter(fetch -> !fetch.isOnDiskThread && fetch.progressNanos - beforeNanos < 0)
                .toList()
                .forEach(fetch -> fail(fetch, new IOException("the fetch stood still for " + limitMillis + " ms")));
    }

    /** Gives the free buffers to the fetches in turn. */
    void startReads() {
        while (!mayRead.isEmpty()) {
            Fetch fetch = mayRead.iterator().next();
            Message.Chunk chunk = fetch.unread.get(fetch.nextToRead);
            if (chunk == null || fetch.nextToRead - fetch.nextToConsume >= 2 * BlockServer.BUFFERS_PER_FETCH) {
                mayRead.remove(fetch);
            } else if (chunk instanceof Message.Offer offer) {
                Buffer buffer = pool.take();
                if (buffer == null) {
                    return;
                }
                takeNextChunk(fetch);
                peers.read(fetch.server, offer, buffer, failure -> onRead(fetch, offer, buffer, failure));
            } else {
                takeNextChunk(fetch);
                onArrival(fetch, chunk.number(), Unpooled.wrappedBuffer(((Message.Inline) chunk).bytes()));
            }
        }
    }

    private void takeNextChunk(Fetch fetch) {
        fetch.unread.remove(fetch.nextToRead++);
        mayRead.remove(fetch);
        mayRead.add(fetch);
    }

    private void onRead(Fetch fetch, Message.Offer offer, Buffer buffer, @Nullable IOException failure) {
        if (failure != null) {
            pool.discard(buffer);
            fail(fetch, failure);
        } else if (fetch.hasEnded) {
            pool.giveBack(buffer);
        } else {
            peers.send(fetch.server, new Message.Release(fetch.id, offer.number()));
            ByteBuf chunk;
            try {
                chunk = wrapOrCopy(buffer, offer.lengthBytes(), fetch.sink);
            } catch (OutOfMemoryError e) { // Spark asks again later if Netty's memory has run out.
                fail(fetch, e);
                return;
            }
            onArrival(fetch, offer.number(), chunk);
        }
    }

    private ByteBuf wrapOrCopy(Buffer buffer, int lengthBytes, BlockSink sink) {
        ByteBuffer bytes = buffer.bytes().slice(0, lengthBytes);
        if (sink.writesToDisk()) {
            return new PooledBytes(allocator, bytes, () -> mailbox.submit(() -> pool.giveBack(buffer)));
        }
        if (lengthBytes >= MIN_LENT_BYTES && pool.tryLend()) {
            return new PooledBytes(allocator, bytes, () -> mailbox.submitLazily(() -> pool.endLoan(buffer)));
        }
        try {
            return allocator.buffer(lengthBytes).writeBytes(bytes);
        } finally {
            pool.giveBack(buffer);
        }
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // Only this thread writes.
    private void onArrival(Fetch fetch, int number, ByteBuf chunk) {
        fetchedBytes += chunk.readableBytes();
        fetch.arrived.put(number, chunk);
        consumeArrived(fetch);
    }

    private void consumeArrived(Fetch fetch) {
        while (!fetch.isOnDiskThread && fetch.arrived.containsKey(fetch.nextToConsume)) {
            ByteBuf chunk = fetch.arrived.remove(fetch.nextToConsume);
            if (fetch.sink.writesToDisk()) {
                fetch.isOnDiskThread = true;
                disk.execute(() -> consumeOnDiskThread(fetch, chunk));
            } else {
                onConsumed(fetch, consume(fetch, chunk));
            }
        }
    }

    private void consumeOnDiskThread(Fetch fetch, ByteBuf chunk) {
        Throwable failure = consume(fetch, chunk);
        boolean isRunning = mailbox.submit(() -> {
            fetch.isOnDiskThread = false;
            onConsumed(fetch, failure);
            consumeArrived(fetch);
        });
        if (!isRunning && !fetch.reader.isDone()) {
            fetch.sink.fail(Transport.stopped());
        }
    }

    private static @Nullable Throwable consume(Fetch fetch, ByteBuf chunk) {
        try {
            fetch.reader.consume(chunk);
            return null;
        } catch (IOException | RuntimeException | OutOfMemoryError e) {
            return e;
        }
    }

    private void onConsumed(Fetch fetch, @Nullable Throwable failure) {
        if (fetch.reader.isDone()) {
            end(fetch);
        } else if (fetch.failure != null) {
            fetch.sink.fail(fetch.failure);
        } else if (failure != null) {
            fail(fetch, failure);
        } else {
            fetch.nextToConsume++;
            fetch.progressNanos = clock.nanoTime();
            mayRead.add(fetch);
        }
    }

    private void fail(Fetch fetch, Throwable cause) {
        if (end(fetch)) {
            peers.send(fetch.server, new Message.Cancel(fetch.id));
            if (fetch.isOnDiskThread) {
                fetch.failure = cause;
            } else {
                fetch.sink.fail(cause);
            }
        }
    }

    /** It returns false if the fetch had ended already. */
    private boolean end(Fetch fetch) {
        if (fetch.hasEnded) {
            return false;
        }
        fetch.hasEnded = true;
        fetch.arrived.values().forEach(ByteBuf::release);
        fetch.arrived.clear();
        mayRead.remove(fetch);
        bySink.remove(fetch.sink);
        byServer.computeIfPresent(fetch.server, (server, fetches) -> {
            fetches.remove(fetch.id);
            return fetches.isEmpty() ? null : fetches;
        });
        return true;
    }

    private @Nullable Fetch find(Address sender, Message message) {
        NavigableMap<Long, Fetch> fetches = byServer.get(sender);
        return fetches == null ? null : fetches.get(message.fetchId());
    }
}
