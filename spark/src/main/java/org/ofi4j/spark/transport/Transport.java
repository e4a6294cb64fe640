package org.ofi4j.spark.transport;

import io.netty.buffer.ByteBufAllocator;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import org.ofi4j.Access;
import org.ofi4j.Address;
import org.ofi4j.Capabilities;
import org.ofi4j.CompletionQueue;
import org.ofi4j.Domain;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.Feature;
import org.ofi4j.Region;
import org.ofi4j.Scheduler;

/**
 * One process's server and client of blocks, on one endpoint and one thread, which sleeps while nothing happens.
 * Threads: any.
 */
public final class Transport implements AutoCloseable {
    /** The most blocks in one fetch. */
    public static final int MAX_BLOCKS = Message.MAX_PAYLOAD_BYTES / BlockName.BYTES;

    /** The length of a secret. */
    public static final int SECRET_BYTES = 16;

    /** The lowest cap on registered memory. */
    public static final long MIN_MEMORY_BYTES = 16 << 20;

    static final int CHUNK_BYTES = 1 << 20;
    static final System.Logger LOGGER = System.getLogger("org.ofi4j.spark");

    private static final Duration EXPIRY_INTERVAL = Duration.ofMillis(250);
    private static final Duration RETRY_INTERVAL = Duration.ofMillis(1);

    /**
     * What a transport works with.
     *
     * @param memoryBytes the cap on the memory that it registers
     * @param timeout how long a fetch may stand still
     * @param disk runs what reads or writes a file
     * @param allocator gives the memory for what the registered memory cannot hold
     * @param onCrash hears of a fault that has stopped the transport
     */
    public record Options(
            long memoryBytes,
            Duration timeout,
            Executor disk,
            ByteBufAllocator allocator,
            Consumer<Throwable> onCrash) {}

    private final Domain domain;
    private final Options options;
    private final CompletionQueue queue;
    private final Mailbox mailbox;
    private final Peers peers;
    private final BufferPool serverPool;
    private final BufferPool clientPool;
    private final BlockServer server;
    private final BlockClient client;
    private final Future<?> thread;
    private boolean isStopping;

    /**
     * Starts serving. From then on the domain is the transport's, and closes with it.
     *
     * @param secret what each message must begin with
     * @throws FabricException if the domain cannot read, or cannot register the first buffers
     */
    public Transport(Domain domain, byte[] secret, BlockSource source, Options options) {
        assert secret.length == SECRET_BYTES && options.memoryBytes() >= MIN_MEMORY_BYTES;
        requireReads(domain);
        this.domain = domain;
        this.options = options;
        queue = domain.completionQueue();
        mailbox = new Mailbox(queue);
        peers = new Peers(domain, queue, mailbox, secret, new Dispatcher());
        int chunks = Math.toIntExact((options.memoryBytes() - Peers.MAX_REGISTERED_BYTES) / CHUNK_BYTES);
        serverPool = new BufferPool(chunks / 4, CHUNK_BYTES, this::newServerBuffer, mailbox);
        // The bytes of a region from Domain.allocate would turn to zeros at the close, under a task that reads them.
        clientPool = new BufferPool(
                chunks - chunks / 4,
                CHUNK_BYTES,
                () -> domain.register(ByteBuffer.allocateDirect(CHUNK_BYTES)),
                mailbox);
        Scheduler scheduler = domain.scheduler();
        server = new BlockServer(peers, serverPool, source, options.disk(), mailbox, scheduler);
        client = new BlockClient(peers, clientPool, options.allocator(), options.disk(), mailbox, scheduler);
        thread = scheduler.spawn("ofi4j-shuffle", () -> {
            run();
            return true;
        });
    }

    /** Throws a {@link FabricException} if a domain cannot carry a transport. */
    public static void requireReads(Domain domain) {
        Capabilities capabilities = domain.capabilities();
        if (!capabilities.has(Feature.RMA) && !capabilities.has(Feature.DEVICE_READ)) {
            throw new FabricException(ErrorCode.ENODATA, domain + " has no RDMA reads, which the shuffle needs");
        }
    }

