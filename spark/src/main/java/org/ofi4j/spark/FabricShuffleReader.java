package org.ofi4j.spark;

import java.io.InputStream;
import org.apache.spark.Aggregator;
import org.apache.spark.InterruptibleIterator;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.internal.config.package$;
import org.apache.spark.io.CompressionCodec$;
import org.apache.spark.serializer.SerializerInstance;
import org.apache.spark.shuffle.ShuffleReadMetricsReporter;
import org.apache.spark.shuffle.ShuffleReader;
import org.apache.spark.shuffle.sort.SortShuffleManager;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.ShuffleBlockFetcherIterator;
import org.apache.spark.util.CompletionIterator;
import org.apache.spark.util.TaskCompletionListener;
import org.apache.spark.util.collection.ExternalSorter;
import scala.Function1;
import scala.Function2;
import scala.Option;
import scala.Product2;
import scala.Tuple2;
import scala.collection.Iterator;
import scala.runtime.BoxedUnit;

/**
 * One task's input from a shuffle. Spark's own reader has no place for another client, so this one puts the same parts
 * together: Spark's fetcher, which keeps the limits and the metrics and checks for corruption, and Spark's aggregator
 * and sorter. Threads: the task's.
 */
final class FabricShuffleReader<K, C> implements ShuffleReader<K, C> {
    private static final package$ KEYS = package$.MODULE$;

    private final SparkEnv env = SparkEnv.get();
    private final ShuffleDependency<K, Object, C> dependency;
    private final TaskContext context;
    private final ShuffleReadMetricsReporter metrics;
    private final Iterator<?> blocksByExecutor;
    private final boolean wantsBatches;

    private record Constructors(ScalaConstructor<ShuffleBlockFetcherIterator> fetcher, ScalaConstructor<?> sorter) {
        static final Constructors FOUND = find();

        static Constructors find() {
            return new Constructors(
                    new ScalaConstructor<>(ShuffleBlockFetcherIterator.class, 17),
                    new ScalaConstructor<>(ExternalSorter.class, 5));
        }
    }

    FabricShuffleReader(
            ShuffleDependency<K, Object, C> dependency,
            int startMapIndex,
            int endMapIndex,
            int startPartition,
            int endPartition,
            TaskContext context,
            ShuffleReadMetricsReporter metrics) {
        this.dependency = dependency;
        this.context = context;
        this.metrics = metrics;
        blocksByExecutor = env.mapOutputTracker()
                .getMapSizesByExecutorId(
                        dependency.shuffleId(), startMapIndex, endMapIndex, startPartition, endPartition);
        wantsBatches = SortShuffleManager.canUseBatchFetch(startPartition, endPartition, context);
    }

    /** Throws an {@link IllegalStateException} if this release of Spark lacks what a reader calls. */
    static void requireSupportedSpark() {
        Constructors.find();
    }

    @Override
    @SuppressWarnings("unchecked") // The records' types are known only to the dependency.
    public Iterator<Product2<K, C>> read() {
        Iterator<Product2<K, C>> records = (Iterator<Product2<K, C>>) (Iterator<?>) readRecords();
        boolean aggregates = dependency.aggregator().isDefined();
        boolean sorts = dependency.keyOrdering().isDefined();
        if (aggregates) {
            Aggregator<K, Object, C> aggregator = dependency.aggregator().get();
            Iterator<?> combined = dependency.mapSideCombine()
                    ? aggregator.combineCombinersByKey(records, context)
                    : aggregator.combineValuesByKey((Iterator<Product2<K, Object>>) (Iterator<?>) records, context);
            records = (Iterator<Product2<K, C>>) combined;
        }
        if (sorts) {
            var sorter = (ExternalSorter<K, C, C>) Constructors.FOUND
                    .sorter()
                    .call(context, Option.empty(), Option.empty(), dependency.keyOrdering(), dependency.serializer());
            records = sorter.insertAllAndUpdateMetrics(records);
        }
        return aggregates || sorts ? new InterruptibleIterator<>(context, records) : records;
    }

    private Iterator<Tuple2<Object, Object>> readRecords() {
        SerializerInstance serializer = dependency.serializer().newInstance();
        Function1<Tuple2<BlockId, InputStream>, Object> deserialize =
                block -> serializer.deserializeStream(block._2()).asKeyValueIterator();
        // Scala 2.12 lacks the type that flatMap declares for the function's result, so no code here may name it.
        @SuppressWarnings({"unchecked", "rawtypes"})
        Iterator<Tuple2<Object, Object>> records = fetchBlocks().flatMap((Function1) deserialize);
        Iterator<Tuple2<Object, Object>> counted = records.map(record -> {
            metrics.incRecordsRead(1);
            return record;
        });
        return new InterruptibleIterator<>(context, CompletionIterator.apply(counted, () -> {
            context.taskMetrics().mergeShuffleReadMetrics();
            return BoxedUnit.UNIT;
        }));
    }

    private Iterator<Tuple2<BlockId, InputStream>> fetchBlocks() {
        FabricBlockStoreClient client = new FabricBlockStoreClient(
                FabricExecutor.services(),
                env.blockManager().blockStoreClient(),
                env.blockManager().externalShuffleServiceEnabled());
        context.addTaskCompletionListener((TaskCompletionListener) ended -> client.close());
        Function2<BlockId, InputStream, InputStream> decode = env.serializerManager()::wrapStream;
        SparkConf conf = env.conf();
        return Constructors.FOUND
                .fetcher()
                .call(
                        context,
                        client,
                        env.blockManager(),
                        env.mapOutputTracker(),
                        blocksByExecutor,
                        decode,
                        (long) conf.get(KEYS.REDUCER_MAX_SIZE_IN_FLIGHT()) << 20,
                        conf.get(KEYS.REDUCER_MAX_REQS_IN_FLIGHT()),
                        conf.get(KEYS.REDUCER_MAX_BLOCKS_IN_FLIGHT_PER_ADDRESS()),
                        conf.get(KEYS.MAX_REMOTE_BLOCK_SIZE_FETCH_TO_MEM()),
                        conf.get(KEYS.SHUFFLE_MAX_ATTEMPTS_ON_NETTY_OOM()),
                        conf.get(KEYS.SHUFFLE_DETECT_CORRUPT()),
                        conf.get(KEYS.SHUFFLE_DETECT_CORRUPT_MEMORY()),
                        conf.get(KEYS.SHUFFLE_CHECKSUM_ENABLED()),
                        conf.get(KEYS.SHUFFLE_CHECKSUM_ALGORITHM()),
                        metrics,
                        wantsBatches && neighboursCanBeJoined(conf))
                .toCompletionIterator();
    }

    /** Whether the blocks of neighbouring partitions still decode when they are fetched as one. */
    private boolean neighboursCanBeJoined(SparkConf conf) {
        CompressionCodec$ codecs = CompressionCodec$.MODULE$;
        return dependency.serializer().supportsRelocationOfSerializedObjects()
                && !(boolean) conf.get(KEYS.IO_ENCRYPTION_ENABLED())
                && !(boolean) conf.get(KEYS.SHUFFLE_USE_OLD_FETCH_PROTOCOL())
                && (!(boolean) conf.get(KEYS.SHUFFLE_COMPRESS())
                        || codecs.supportsConcatenationOfSerializedStreams(codecs.createCodec(conf)));
    }
}
