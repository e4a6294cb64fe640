/**
 * Checks and measures the shuffle on real clusters of this host. {@link org.ofi4j.spark.cluster.ClusterChecks} and
 * {@link org.ofi4j.spark.cluster.ShuffleBenchmark} start each driver as a child, and tell it which jobs to run. The
 * same jar holds those jobs, for every release of Spark. It calls Spark, the harness and the shuffle.
 */
@NullMarked
package org.ofi4j.spark.cluster;

import org.jspecify.annotations.NullMarked;
