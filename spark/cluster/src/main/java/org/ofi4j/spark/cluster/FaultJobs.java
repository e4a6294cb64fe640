package org.ofi4j.spark.cluster;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.HashPartitioner;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaSparkContext;

/** Jobs that meet a fault. Each returns whether its result is right all the same. Threads: any. */
final class FaultJobs {
    private static final int RECORDS = 320;
    private static final int VALUE_BYTES = 100_000;

    private FaultJobs() {}

    /**
     * Two tasks each read eight partitions. When both have asked for their first blocks, one sends its own executor a
     * signal: KILL, or STOP, which lasts until the job has ended.
     */
    static boolean signalExecutor(JavaSparkContext spark, String signal) throws Exception {
        var shuffled = writeOnBothExecutors(spark, 16);
        String folder = newFolder();
        var digests = shuffled.mapPartitions(records -> {
                    meet(Path.of(folder), signal);
                    return records;
                })
                .map(record -> Jobs.digest(record._1(), record._2()));
        long digest = Jobs.sum(digests.coalesce(2));
        if (signal.equals("STOP")) {
            long pid = Long.parseLong(Files.readString(Path.of(folder, "1")));
            if (isRunning(pid)) {
                throw new IllegalStateException("the executor was to stay frozen");
            }
            send("CONT", pid);
        }
        return isRight(digest);
    }

    private static void meet(Path folder, String signal) throws Exception {
        int task = TaskContext.get().partitionId();
        if (Files.exists(folder.resolve(Integer.toString(task)))) {
            return;
        }
        long pid = ProcessHandle.current().pid();
        Files.move(Files.writeString(folder.resolve("new" + task), "" + pid), folder.resolve(Integer.toString(task)));
        Path other = folder.resolve(Integer.toString(1 - task));
        Gauges.await("the other task", () -> Files.exists(other));
        if (task == 1) {
            send(signal, pid);
        } else {
            long otherPid = Long.parseLong(Files.readString(other));
            Gauges.await("the other executor's end", () -> !isRunning(otherPid));
        }
    }

    /** Overwrites the {@code data} of one map task, or deletes its {@code index}. */
    static boolean damageFile(JavaSparkContext spark, String kind) throws Exception {
        var shuffled = writeOnBothExecutors(spark, 2);
        Path file = newestFile(kind);
        if (kind.equals("index")) {
            Files.delete(file);
        } else {
            Files.write(file, new byte[(int) Files.size(file)]);
        }
        return isRight(Jobs.digest(shuffled));
    }

    /** Some tasks return after one record. Then two are killed while they hold registered memory. */
    static boolean abandonReads(JavaSparkContext spark) throws Exception {
        var shuffled = writeOnBothExecutors(spark, 2);
        shuffled.foreachPartition(records -> records.next());
        String folder = newFolder();
        var job = shuffled.foreachPartitionAsync(records -> {
            Gauges.await("a remote block", () -> Gauges.own("usedBytes") >= 8 << 20);
            Files.createFile(Path.of(folder, "" + TaskContext.get().partitionId()));
            Gauges.await("the kill", () -> TaskContext.get().isInterrupted());
        });
        Gauges.await("both tasks", () -> Files.exists(Path.of(folder, "0")) && Files.exists(Path.of(folder, "1")));
        job.cancel(true);
        return isRight(Jobs.digest(shuffled));
    }

    /** An executor ends between the writing and the reading, as under dynamic allocation. */
    static boolean removeExecutor(JavaSparkContext spark) throws Exception {
        var shuffled = writeOnBothExecutors(spark, 4);
        long pid = spark.parallelize(List.of(0), 1)
                .map(task -> ProcessHandle.current().pid())
                .first();
        send("KILL", pid);
        Gauges.await("the executor's end", () -> !isRunning(pid));
        return isRight(Jobs.digest(shuffled));
    }

    static JavaPairRDD<Integer, byte[]> writeOnBothExecutors(JavaSparkContext spark, int reducers) throws Exception {
        Gauges.awaitExecutors(spark);
        var shuffled = Jobs.records(spark, 2, RECORDS, VALUE_BYTES).partitionBy(new HashPartitioner(reducers));
        Jobs.write(shuffled);
        Gauges.awaitExecutors(spark);
        return shuffled;
    }

    /** A file {@code shuffle_SHUFFLE_MAP_0.KIND} of the last shuffle. */
    static Path newestFile(String kind) throws IOException {
        try (Stream<Path> files = Files.walk(localFolder())) {
            return files.filter(file -> file.getFileName().toString().matches("shuffle_\\d+_\\d+_0\\." + kind))
                    .max(Comparator.comparingLong(file -> numbersOf(file)[1]))
                    .orElseThrow();
        }
    }

    static long[] numbersOf(Path file) {
        return Stream.of(file.getFileName().toString().split("\\D+", -1))
                .filter(word -> !word.isEmpty())
                .mapToLong(Long::parseLong)
                .toArray();
    }

    private static boolean isRight(long digest) {
        return digest == Jobs.expectedDigest(2, RECORDS, VALUE_BYTES);
    }

    private static Path localFolder() {
        return Path.of(System.getenv("SPARK_LOCAL_DIRS"));
    }

    private static String newFolder() throws IOException {
        return Files.createTempDirectory(localFolder(), "meeting").toString();
    }

    private static boolean isRunning(long pid) {
        try {
            return Files.readAllLines(Path.of("/proc/" + pid + "/status")).stream()
                    .anyMatch(line -> line.matches("State:\\s+[RSD].*"));
        } catch (IOException e) {
            return false;
        }
    }

    private static void send(String signal, long pid) throws IOException, InterruptedException {
        new ProcessBuilder("sh", "-c", "kill -" + signal + " " + pid).start().waitFor();
    }
}
