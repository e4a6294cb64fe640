package org.ofi4j.spark;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ForkJoinPool;
import org.apache.spark.network.shuffle.BlockFetchingListener;
import org.apache.spark.network.shuffle.BlockStoreClient;
import org.apache.spark.network.shuffle.DownloadFileManager;
import org.apache.spark.network.shuffle.RetryingBlockTransferor;
import org.apache.spark.network.shuffle.checksum.Cause;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Address;
import org.ofi4j.spark.transport.BlockName;
import org.ofi4j.spark.transport.BlockSink;
import org.ofi4j.spark.transport.Transport;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Fetches one reader's blocks through the transport. Closing it cancels what is under way. Threads: any. */
final class FabricBlockStoreClient extends BlockStoreClient {
    private static final Logger LOGGER = LoggerFactory.getLogger(FabricShuffleManager.class);

    /** Where one of Spark's requests goes. With an external shuffle service, the port is the service's. */
    private record Request(
            String host,
            int port,
            String executorId,
            @Nullable DownloadFileManager files) {}

    private final FabricExecutor.Services services;
    private final BlockStoreClient sparkClient;
    private final boolean hasShuffleService;
    private final Set<BlockSink> underWay = new HashSet<>();
    private boolean closed;

    FabricBlockStoreClient(FabricExecutor.Services services, BlockStoreClient sparkClient, boolean hasShuffleService) {
        this.services = services;
        this.sparkClient = sparkClient;
        this.hasShuffleService = hasShuffleService;
    }

    @Override
    public void fetchBlocks(
            String host,
            int port,
            String executorId,
            String[] blockIds,
            BlockFetchingListener listener,
            @Nullable DownloadFileManager files) {
        Request request = new Request(host, port, executorId, files);
        if (hasShuffleService) {
            start(request, blockIds, listener); // The service stands in at once, and Spark's client has the retries.
            return;
        }
        new RetryingBlockTransferor(
                        services.settings().fetches,
                        (missing, attempt) -> start(request, missing, (BlockFetchingListener) attempt),
                        blockIds,
                        listener)
                .start();
    }

    private void start(Request request, String[] blockIds, BlockFetchingListener listener) {
        Address server;
        try {
            server = services.directory().find(request.executorId());
        } catch (Exception e) {
            if (e instanceof InterruptedException) {
                Thread.currentThread().interrupt();
            }
            onFailure(request, blockIds, listener, new IOException("cannot ask the driver for an address", e));
            return;
        }
        if (server == null && hasShuffleService) {
            fetchFromService(request, blockIds, listener);
            return;
        }
        if (server == null) {
            String text = "executor " + request.executorId() + ", which had the blocks, is gone";
            onFailure(request, blockIds, listener, new IllegalStateException(text));
            return;
        }
        for (int from = 0; from < blockIds.length; from += Transport.MAX_BLOCKS) {
            String[] some = Arrays.copyOfRange(blockIds, from, Math.min(from + Transport.MAX_BLOCKS, blockIds.length));
            fetch(server, request, some, listener);
        }
    }

    private synchronized void fetch(Address from, Request request, String[] blockIds, BlockFetchingListener listener) {
        if (closed) {
            return;
        }
        List<BlockName> names = new ArrayList<>();
        for (String id : blockIds) {
            names.add(parse(id));
        }
        BlockSink sink = new BlockCollector(blockIds, listener, request.files(), services.settings().fetches) {
            @Override
            void onEnd(String[] missing, @Nullable Throwable cause) {
                if (remove(this) && cause != null) {
                    onFailure(request, missing, listener, cause);
                }
            }
        };
        underWay.add(sink);
        services.transport().fetch(from, names, sink);
    }

    private synchronized boolean remove(BlockSink sink) {
        return underWay.remove(sink);
    }

    /** Spark tries again only after an {@link IOException}. */
    private void onFailure(Request request, String[] missing, BlockFetchingListener listener, Throwable cause) {
        services.directory().forget(request.executorId());
        if (hasShuffleService && cause instanceof IOException) {
            LOGGER.warn("The shuffle service stands in for executor {}: {}", request.executorId(), cause.toString());
            // Spark's client blocks while it connects, which the transport's thread must not.
            ForkJoinPool.commonPool().execute(() -> fetchFromService(request, missing, listener));
            return;
        }
        for (String id : missing) {
            listener.onBlockFetchFailure(id, cause);
        }
    }

    private void fetchFromService(Request request, String[] blockIds, BlockFetchingListener listener) {
        sparkClient.fetchBlocks(
                request.host(), request.port(), request.executorId(), blockIds, listener, request.files());
    }

    /** Reads {@code shuffle_SHUFFLE_MAP_REDUCE}, or a batch's {@code shuffle_SHUFFLE_MAP_START_END}. */
    static BlockName parse(String blockId) {
        String[] words = blockId.split("_", -1);
        if (!words[0].equals("shuffle") || words.length < 4 || words.length > 5) {
            throw new IllegalArgumentException(blockId + " is no block of a shuffle");
        }
        int start = Integer.parseInt(words[3]);
        int end = words.length == 5 ? Integer.parseInt(words[4]) : start + 1;
        return new BlockName(Integer.parseInt(words[1]), Long.parseLong(words[2]), start, end);
    }

    /** Only checksums travel for this, so it goes Spark's way. */
    @Override
    public Cause diagnoseCorruption(
            String host,
            int port,
            String executorId,
            int shuffleId,
            long mapId,
            int reduceId,
            long checksum,
            String algorithm) {
        return sparkClient.diagnoseCorruption(host, port, executorId, shuffleId, mapId, reduceId, checksum, algorithm);
    }

    @Override
    public synchronized void close() {
        closed = true;
        underWay.forEach(services.transport()::cancel);
        underWay.clear();
    }
}