    /** Where its clients reach it. */
    public Address address() {
        return peers.address();
    }

    /** Starts a fetch of 1 to {@link #MAX_BLOCKS} blocks. The sink, which serves no other fetch, gets the outcome. */
    public void fetch(Address from, List<BlockName> blocks, BlockSink sink) {
        if (blocks.isEmpty() || blocks.size() > MAX_BLOCKS) {
            throw new IllegalArgumentException("a fetch has 1 to " + MAX_BLOCKS + " blocks, not " + blocks.size());
        }
        List<BlockName> names = List.copyOf(blocks);
        if (!mailbox.submit(() -> client.start(from, names, sink))) {
            sink.fail(stopped());
        }
    }

    /** Fails a sink's fetch soon, unless it has ended. */
    public void cancel(BlockSink sink) {
        mailbox.submit(() -> client.cancel(sink));
    }

    /** The memory that it has registered. */
    public long registeredBytes() {
        return peers.registeredBytes() + serverPool.registeredBytes() + clientPool.registeredBytes();
    }

    /** The registered memory that holds chunks now. */
    public long usedBytes() {
        return serverPool.usedBytes() + clientPool.usedBytes();
    }

    /** The bytes that have arrived, with 8 for the length of each block. */
    public long fetchedBytes() {
        return client.fetchedBytes();
    }

    /** The bytes that it has offered to clients, counted likewise. */
    public long servedBytes() {
        return server.servedBytes();
    }

    /** How many messages it has dropped, because they were malformed or lacked the secret. */
    public long rejectedMessages() {
        return peers.rejectedMessages();
    }

    /** Fails the fetches, and closes the domain. The bytes that sinks have retained stay valid. It may be repeated. */
    @Override
    public void close() {
        mailbox.submit(() -> isStopping = true);
        try {
            thread.get();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } catch (ExecutionException e) {
            throw new IllegalStateException("the shuffle's transport did not stop cleanly", e.getCause());
        }
    }

    static IOException stopped() {
        return new IOException("the shuffle's transport has stopped");
    }

    private Region newServerBuffer() {
        Region region = domain.allocate(CHUNK_BYTES, Access.REMOTE_READ);
        try {
            region.export(); // The first export registers, and so may fail.
            return region;
        } catch (FabricException e) {
            region.close();
            throw e;
        }
    }

    private void run() {
        try {
            serve();
        } catch (InterruptedException | RuntimeException | Error e) {
            options.onCrash().accept(e);
        } finally {
            mailbox.close();
            try (domain) {
                mailbox.runAll();
                client.failAll(stopped());
            }
        }
    }

    private void serve() throws InterruptedException {
        Scheduler clock = domain.scheduler();
        long checkedNanos = clock.nanoTime();
        for (mailbox.runAll(); !isStopping; mailbox.runAll()) {
            long nowNanos = clock.nanoTime();
            if (nowNanos - checkedNanos >= EXPIRY_INTERVAL.toNanos()) {
                checkedNanos = nowNanos;
                server.expire(nowNanos - options.timeout().toNanos());
                client.expire(nowNanos - options.timeout().toNanos());
            }
            server.startFills();
            client.startReads();
            queue.await(peers, 64, peers.postWaiting() ? EXPIRY_INTERVAL : RETRY_INTERVAL);
        }
    }

    private final class Dispatcher implements Peers.Listener {
        @Override
        public void onMessage(Address sender, Message message) {
            if (message instanceof Message.Chunk chunk) {
                client.onChunk(sender, chunk);
            } else if (message instanceof Message.Release release) {
                server.onRelease(sender, release);
            } else if (message instanceof Message.Request request) {
                server.onRequest(sender, request);
            } else if (message instanceof Message.Cancel cancel) {
                server.onCancel(sender, cancel);
            } else {
                client.onRefusal(sender, (Message.Refusal) message);
            }
        }

        @Override
        public void onFailure(Address peer, IOException cause) {
            server.onFailure(peer);
            client.onFailure(peer, cause);
        }
    }
}
