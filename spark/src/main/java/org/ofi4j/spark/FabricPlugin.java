package org.ofi4j.spark;

import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.SparkPlugin;

/**
 * The value for {@code spark.plugins}. It opens the target in each executor, and tells the executors of each other.
 * Threads: Spark's.
 */
public final class FabricPlugin implements SparkPlugin {
    /** Spark calls this. */
    public FabricPlugin() {}

    @Override
    public DriverPlugin driverPlugin() {
        return new FabricDriver();
    }

    @Override
    public ExecutorPlugin executorPlugin() {
        return new FabricExecutor();
    }
}
