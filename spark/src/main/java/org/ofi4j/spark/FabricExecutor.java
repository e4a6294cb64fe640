package org.ofi4j.spark;

import com.codahale.metrics.Gauge;
import com.codahale.metrics.MetricRegistry;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.PluginContext;
import org.apache.spark.network.buffer.FileSegmentManagedBuffer;
import org.apache.spark.network.util.NettyUtils;
import org.apache.spark.shuffle.sort.SortShuffleManager;
import org.apache.spark.storage.BlockManagerId;
import org.apache.spark.storage.ShuffleBlockBatchId;
import org.apache.spark.util.ThreadUtils;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Domain;
import org.ofi4j.spark.transport.BlockName;
import org.ofi4j.spark.transport.BlockSource;
import org.ofi4j.spark.transport.Transport;
import org.slf4j.LoggerFactory;
import scala.Option;

/** An executor's part of the plugin: it runs the transport for as long as the executor lives. Threads: any. */
final class FabricExecutor implements ExecutorPlugin {
    /** What the executor's tasks fetch with. */
    record Services(Settings settings, Transport transport, Directory directory) {}

    /** Spark makes the plugin and the shuffle manager apart, and has one executor in a process. */
    private static volatile @Nullable Services running;

    private @Nullable ExecutorService diskThreads;

    static Services services() {
        Services services = running;
        if (services == null) {
            throw new IllegalStateException("ofi4j's plugin does not run in this executor. It has stopped, or a second"
                    + " copy of the jar hides it, as with spark.executor.userClassPathFirst");
        }
        return services;
    }

    @Override
    public void init(PluginContext plugin, Map<String, String> extraConf) {
        try {
            start(plugin);
        } catch (RuntimeException e) {
            throw e;
        } catch (Exception e) {
            throw new IllegalStateException("ofi4j's plugin cannot reach the driver", e);
        }
    }

    private void start(PluginContext plugin) throws Exception {
        Settings settings = Settings.check(plugin.conf());
        byte[] secret = (byte[]) ask(plugin, FabricDriver.GET_SECRET);
        diskThreads = ThreadUtils.newDaemonCachedThreadPool("ofi4j-shuffle-disk", settings.diskThreads, 60);
        Transport.Options options = new Transport.Options(
                settings.memoryBytes,
                settings.timeout(),
                diskThreads,
                NettyUtils.getSharedPooledByteBufAllocator(
                        settings.fetches.preferDirectBufsForSharedByteBufAllocators(), false),
                FabricExecutor::endExecutor);
        Domain domain = null;
        Transport transport;
        try {
            domain = settings.open(hostOf(plugin), plugin.executorID());
            transport = new Transport(domain, secret, FabricExecutor::locate, options);
        } catch (RuntimeException e) {
            if (domain != null) {
                domain.close();
            }
            String reason = settings.cannotOpen("executor " + plugin.executorID(), e);
            ask(plugin, FabricDriver.CANNOT_OPEN, reason);
            throw new IllegalStateException(reason, e);
        }
        Directory directory = new Directory(() -> (Map<?, ?>) ask(plugin, FabricDriver.GET_ADDRESSES));
        running = new Services(settings, transport, directory);
        ask(
                plugin,
                FabricDriver.OPENED,
                plugin.executorID(),
                transport.address().toBytes());
        registerMetrics(plugin.metricRegistry(), transport);
        LoggerFactory.getLogger(FabricPlugin.class).info("The shuffle runs on {}: {}", domain, domain.capabilities());
    }

    @Override
    public void shutdown() {
        Services services = running;
        running = null;
        if (services != null) {
            services.transport().close();
        }
        if (diskThreads != null) {
            diskThreads.shutdown();
        }
    }

    /** The plugin's context knows the host only in the driver's process, where the block manager starts too late. */
    private static String hostOf(PluginContext plugin) {
        BlockManagerId id = SparkEnv.get().blockManager().blockManagerId();
        return id == null ? plugin.hostname() : id.host();
    }

    private static Object ask(PluginContext plugin, Object... call) throws Exception {
        return plugin.ask(call);
    }

    private static void registerMetrics(MetricRegistry metrics, Transport transport) {
        metrics.register("registeredBytes", (Gauge<Long>) transport::registeredBytes);
        metrics.register("usedBytes", (Gauge<Long>) transport::usedBytes);
        metrics.register("fetchedBytes", (Gauge<Long>) transport::fetchedBytes);
        metrics.register("servedBytes", (Gauge<Long>) transport::servedBytes);
        metrics.register("rejectedMessages", (Gauge<Long>) transport::rejectedMessages);
    }

    /** Spark's resolver builds the file's name from the numbers, so only this application's map outputs can be had. */
    @SuppressWarnings("deprecation") // Spark 3.5 has no other way to the manager.
    private static BlockSource.Range locate(BlockName block) {
        var id = new ShuffleBlockBatchId(block.shuffleId(), block.mapId(), block.startReduceId(), block.endReduceId());
        var manager = (SortShuffleManager) SparkEnv.get().shuffleManager();
        var segment = (FileSegmentManagedBuffer) manager.shuffleBlockResolver().getBlockData(id, Option.empty());
        return new BlockSource.Range(segment.getFile().toPath(), segment.getOffset(), segment.getLength());
    }

    /** An executor that cannot fetch would blame its peers for ever. Spark's handler logs the cause and exits. */
    private static void endExecutor(Throwable cause) {
        Thread thread = Thread.currentThread();
        thread.getUncaughtExceptionHandler().uncaughtException(thread, cause);
    }
}
