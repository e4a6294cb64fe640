/**
 * A shuffle for Apache Spark whose reducers fetch by RDMA. Users name {@link org.ofi4j.spark.FabricShuffleManager} and
 * {@link org.ofi4j.spark.FabricPlugin} in Spark's settings. It calls Spark, ofi4j's API and {@code transport}.
 *
 * <p>The same classes run on Spark 3.5 and 4, and on Scala 2.12 and 2.13. So they use only what is the same in all of
 * those, which rules out most of Scala's collections.
 */
@NullMarked
package org.ofi4j.spark;

import org.jspecify.annotations.NullMarked;
