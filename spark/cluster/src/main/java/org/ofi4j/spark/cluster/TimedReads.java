package org.ofi4j.spark.cluster;

import org.apache.spark.HashPartitioner;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaSparkContext;

/** A shuffle that is written once, and whose reading is then timed again and again. Threads: one. */
final class TimedReads {
    private static final int MAPS = 16;
    private static final int VALUE_BYTES = 10_000;

    private final JavaPairRDD<Integer, byte[]> shuffled;
    private final long records;

    TimedReads(JavaSparkContext spark, long sizeBytes, int blockBytes) {
        int recordsPerMap = Math.toIntExact(sizeBytes / MAPS / VALUE_BYTES);
        int reducers = (int) Math.max(2, sizeBytes / MAPS / blockBytes);
        records = (long) MAPS * recordsPerMap;
        shuffled = Jobs.records(spark, MAPS, recordsPerMap, VALUE_BYTES).partitionBy(new HashPartitioner(reducers));
        Jobs.write(shuffled);
    }

    /** Times a job whose only stage counts the records. */
    long readNanos() {
        long startNanos = System.nanoTime();
        long counted = shuffled.count();
        long elapsedNanos = System.nanoTime() - startNanos;
        if (counted != records) {
            throw new IllegalStateException("read " + counted + " records of " + records);
        }
        return elapsedNanos;
    }
}
