package org.ofi4j.spark.cluster;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Times the reading of a shuffle on Spark's own transport and on ours, by turns. Threads: one. */
@Command(name = "ofi4j bench spark", description = "Times a shuffle's reading beside Spark's own transport.")
public final class ShuffleBenchmark implements Callable<Integer> {
    private static final String OWN = "Spark's own";

    /** The heap is all resident from the start, so that any growth is outside it. */
    private static final String JVM_OPTIONS = "-Xms1024m -XX:+AlwaysPreTouch";

    @Option(names = "--on", paramLabel = "TARGET", description = "The default is java:efa on shared memory and on TCP.")
    private List<String> targets = List.of("java:efa,link=shm,reorder=off", "java:efa,link=tcp,reorder=off");

    @Option(names = "--megabytes", split = ",", description = "The shuffles' sizes. The default is 200,2000.")
    private List<Integer> megabytes = List.of(200, 2000);

    @Option(names = "--block-kilobytes", description = "The size of a block. The default is 3000.")
    private int blockKilobytes = 3000;

    @Option(names = "--rounds", description = "The timed reads of each size. The default is 7.")
    private int rounds = 7;

    @Option(names = "--warm-up", description = "The megabytes that each cluster reads first. The default is 6000.")
    private int warmUpMegabytes = 6000;

    @Option(names = "--conf", paramLabel = "KEY=VALUE", description = "A setting for every cluster.")
    private List<String> settings = List.of();

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Prints this.")
    boolean help;

    private final List<Cluster> clusters = new ArrayList<>();

    private ShuffleBenchmark() {}

    /** Prints a row for each size and transport. */
    public static void main(String[] arguments) {
        System.exit(new CommandLine(new ShuffleBenchmark()).execute(arguments));
    }

    @Override
    public Integer call() throws IOException {
        if (rounds < 1 || blockKilobytes < 1 || megabytes.stream().anyMatch(size -> size < 1)) {
            System.err.println("ofi4j: the rounds and the sizes must be positive");
            return 2;
        }
        List<String> names = new ArrayList<>(List.of(OWN));
        names.addAll(targets);
        try {
            for (String name : names) {
                start(name);
            }
            System.out.println("   MB  transport                      read ms  ratio (range)     wait ms  CPU ms"
                    + "  registered MiB  resident MiB");
            for (int index = 0; index < megabytes.size(); index++) {
                measure(names, megabytes.get(index), index == 0 ? warmUpMegabytes / megabytes.get(0) : 1);
            }
        } finally {
            for (Cluster cluster : clusters) {
                cluster.close();
            }
        }
        return 0;
    }

    private void start(String name) throws IOException {
        boolean isOwn = name.equals(OWN);
        Cluster.Jar jar = isOwn ? Cluster.Jar.NONE : Cluster.Jar.CLASS_PATH;
        Cluster cluster = new Cluster("bench-" + clusters.size(), Cluster.RELEASE, jar, JVM_OPTIONS);
        clusters.add(cluster);
        List<String> all = new ArrayList<>(isOwn ? List.of() : Cluster.on(name));
        all.add("spark.shuffle.compress=false");
        all.addAll(settings);
        cluster.run("start", all);
    }

    private void measure(List<String> names, int sizeMegabytes, int warmUpRounds) {
        List<List<Report>> reads = new ArrayList<>();
        for (Cluster cluster : clusters) {
            cluster.run("write", sizeMegabytes * 1_000_000L, blockKilobytes * 1000);
            for (int round = 0; round < warmUpRounds; round++) {
                cluster.run("read");
            }
            reads.add(new ArrayList<>());
        }
        System.err.println("ofi4j: timing " + rounds + " rounds of " + sizeMegabytes + " MB");
        List<Report> before = clusters.stream().map(each -> each.run("gauges")).toList();
        for (int round = 0; round < rounds; round++) {
            for (int turn = 0; turn < clusters.size(); turn++) {
                int index = (round + turn) % clusters.size();
                reads.get(index).add(clusters.get(index).run("read"));
            }
        }
        for (int index = 0; index < clusters.size(); index++) {
            List<Report> these = reads.get(index);
            double[] ratios = IntStream.range(0, rounds)
                    .mapToDouble(round -> (double) these.get(round).number("result")
                            / reads.get(0).get(round).number("result"))
                    .sorted()
                    .toArray();
            Report after = clusters.get(index).run("gauges");
            System.out.printf(
                    Locale.ROOT,
                    "%5d  %-30s %7.0f  %.2f (%.2f-%.2f) %8.0f %7d %15d %13d%n",
                    sizeMegabytes,
                    names.get(index),
                    median(these, read -> read.number("result") / 1e6),
                    ratios[rounds / 2],
                    ratios[0],
                    ratios[rounds - 1],
                    median(these, read -> (double) read.number("fetchWaitMillis")),
                    (after.number("cpuMillis") - before.get(index).number("cpuMillis")) / rounds,
                    after.number("max.registeredBytes") >> 20,
                    after.number("max.residentBytes") >> 20);
        }
    }

    private static double median(List<Report> reads, ToDoubleFunction<Report> figure) {
        return reads.stream().mapToDouble(figure).sorted().toArray()[reads.size() / 2];
    }
}
