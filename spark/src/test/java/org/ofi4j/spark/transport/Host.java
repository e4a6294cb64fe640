package org.ofi4j.spark.transport;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.UnpooledByteBufAllocator;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.function.BooleanSupplier;
import org.ofi4j.Domain;
import org.ofi4j.Scheduler;

/**
 * A transport with the least memory, which serves one file of random bytes. A block's range of reducers is its range of
 * bytes there, less the last, so that a block can be empty. Only shuffle 0 exists.
 */
final class Host implements AutoCloseable {
    static final int MIB = 1 << 20;
    static final Duration TIMEOUT = Duration.ofSeconds(30);
    static final byte[] SECRET = new byte[Transport.SECRET_BYTES];
    static final byte[] CONTENT = new byte[8 * MIB];
    private static final Path FILE;

    static {
        new Random(1).nextBytes(CONTENT);
        try {
            FILE = Files.write(Files.createTempFile("ofi4j-blocks", ""), CONTENT);
            FILE.toFile().deleteOnExit();
        } catch (IOException e) {
            throw new AssertionError(e);
        }
    }

    final Transport transport;
    final UnpooledByteBufAllocator allocator = new UnpooledByteBufAllocator(false);
    final List<BlockName> located = new CopyOnWriteArrayList<>();
    private final Scheduler scheduler;
    private final List<Throwable> crashes = new CopyOnWriteArrayList<>();

    Host(Domain domain) {
        this(domain, SECRET);
    }

    Host(Domain domain, byte[] secret) {
        this(domain, secret, task -> domain.scheduler().spawn("disk", Executors.callable(task)));
    }

    Host(Domain domain, byte[] secret, Executor disk) {
        scheduler = domain.scheduler();
        var options = new Transport.Options(Transport.MIN_MEMORY_BYTES, TIMEOUT, disk, allocator, crashes::add);
        transport = new Transport(domain, secret, this::locate, options);
    }

    static BlockName block(int offsetBytes, int sizeBytes) {
        return new BlockName(0, 0, offsetBytes, offsetBytes + sizeBytes + 1);
    }

    static byte[] contentOf(BlockName block) {
        return Arrays.copyOfRange(CONTENT, block.startReduceId(), block.endReduceId() - 1);
    }

    private BlockSource.Range locate(BlockName block) throws IOException {
        located.add(block);
        if (block.shuffleId() != 0) {
            throw new IOException("no such shuffle");
        }
        return new BlockSource.Range(FILE, block.startReduceId(), block.endReduceId() - 1 - block.startReduceId());
    }

    Outcome fetch(Host server, BlockName... blocks) {
        return fetch(server, new Outcome(List.of(blocks), false));
    }

    Outcome fetch(Host server, Outcome outcome) {
        transport.fetch(server.transport.address(), outcome.names, outcome);
        return outcome;
    }

    /** Fetches of 7 MiB each, with different bytes. */
    List<Outcome> fetchMany(Host server, int count) {
        List<Outcome> outcomes = new ArrayList<>();
        for (int index = 0; index < count; index++) {
            outcomes.add(fetch(server, block(index, 7 * MIB)));
        }
        return outcomes;
    }

    Outcome await(Outcome outcome) throws InterruptedException {
        await(outcome::hasEnded);
        return outcome;
    }

    void await(BooleanSupplier condition) throws InterruptedException {
        long startNanos = scheduler.nanoTime();
        while (!condition.getAsBoolean()) {
            long waitedNanos = scheduler.nanoTime() - startNanos;
            assertThat(crashes).isEmpty();
            assertThat(waitedNanos).isLessThan(3 * TIMEOUT.toNanos());
            scheduler.sleep(Duration.ofNanos(Math.min(20_000 + waitedNanos / 8, 100_000_000)));
        }
    }

    /** Waits until no buffer is in use, whether registered or not. */
    void awaitIdle() throws InterruptedException {
        await(() -> transport.usedBytes() == 0 && allocator.metric().usedHeapMemory() == 0);
    }

    @Override
    public void close() {
        transport.close();
        assertThat(crashes).isEmpty();
    }
}
