package org.ofi4j.spark.cluster;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeoutException;
import javax.management.JMException;
import javax.management.ObjectName;
import org.apache.spark.api.java.JavaSparkContext;

/** Reads the plugin's metrics in the executors, where Spark's JMX sink shows them. Threads: any. */
final class Gauges {
    private static final Duration TIMEOUT = Duration.ofMinutes(2);

    private Gauges() {}

    /** Waits until both executors have all their buffers back, and reports the sum and the maximum of each gauge. */
    static boolean read(JavaSparkContext spark, Report report) throws Exception {
        awaitExecutors(spark);
        List<Map<String, Long>> executors = spark.parallelize(List.of(0, 1), 2)
                .map(task -> {
                    await("the buffers' return", () -> own("usedBytes") == 0);
                    Map<String, Long> values = new HashMap<>();
                    for (String name : List.of("registeredBytes", "fetchedBytes", "rejectedMessages")) {
                        values.put(name, own(name));
                    }
                    values.put("residentBytes", residentBytes());
                    values.put("cpuMillis", cpuMillis());
                    return values;
                })
                .collect();
        for (Map<String, Long> values : executors) {
            values.forEach((name, value) -> {
                report.add(name, value);
                report.set("max." + name, Math.max(report.number("max." + name), value));
            });
        }
        return true;
    }

    /** After this, the two tasks of a job go to different executors. */
    static void awaitExecutors(JavaSparkContext spark) throws Exception {
        var processes = spark.parallelize(List.of(0, 1), 2)
                .map(task -> ProcessHandle.current().pid());
        await("two idle executors", () -> Set.copyOf(processes.collect()).size() == 2);
    }

    /** A gauge of this executor, or 0 without the plugin. */
    static long own(String name) throws JMException {
        var server = ManagementFactory.getPlatformMBeanServer();
        var pattern = new ObjectName("metrics:name=*.plugin.org.ofi4j.spark.FabricPlugin." + name + ",*");
        long sum = 0;
        for (ObjectName gauge : server.queryNames(pattern, null)) {
            sum += (Long) server.getAttribute(gauge, "Value");
        }
        return sum;
    }

    static void await(String what, Callable<Boolean> condition) throws Exception {
        long startNanos = System.nanoTime();
        while (!condition.call()) {
            if (System.nanoTime() - startNanos > TIMEOUT.toNanos()) {
                throw new TimeoutException("waited in vain for " + what);
            }
            Thread.sleep(20);
        }
    }

    private static long cpuMillis() {
        return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toMillis();
    }

    /** The most that the process has ever had. */
    private static long residentBytes() throws IOException {
        return Files.readAllLines(Path.of("/proc/self/status")).stream()
                .filter(line -> line.startsWith("VmHWM:"))
                .mapToLong(line -> 1024 * Long.parseLong(line.replaceAll("\\D", "")))
                .sum();
    }
}
