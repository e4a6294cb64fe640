package org.ofi4j.spark.cluster;

import java.util.List;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Jobs of Spark SQL, with adaptive execution. Threads: any. */
final class SqlJobs {
    private SqlJobs() {}

    /** Half of one side has the same key, so Spark splits that partition by ranges of map tasks. */
    static String skewedJoin(JavaSparkContext spark) {
        return run(
                spark,
                "skew=true",
                List.of(
                        "spark.sql.shuffle.partitions=8",
                        "spark.sql.autoBroadcastJoinThreshold=-1",
                        "spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes=256k",
                        "spark.sql.adaptive.advisoryPartitionSizeInBytes=256k"),
                """
                SELECT count(*), sum(hash(a.k, a.v, b.v))
                FROM (SELECT IF(id % 2 = 0, 0, id % 5000) k, md5(string(id)) v FROM range(0, 120000, 1, 6)) a
                JOIN (SELECT id k, id * 7 v FROM range(0, 5000, 1, 2)) b ON a.k = b.k""");
    }

    /** Spark joins 200 small partitions into few, and fetches each run of them as one block where it can. */
    static String coalescedAggregate(JavaSparkContext spark) {
        return run(spark, "coalesced", List.of("spark.sql.shuffle.partitions=200"), """
                SELECT count(*), sum(hash(k, total))
                FROM (SELECT id % 5000 k, sum(id) total FROM range(0, 40000, 1, 4) GROUP BY 1)""");
    }

    private static String run(JavaSparkContext spark, String inPlan, List<String> settings, String query) {
        SparkSession session =
                SparkSession.builder().config(spark.getConf()).getOrCreate().newSession();
        settings.forEach(setting -> session.sql("SET " + setting));
        Dataset<Row> result = session.sql(query);
        String rows = result.collectAsList().toString();
        String plan = result.queryExecution().executedPlan().toString();
        if (!plan.contains(inPlan)) {
            throw new IllegalStateException("the final plan lacks " + inPlan + ":\n" + plan);
        }
        return rows;
    }
}
