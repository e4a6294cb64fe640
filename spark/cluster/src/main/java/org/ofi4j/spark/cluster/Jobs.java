package org.ofi4j.spark.cluster;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Collections;
import java.util.Iterator;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.zip.CRC32C;
import org.apache.spark.HashPartitioner;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import scala.Tuple2;

/** Jobs on RDDs. Each returns a digest of all its records, which is the same on any sound shuffle. Threads: any. */
final class Jobs {
    private Jobs() {}

    /** Each map task writes the keys from 0 up, with values that differ from each other and do not compress. */
    static JavaPairRDD<Integer, byte[]> records(JavaSparkContext spark, int maps, int recordsPerMap, int valueBytes) {
        return spark.parallelize(IntStream.range(0, maps).boxed().toList(), maps)
                .flatMapToPair(map -> recordsOf(map, recordsPerMap, valueBytes));
    }

    static Iterator<Tuple2<Integer, byte[]>> recordsOf(int map, int records, int valueBytes) {
        SplittableRandom random = new SplittableRandom(map);
        return IntStream.range(0, records)
                .mapToObj(key -> {
                    long[] noise = new long[valueBytes / Long.BYTES];
                    Arrays.setAll(noise, index -> random.nextLong());
                    ByteBuffer value = ByteBuffer.allocate(valueBytes);
                    value.asLongBuffer().put(noise);
                    return new Tuple2<>(key, value.array());
                })
                .iterator();
    }

    static long digest(int key, byte[] value) {
        CRC32C checksum = new CRC32C();
        checksum.update(value);
        return (checksum.getValue() + 1) * (2L * key + 1);
    }

    static long digest(JavaPairRDD<Integer, byte[]> records) {
        return sum(records.map(record -> digest(record._1(), record._2())));
    }

    static long sum(JavaRDD<Long> numbers) {
        return numbers.fold(0L, Long::sum);
    }

    /** What {@link #digest} gives for {@link #records}, without Spark. */
    static long expectedDigest(int maps, int recordsPerMap, int valueBytes) {
        long sum = 0;
        for (int map = 0; map < maps; map++) {
            for (var records = recordsOf(map, recordsPerMap, valueBytes); records.hasNext(); ) {
                var record = records.next();
                sum += digest(record._1(), record._2());
            }
        }
        return sum;
    }

    /** It returns whether the result is right. */
    static boolean small(JavaSparkContext spark) {
        return group(spark, 2, 600, 2) == expectedDigest(2, 600, 10_000);
    }

    static long group(JavaSparkContext spark) {
        return group(spark, 6, 1500, 5);
    }

    private static long group(JavaSparkContext spark, int maps, int recordsPerMap, int reducers) {
        return sum(records(spark, maps, recordsPerMap, 10_000)
                .groupByKey(reducers)
                .map(group -> {
                    long sum = 0;
                    int values = 0;
                    for (byte[] value : group._2()) {
                        sum += digest(group._1(), value);
                        values++;
                    }
                    return values == maps ? sum : 0;
                }));
    }

    /** The map side combines. Squaring shows a key that was not combined to the end. */
    static long reduce(JavaSparkContext spark) {
        return sum(records(spark, 4, 20_000, 8)
                .mapToPair(record -> new Tuple2<>(record._1() % 5000, digest(record._1(), record._2())))
                .reduceByKey(Long::sum, 3)
                .map(total -> total._2() * total._2()));
    }

    /** The digest depends on the order. */
    static long sort(JavaSparkContext spark) {
        long digest = 0;
        for (long key : records(spark, 4, 10_000, 500)
                .mapToPair(record -> new Tuple2<>(digest(record._1(), record._2()), record._2()))
                .sortByKey(true, 5)
                .map(record -> record._1() + digest(0, record._2()))
                .collect()) {
            digest = 31 * digest + key;
        }
        return digest;
    }

    /** In one shuffle most blocks are empty, and in another all are. */
    static long empty(JavaSparkContext spark) {
        return digest(records(spark, 4, 3, 100).partitionBy(new HashPartitioner(20)))
                + digest(records(spark, 2, 0, 100).partitionBy(new HashPartitioner(4)));
    }

    /** 2,000 reducers, and then as many map tasks, so that one request names more blocks than a message holds. */
    static long wide(JavaSparkContext spark) {
        return digest(records(spark, 4, 4000, 100)
                .partitionBy(new HashPartitioner(2000))
                .mapToPair(record -> new Tuple2<>(record._1() / 2000, record._2()))
                .partitionBy(new HashPartitioner(2)));
    }

    /** One block of 2,100 MiB. Two tasks read it at once, so one of them is on the other executor. */
    static long huge(JavaSparkContext spark) {
        var block = records(spark, 1, 2100, 1 << 20).partitionBy(new HashPartitioner(1));
        var twice = block.map(record -> digest(record._1(), record._2()));
        return sum(twice.union(twice));
    }

    /** Runs the map tasks of a shuffle, and reads no more than its first blocks. */
    static void write(JavaPairRDD<Integer, byte[]> shuffled) {
        shuffled.mapPartitions(records -> Collections.<Integer>emptyIterator()).collectPartitions(new int[] {0});
    }
}
