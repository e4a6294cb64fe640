package org.ofi4j.spark;

import org.apache.spark.SparkConf;
import org.apache.spark.TaskContext;
import org.apache.spark.shuffle.BaseShuffleHandle;
import org.apache.spark.shuffle.ShuffleHandle;
import org.apache.spark.shuffle.ShuffleReadMetricsReporter;
import org.apache.spark.shuffle.ShuffleReader;
import org.apache.spark.shuffle.sort.SortShuffleManager;

/**
 * The value for {@code spark.shuffle.manager}. It is Spark's own shuffle, with the same writers and files, except that
 * reducers fetch by RDMA. It needs {@link FabricPlugin}. Threads: Spark's.
 */
public final class FabricShuffleManager extends SortShuffleManager {
    /**
     * Spark calls this.
     *
     * @throws IllegalArgumentException for a setting that this shuffle cannot honour
     */
    public FabricShuffleManager(SparkConf conf) {
        super(conf);
        Settings.check(conf);
        FabricShuffleReader.requireSupportedSpark();
    }

    @Override
    public <K, C> ShuffleReader<K, C> getReader(
            ShuffleHandle handle,
            int startMapIndex,
            int endMapIndex,
            int startPartition,
            int endPartition,
            TaskContext context,
            ShuffleReadMetricsReporter metrics) {
        @SuppressWarnings("unchecked") // Every handle of a SortShuffleManager is one.
        var dependency = ((BaseShuffleHandle<K, Object, C>) handle).dependency();
        if (dependency.isShuffleMergeFinalizedMarked()) {
            // The blocks of a push-based shuffle have been merged, and only the external shuffle services have those.
            return super.getReader(handle, startMapIndex, endMapIndex, startPartition, endPartition, context, metrics);
        }
        return new FabricShuffleReader<>(
                dependency, startMapIndex, endMapIndex, startPartition, endPartition, context, metrics);
    }
}
